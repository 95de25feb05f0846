"""The one path from a book to its pages, which `detect`, `library`, `Model.detect_book` and the reader all take."""

import posixpath
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

import numpy as np

from comicpage.books.book import Book, PageImage, Volume
from comicpage.books.direction import turned
from comicpage.datasets.corrections import Corrections
from comicpage.errors import KomawariError, require
from comicpage.page import Page
from comicpage.runtime.progress import Report
from comicpage.strips.seams import are_slices, inked_rows
from comicpage.strips.slices import as_slice, linked, widths_fit, with_uncut
from comicpage.strips.windows import read_strip
from komawari.pipeline.direction import settle_direction, text_finder
from komawari.pipeline.page_finder import PageFinder


@dataclass
class PageResult:
    """A page's results.

    Attributes:
        pixels: Returns its image.
        page: As it was asked for.
        with_texts: The same, with the texts and balloons that views need, if they do.
    """

    pixels: Callable[[], np.ndarray]
    page: Page
    with_texts: Page


@dataclass(eq=False)
class _Chapter:
    """Consecutive images of one volume and one folder, which are all slices or all pages."""

    volume: Volume
    images: list[PageImage]


@dataclass
class _Sheet:
    """An image that has been read. Consecutive slices of one strip have the same `strip`, and pages have None."""

    image: PageImage
    pixels: np.ndarray
    corrected: Page | None
    strip: object


def open_corrections(folder: Path, book: Book) -> Corrections:
    """Those in a folder that the user has named, which must hold some."""
    require(folder.is_dir(), f"{folder}: no such folder; `komawari serve` saves corrections to one")
    corrections = Corrections(folder, book)
    require(bool(corrections.checked() or corrections.direction), f"{folder}: holds no corrections of these pages")
    return corrections


