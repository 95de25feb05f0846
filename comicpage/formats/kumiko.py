"""Kumiko's JSON: a list of pages, each with the upright boxes of its frames."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from comicpage.books.book import Book
from comicpage.formats.labels import LabelFile, Labels
from comicpage.geometry import box_corners, whole_bounds
from comicpage.io.files import json_bytes, optional_int, read_as
from comicpage.page import Frame, Page


def to_kumiko(pages: Iterable[Page]) -> list[dict[str, Any]]:
    records = []
    for page in pages:
        bounds = np.reshape([whole_bounds(frame.bounds) for frame in page.frames], (-1, 4)).astype(int)
        strip = {"strip_top": page.strip_top, "links": [frame.link for frame in page.frames]}
        records.append(
            {
                "filename": page.name,
                "size": [page.width, page.height],
                "numbering": page.direction,
                "gutters": _gutters(bounds),
                "license": None,
                "panels": np.hstack([bounds[:, :2], bounds[:, 2:] - bounds[:, :2]]).tolist(),
                **({} if page.strip_top is None else strip),
                "processing_time": None,
            }
        )
    return records


def _gutters(bounds: np.ndarray) -> list[int]:
    """The smallest gaps between frames that lie side by side, and between those that lie one above the other."""
    gaps = bounds[:, None, :2] - bounds[:, 2:]
    level = np.maximum(gaps, gaps.transpose(1, 0, 2)) < 0
    return [int(min(gaps[..., axis][(gaps[..., axis] >= 0) & level[..., 1 - axis]], default=1)) for axis in (0, 1)]


def from_kumiko(records: Any, path: Path, direction: str = "ltr") -> list[Page]:
    with read_as("Kumiko's JSON", path):
        return [
            Page(
                int(record["size"][0]),
                int(record["size"][1]),
                [
                    _frame(panel, link)
                    for panel, link in zip(record["panels"], chain(record.get("links", ()), repeat(None)), strict=False)
                ],
                direction=(record.get("numbering") or direction).lower(),
                name=record["filename"].replace("\\", "/"),
                strip_top=optional_int(record.get("strip_top")),
            )
            for record in records
        ]


def _frame(panel: list[float], link: int | None) -> Frame:
    x, y, width, height = map(float, panel)
    return Frame(box_corners((x, y, x + width, y + height)), link=optional_int(link))


def read(file: LabelFile) -> Iterator[Labels]:
    if file.lists("panels"):
        yield file.labels(from_kumiko(file.json, file.path, file.direction))


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    file.write(json_bytes(to_kumiko(pages)))
