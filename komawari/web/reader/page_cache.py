"""The pages that are open: each is prepared once, and the next one in the background."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from comicnet.predictor import Predictor, PreparedPage
from comicpage.books.book import Book
from comicpage.runtime.threads import once
from komawari.models.loader import Loader

CACHE_SIZE = 6  # prepared pages


def lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere this would slow the whole process, not one thread
        with suppress(OSError):
            os.nice(10)


class PageCache:
    def __init__(self, book: Book) -> None:
        self.book = book
        self.loader = Loader()
        self.model, self.reader, self.prepared = (
            self.loader.checkpoint,
            once(self._new_reader),
            once(self._prepare, CACHE_SIZE),
        )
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

    def _new_reader(self, name: str) -> Predictor:
        """Views need texts, which `fast` finds in the same pass as the frames."""
        return self.loader.load(name, ("frame", "text"))

    def _prepare(self, name: str, number: int) -> PreparedPage:
        return self.reader(name).prepare(self.book.images[number].pixels())