class BookPages:
    """Settles a book's direction, tells its strips from its pages, and merges what a model finds with corrections.

    Args:
        finder: Is first called when a page has been read, so a book with none loads no model.
        strip: Whether the images are the slices of a strip. By default, each folder's seams tell.

    Example:
        >>> [found.page for found in BookPages(book, FindOptions().load, Report(print))]
    """

    def __init__(
        self,
        book: Book,
        finder: Callable[[], PageFinder],
        report: Report,
        corrections: Corrections | None = None,
        strip: bool | None = None,
    ) -> None:
        self.book, self._finder, self._report = book, cache(finder), report
        self._corrections, self._strip = corrections, strip
        self._script_named = False
        self._sliced: dict[_Chapter, bool] = {}
        self._chapters: dict[PageImage, _Chapter] = {}
        volumes = {image: volume for volume in book.volumes for image in volume.images}
        for (volume, _), images in groupby(book.images, lambda i: (volumes[i], strip or posixpath.dirname(i.name))):
            chapter = _Chapter(volume, list(images))
            self._chapters |= dict.fromkeys(chapter.images, chapter)

    def __iter__(self) -> Iterator[PageResult]:
        """Yield the pages that can be read, in order and as they are asked for, and report the others."""
        if self._corrections and (unused := self._corrections.unused()):
            names = ", ".join(unused)
            self._report.error(
                KomawariError(f"{self._corrections.folder}: left out corrections that fit no page: {names}")
            )
        yield from self.starting_at(0)

    def starting_at(self, number: int) -> Iterator[PageResult]:
        """The pages from one image on, as if the book began there."""
        for strip, sheets in groupby(self._sheets(self.book.images[number:]), lambda sheet: sheet.strip):
            yield from (self._strip_of if strip else self._pages_of)(sheets)

    def single_page(self, image: PageImage, detect: Callable[[str], Page]) -> PageResult:
        """An image that is no slice, for a caller that keeps the network's output. `detect` is given the direction."""
        return self._unsliced(image, image.pixels, detect, self.correction(image))

    def correction(self, image: PageImage) -> Page | None:
        """The image's corrected page, turned if the user has chosen a direction."""
        if not (self._corrections and (page := self._corrections.get(image))):
            return None
        self._settle(volume := self._chapters[image].volume)
        return turned(page, image.direction) if volume.forced or self._corrections.direction else page

    def settle_directions(self) -> None:
        """Of all the volumes now, in place of each when its first page is read."""
        for volume in self.book.volumes:
            self._settle(volume)

    def is_slice(self, image: PageImage) -> bool:
        if self._strip is not None:
            return self._strip
        if (chapter := self._chapters[image]) not in self._sliced:
            self._sliced[chapter] = are_slices(chapter.images)
            if self._sliced[chapter]:
                where = posixpath.dirname(image.where)
                self._report.notice(f"{where}: is read as one strip, since its art runs on; --no-strip changes that")
        return self._sliced[chapter]

    def _sheets(self, images: list[PageImage]) -> Iterator[_Sheet]:
        """A strip ends where the width changes much, and at a slice that cannot be read."""
        breaks, width = 0, 0
        for image in images:
            try:
                pixels = image.pixels()
                corrected = self.correction(image)
            except KomawariError as error:
                self._report.error(error)
                breaks += 1
            else:
                chapter = self._chapters[image]
                self._settle(chapter.volume)
                breaks, width = breaks + (not widths_fit(width, pixels.shape[1])), pixels.shape[1]
                strip = (chapter, breaks) if self.is_slice(image) else None
                yield _Sheet(image, pixels, corrected, strip)
            self._report.advance(1)

    def _settle(self, volume: Volume) -> None:
        model = self._finder().model  # one that cannot be loaded ends the run before anything else is said
        if notice := settle_direction(volume, text_finder(lambda: model), self._corrections):
            self._report.notice(notice)

    def _pages_of(self, sheets: Iterator[_Sheet]) -> Iterator[PageResult]:
        return map(self._page, sheets)

    def _page(self, sheet: _Sheet) -> PageResult:
        detect = partial(self._finder().detect, sheet.pixels)
        return self._unsliced(sheet.image, lambda: sheet.pixels, detect, sheet.corrected)

    def _unsliced(
        self, image: PageImage, pixels: Callable[[], np.ndarray], detect: Callable[[str], Page], corrected: Page | None
    ) -> PageResult:
        corrected = corrected and replace(corrected, strip_top=None)
        return self._found(image, pixels, partial(detect, image.direction), corrected)

    def _strip_of(self, sheets: Iterator[_Sheet]) -> Iterator[PageResult]:
        return with_strip_crops(self._slices(sheets), linked)

    def _slices(self, sheets: Iterator[_Sheet]) -> Iterator[PageResult]:
        """A slice's pixels are not kept while the rest of its frames are found, but decoded again."""
        waiting: deque[tuple[PageImage, Page | None]] = deque()

        def noted(sheet: _Sheet) -> np.ndarray:
            waiting.append((sheet.image, sheet.corrected))
            return sheet.pixels

        def detect(pixels: np.ndarray) -> Page:
            return self._finder().detect(pixels, waiting[0][0].direction)

        for page in read_strip(map(noted, sheets), detect):
            image, corrected = waiting.popleft()
            yield self._found(
                image, image.pixels, partial(replace, page), corrected and as_slice(corrected, page.strip_top)
            )

    def _found(
        self, image: PageImage, pixels: Callable[[], np.ndarray], detect: Callable[[], Page], corrected: Page | None
    ) -> PageResult:
        page, with_texts = (replace(page, name=image.name) for page in self._finder().merge(pixels, detect, corrected))
        if not self._script_named and any(box.unread == "unknown_script" for box in page.boxes):
            self._script_named = True
            self._report.notice(
                f"{image.where}: the script of its lettering cannot be read, so its texts are marked as unread; "
                "--recogniser names a model for a script other than Latin, Japanese and Chinese"
            )
        return PageResult(pixels, page, with_texts)


def with_strip_crops(
    results: Iterable[PageResult], link: Callable[[Iterable[Page]], Iterable[Page]] = iter
) -> Iterator[PageResult]:
    """The results, where each slice has its uncut page. `link` links the slices' parts, if they are not yet."""
    waiting: deque[PageResult] = deque()

    def noted(found: PageResult) -> Page:
        waiting.append(found)
        return found.with_texts

    for viewed in with_uncut(link(map(noted, results))):
        found = waiting.popleft()
        if uncut := viewed.uncut:
            uncut.inked = inked_rows(found.pixels())
            links = {(box.category, box.bounds): box.link for box in viewed.boxes}
            boxes = [replace(box, link=links[box.category, box.bounds]) for box in found.page.boxes]
            found = PageResult(
                found.pixels, replace(found.page, frames=viewed.frames, boxes=boxes, uncut=uncut), viewed
            )
        yield found
