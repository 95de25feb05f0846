"""The one path from labels to their pages and images, which `convert`, `read_labels` and `write` all take."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from comicpage.books.book import Book, PageImage
from comicpage.books.direction import main_direction, turned
from comicpage.datasets.labelled import fitted
from comicpage.errors import KomawariError, require
from comicpage.formats.classes import parse_classes
from comicpage.formats.labels import LabelFile, Labels
from comicpage.formats.reading import in_reading_order, read_labels
from comicpage.io.images import is_image
from comicpage.io.names import made_unique, relative_name
from comicpage.page import Page
from comicpage.runtime.progress import Report
from komawari.pipeline.book_pages import PageResult, with_strip_crops
from komawari.pipeline.completion import default_text_finder, lacks_balloons, with_balloons
from komawari.pipeline.inputs import open_inputs


@dataclass
class LabelledBook:
    """All the pages of a file or a folder of labels, as one book.

    Attributes:
        book: Their images, as far as they are at hand.
        homes: The path of each book that it is made of.
        omissions: What the labels hold and `pages` lacks, and why.
    """

    pages: list[Page]
    book: Book
    homes: list[str]
    omissions: list[KomawariError]


@contextmanager
def open_labels(
    path: Path,
    images: Path | None = None,
    direction: str | None = None,
    classes: str | None = None,
) -> Iterator[LabelledBook]:
    """The arguments are the flags of `convert`."""
    require(path.exists(), f"{path}: no such file or folder; check the path")
    require(not is_image(path), f"{path}: is an image, not labels; `komawari detect` finds its frames")
    with ExitStack() as stack:
        file = LabelFile(path, classes=parse_classes(classes), stack=stack)
        if images:
            file.book = stack.enter_context(open_inputs([images]))
            file.images = images if images.is_dir() else None
            file.direction = main_direction(file.book.images)
        found = list(read_labels(file))
        require(bool(found), f"{path}: holds no labelled set; name a file of labels")
        pages, book = _pages_and_book(found, path, file.book or found[0].book)
        pages = [in_reading_order(turned(page, direction or page.direction)) for page in pages]
        homes = [str(labels.home) for labels in found]
        yield LabelledBook(pages, book, homes, [error for labels in found for error in labels.omissions])


def _pages_and_book(found: list[Labels], path: Path, book: Book | None) -> tuple[list[Page], Book]:
    """All the pages, and their images. Of several books, each page is named from their common folder."""
    root = os.path.commonpath([labels.home.absolute() for labels in found])
    owned = [(labels, page) for labels in found for page in labels.pages]
    names = made_unique(
        f"{labels.home.absolute().relative_to(root).as_posix()}/{page.name}".removeprefix("./")
        for labels, page in owned
    )
    if not book:
        files = [labels.images / relative_name(page.name) for labels, page in owned]
        images = [
            PageImage(name, str(file), labels.packed.get(page.name, file))
            for name, file, (labels, page) in zip(names, files, owned, strict=True)
            if page.name in labels.packed or file.is_file()
        ]
        book = Book((found[0].home if len(found) == 1 else path).resolve().name, images, files)
    book.files += [labels.source for labels in found]
    book.splits = {name: labels.splits.get(page.name, "") for name, (labels, page) in zip(names, owned, strict=True)}
    return [replace(page, name=name) for name, (_, page) in zip(names, owned, strict=True)], book


def with_images(pages: list[Page], book: Book, for_views: bool, report: Report) -> Iterator[PageResult]:
    """The pages whose images are there and fit their labels, one at a time. The others are reported.

    With `for_views`, a model finds the texts and balloons that a page lacks.
    """

    def found(pixels: np.ndarray, page: Page) -> PageResult:
        lacking = for_views and lacks_balloons(page)
        return PageResult(
            lambda: pixels, page, with_balloons(page, default_text_finder().detect(pixels)) if lacking else page
        )

    def readable() -> Iterator[PageResult]:
        for page in pages:
            try:
                image = book.image(page.name)
                pixels = image.pixels()
                page = fitted(page, image, (pixels.shape[1], pixels.shape[0]))
            except KomawariError as error:
                report.error(error)
            else:
                yield found(pixels, page)
            report.advance(1)

    return with_strip_crops(readable())
