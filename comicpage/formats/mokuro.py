"""A `.mokuro` file, whose readers lay selectable text over a volume's pages."""

import uuid
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from comicpage.assignment import ordered_boxes
from comicpage.books.book import Book
from comicpage.geometry import bounds_of, box_corners, whole_bounds
from comicpage.io.files import json_bytes
from comicpage.page import Box, Line, Page
from comicpage.script import fitted_lines, name_of, words

VERSION = "0.2.5"  # of mokuro, whose format this is
LETTER_SHARE = 0.8  # of the thickness of a line's outline


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    """As in mokuro, the folder around a volume is its title. The ids come from the names, so a rerun keeps them."""
    title = (book.volumes and Path(book.volumes[0].where).absolute().parent.name) or book.title
    title_id = _id(uuid.NAMESPACE_URL, title)
    volume = {
        "title": title,
        "title_uuid": str(title_id),
        "volume": book.title,
        "volume_uuid": str(_id(title_id, book.title)),
    }
    file.write(json_bytes({"version": VERSION, **volume, "pages": list(map(_page, pages))}))


def _id(namespace: uuid.UUID, name: str) -> uuid.UUID:
    return uuid.uuid5(namespace, ascii(name))  # a file's name may be no valid Unicode


def _page(page: Page) -> dict[str, Any]:
    blocks = [_block(box, page) for box in ordered_boxes(page) if box.category == "text" and (box.text or box.unread)]
    return {
        "version": VERSION,
        "img_width": page.width,
        "img_height": page.height,
        "img_path": page.name,
        "blocks": blocks,
    }


def _block(text: Box, page: Page) -> dict[str, Any]:
    if lines := list(fitted_lines(text)):
        along = np.array([line.corners[1] - line.corners[0] for line in lines])
        across, down = np.abs(along).sum(0)
        vertical = bool(down > across)
        size = LETTER_SHARE * np.median([np.linalg.norm(line.corners[3] - line.corners[0]) for line in lines])
    else:  # a string from labels, or one that is nothing like what was read
        width, height = np.subtract(text.bounds[2:], text.bounds[:2])
        vertical = bool(height > width) and any("\u3040" <= letter <= "\u9fff" for letter in words(text))
        lines = [Line(box_corners(text.bounds), string) for string in words(text).splitlines()]
        size = min(LETTER_SHARE * np.sqrt(width * height / len(words(text))), width, height)
    outlines = [_from_top_left(line.corners).clip(0, (page.width, page.height)) for line in lines]
    ours = {"kind": text.kind, "character": name_of(text)}  # which mokuro's reader has no use for
    return {
        "box": whole_bounds(bounds_of(np.vstack(outlines))),
        "vertical": vertical,
        "font_size": max(round(float(size)), 1),
        "lines_coords": np.round(outlines).astype(int).tolist(),
        "lines": [line.text for line in lines],
    } | {key: value for key, value in ours.items() if value}


def _from_top_left(corners: np.ndarray) -> np.ndarray:
    return np.roll(corners, -corners.sum(1).argmin(), 0)
