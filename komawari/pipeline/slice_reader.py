"""The slices of a book's strips in any order, as a reader asks for them."""

import threading
from collections.abc import Callable, Iterator

from comicpage.books.book import Book
from comicpage.datasets.corrections import Corrections
from comicpage.errors import KomawariError
from comicpage.page import Page
from comicpage.runtime.progress import Report, notify
from komawari.pipeline.book_pages import BookPages, PageResult
from komawari.pipeline.page_finder import PageFinder

RUN_UP = 3  # slices that are read before the one that a reader jumps to, for the frames that reach into it


class SliceReader:
    """Goes on from the last slice where it can, so reading in order costs what `detect` does. Threads may share it.

    The arguments are those of `BookPages`.
    """

    def __init__(
        self, book: Book, finder: Callable[[], PageFinder], corrections: Corrections | None, strip: bool | None = None
    ) -> None:
        self._errors: list[KomawariError] = []
        self._pages = BookPages(book, finder, Report(self._errors.append, notify), corrections, strip)
        self._numbers = {image.name: number for number, image in enumerate(book.images)}
        self._lock = threading.Lock()
        self.forget()

    def forget(self) -> None:
        """To be called when a correction or the direction has changed."""
        with self._lock:
            self._known: dict[int, Page] = {}
            self._reading: Iterator[PageResult] = iter(())
            self._next: int | None = None

    def page(self, number: int) -> Page | None:
        """The slice of this number, with its texts and its `uncut` page; None if the image is an ordinary page."""
        image = self._pages.book.images[number]
        with self._lock:
            if not self._pages.is_slice(image):
                return None
            if number not in self._known:
                self._read_to(number)
            if number not in self._known:
                raise next(
                    (e for e in self._errors if image.where in str(e)), KomawariError(f"{image.where}: is damaged")
                )
            return self._known[number]

    def _read_to(self, number: int) -> None:
        first, self._next = self._next, None  # a reading that fails cannot go on
        if first is None or not first <= number <= first + RUN_UP:
            first, self._reading = number, self._pages.starting_at(max(0, number - RUN_UP))
        for found in self._reading:
            if (place := self._numbers[found.page.name]) >= first:
                self._known[place] = found.with_texts
            if place >= number:
                self._next = place + 1
                return
