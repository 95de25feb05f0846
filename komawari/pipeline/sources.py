"""Where the pages of a Python program came from, so that `komawari.write` can find their images again."""

import zlib
from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from comicpage.books.book import Book
from comicpage.errors import KomawariError, require
from comicpage.page import Page
from komawari.pipeline.inputs import open_inputs
from komawari.pipeline.labelled import open_labels


@dataclass(frozen=True)
class FileSource:
    """The arguments of `detect_book` or of `read_labels`. No output may replace the `files` that were read."""

    books: tuple[Path, ...]
    labels: Path | None = None
    classes: str = ""
    files: list[Path] = field(default_factory=list, compare=False)

    @property
    def paths(self) -> list[Path]:
        return [*self.books, *filter(None, [self.labels]), *self.files]

    def open(self, stack: ExitStack) -> tuple[Book, list[str]]:
        """The images, and the books that the labels come from."""
        if not self.labels:
            return stack.enter_context(open_inputs(self.books)), []
        found = stack.enter_context(open_labels(self.labels, next(iter(self.books), None), None, self.classes))
        return found.book, found.homes


@dataclass(frozen=True)
class PixelSource:
    """Of a page from `detect`, which has no name: its image's shape and CRC-32."""

    shape: tuple[int, ...]
    checksum: int

    @classmethod
    def of(cls, pixels: np.ndarray) -> "PixelSource":
        return cls(pixels.shape, zlib.crc32(np.ascontiguousarray(pixels).data))


def named(pages: list[Page], book: Book) -> list[Page]:
    """Name each page that has no name after the image with its pixels. They then come in the book's order."""
    if all(page.name for page in pages):
        return pages
    if len(pages) == len(book.images) == 1:
        return [replace(pages[0], name=book.images[0].name)]
    taken, free = {book.find(page.name) for page in pages if page.name}, defaultdict[object, list[str]](list)
    for image in (image for image in book.images if image not in taken):
        with suppress(KomawariError):  # it is named when it is written
            free[PixelSource.of(image.pixels())].append(image.name)

    def name_of(number: int, page: Page) -> str:
        names = free[page.source] if isinstance(page.source, PixelSource) else []
        advice = "set its `name` to that of its image, or use detect_book"
        require(bool(names), f"page {number} has no name, and no image of {book.title} has its pixels; {advice}")
        return names.pop(0)

    pages = [page if page.name else replace(page, name=name_of(n, page)) for n, page in enumerate(pages, 1)]
    places = {image: place for place, image in enumerate(book.images)}
    return sorted(pages, key=lambda page: places[image] if (image := book.find(page.name)) else len(places))
