"""The sidecar of KOReader's panel plugin, which steps through our views."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import BinaryIO

import numpy as np

from comicpage.books.book import Book
from comicpage.books.covers import cover_names
from comicpage.books.direction import main_direction
from comicpage.io.files import json_bytes
from comicpage.page import Bounds, Page, uncut_views

# KOReader opens an archive with MuPDF, which takes every file with such a suffix for a page, also `._1.jpg`.
COUNTED = {
    ".bmp", ".gif", ".hdp", ".j2k", ".jb2", ".jp2", ".jpeg", ".jpg", ".jpx", ".jxr", ".pam", ".pbm", ".pgm", ".png",
    ".pnm", ".ppm", ".tif", ".tiff", ".wdp", ".webp",
}  # fmt: skip
WHOLE = {"x": 0.0, "y": 0.0, "w": 1.0, "h": 1.0}
LEAST_PART = 0.02  # of a slice's width: a view that reaches less far into a slice is no step there


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    """A page with no view gets one that covers it, since the plugin would stop there."""
    panels: dict[str, list[dict[str, float]]] = defaultdict(list)
    covers = cover_names([page.name for page in pages], book)
    for page in pages:
        sheets = page.uncut.slices if page.uncut else [(page.name, 0, page.height)]
        for view in uncut_views(page, book.device.size if book.device else None, page.name in covers):
            for name, top, height in sheets:
                part = _panel(view.moved(-top).bounds, page.width, height)
                if not page.uncut or part["h"] * height >= LEAST_PART * page.width:
                    panels[_image_name(name, book)].append(part)
    names = _counted_pages(pages, book)
    records = [{"page": number, "panels": panels[name] or [WHOLE]} for number, name in enumerate(names, 1)]
    file.write(json_bytes({"reading_direction": main_direction(pages), "total_pages": len(names), "pages": records}))


def _panel(bounds: Bounds, width: int, height: int) -> dict[str, float]:
    start, end = (np.reshape(bounds, (2, 2)) / (width, height)).clip(0, 1).round(4)
    return dict(zip("xywh", [*start.tolist(), *(end - start).round(4).tolist()], strict=True))


def _image_name(name: str, book: Book) -> str:
    return image.name if (image := book.find(name)) else name


def _counted_pages(pages: list[Page], book: Book) -> list[str]:
    """The names of the pages as KOReader numbers them. Without the book, the labels' pages are taken for all."""
    names = [image.name for image in book.images] if book.volumes else [page.name for page in pages]
    if not book.is_archive:
        return names
    files = [*names, *(entry.name for entry in book.others if not entry.name.endswith("/"))]
    return sorted((name for name in files if PurePosixPath(name).suffix.lower() in COUNTED), key=_order) or names


def _order(name: str) -> list[tuple[int, int]]:
    """Whole paths, byte by byte in capitals, but a run of digits by its value."""
    tokens = re.findall(rb"[0-9]{1,99}|.", name.encode(errors="replace").upper(), re.S)
    return [(ord("0"), int(token)) if token.isdigit() else (token[0], 0) for token in tokens]
