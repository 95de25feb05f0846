"""The pages that are open: each is prepared once, and the next one in the background."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from comicnet.predictor import PreparedPage
from comicpage.books.book import Book
from comicpage.runtime.threads import once
from komawari.models.loader import Loader
from komawari.pipeline.page_finder import FindOptions, PageFinder

CACHE_SIZE = 6  # prepared pages


def lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere this would slow the whole process, not one thread
        with suppress(OSError):
            os.nice(10)


class PageCache:
    """A model's name stands in for that of `options`."""

    def __init__(self, book: Book, options: FindOptions, loader: Loader) -> None:
        self.book, self.options, self.loader = book, options, loader
        self.finder, self.prepared = once(self._new_finder), once(self._prepare, CACHE_SIZE)
        self._background = ThreadPoolExecutor(1, initializer=lower_priority)
        self._waiting: Future | None = None

    def look_ahead(self, name: str, number: int, whole: bool) -> None:
        """Prepare the page after `number`, and with `whole` find all its frames too."""

        def work(following: int) -> None:
            page = self.prepared(name, following)
            if whole:
                page.found()

        self.ahead(number, work)

    def ahead(self, number: int, work: Callable[[int], object]) -> None:
        """In the background, work on the page after `number`."""
        if number + 1 < len(self.book.images):
            if self._waiting:
                self._waiting.cancel()  # the reader has moved on
            self._waiting = self._background.submit(work, number + 1)

    def close(self) -> None:
        self._background.shutdown(cancel_futures=True)

    def _new_finder(self, name: str) -> PageFinder:
        return replace(self.options, model=name, categories=["frame"], for_views=True).load(self.loader)

    def _prepare(self, name: str, number: int) -> PreparedPage:
        return self.finder(name).model.prepare(self.book.images[number].pixels())
