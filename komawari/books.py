"""The one path from a book to its pages, which `detect`, `library` and `Model.detect_book` all take."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from comicpage.books.book import Book, PageImage, Volume
from comicpage.books.direction import settle_direction, turned
from comicpage.datasets.corrections import Corrections
from comicpage.errors import KomawariError, require
from comicpage.page import Page
from comicpage.progress import Report
from komawari.direction import text_finder
from komawari.page_finder import PageFinder


@dataclass
class Found:
    """A page's results.

    Attributes:
        pixels: Returns its image.
        page: As it was asked for.
        viewed: The same, with the texts and balloons that views need, if they do.
    """

    pixels: Callable[[], np.ndarray]
    page: Page
    viewed: Page


def open_corrections(folder: Path, book: Book) -> Corrections:
    """Those in a folder that the user has named, which must hold some."""
    require(folder.is_dir(), f"{folder}: no such folder; `komawari serve` saves corrections to one")
    corrections = Corrections(folder, book)
    require(bool(corrections.checked() or corrections.direction), f"{folder}: holds no corrections of these pages")
    return corrections


def find_pages(
    book: Book, finder: Callable[[], PageFinder], report: Report, corrections: Corrections | None = None
) -> Iterator[Found]:
    """Yield the pages that can be read, one at a time and in order, and report the others.

    `finder` is first called when a page has been read, so a book with none loads no model.
    """
    if corrections and (unused := corrections.unused()):
        report.error(KomawariError(f"{corrections.folder}: left out corrections that fit no page: {', '.join(unused)}"))
    finder = cache(finder)
    volumes = {image: volume for volume in book.volumes for image in volume.images}

    @cache
    def settle(volume: Volume) -> None:
        finder()  # a model that cannot be loaded ends the run before anything else is said
        if notice := settle_direction(volume, text_finder(lambda: finder().model), corrections):
            report.notice(notice)

    def found(image: PageImage, pixels: np.ndarray, page: Page | None) -> Found:
        if page and (volumes[image].forced or (corrections and corrections.direction)):
            page = turned(page, image.direction)
        pages = finder().merge(lambda: pixels, partial(finder().detect, pixels, image.direction), page)
        return Found(lambda: pixels, *(replace(page, name=image.name) for page in pages))

    for image in book.images:
        try:
            pixels = image.pixels()
            corrected = corrections.get(image) if corrections else None
        except KomawariError as error:
            report.error(error)
        else:
            settle(volumes[image])
            yield found(image, pixels, corrected)
        report.advance(1)
