"""The pages that are open: each is prepared once, and the next one in the background."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import Generic, TypeVar

from comicnet.predictor import Predictor, PreparedPage
from comicpage.books.book import Book
from komawari.models import finding, load

CACHE_SIZE = 6  # prepared pages

Value = TypeVar("Value")


class _Lazy(Generic[Value]):
    """Made by whichever thread asks first, while the others wait. A failure is tried again."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make, self._lock = lru_cache(make), threading.Lock()

    def get(self) -> Value:
        with self._lock:
            return self._make()


def lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere this would slow the whole process, not one thread
        with suppress(OSError):
            os.nice(10)


class PageCache:
    def __init__(self, book: Book) -> None:
        self.book = book
        self._lock = threading.Lock()
        self._models: Callable[[str], _Lazy[Predictor]] = lru_cache(lambda name: _Lazy(lambda: load(name)))
        self._readers: Callable[[str], _Lazy[Predictor]] = lru_cache(self._lazy_reader)
        self._pages: Callable[[str, int], _Lazy[PreparedPage]] = lru_cache(CACHE_SIZE)(self._lazy_page)
        self._background = ThreadPoolExecutor(1, initializer=lower_priority)
        self._waiting: Future | None = None

    def model(self, name: str) -> Predictor:
        with self._lock:
            lazy = self._models(name)
        return lazy.get()

    def prepared(self, name: str, number: int) -> PreparedPage:
        with self._lock:
            lazy = self._pages(name, number)
        return lazy.get()

    def look_ahead(self, name: str, number: int, whole: bool) -> None:
        """Prepare the page after `number`, and with `whole` find all its frames too."""

        def work() -> None:
            page = self.prepared(name, number + 1)
            if whole:
                page.found()

        if number + 1 < len(self.book.images):
            if self._waiting:
                self._waiting.cancel()  # the reader has moved on
            self._waiting = self._background.submit(work)

    def close(self) -> None:
        self._background.shutdown(cancel_futures=True)

    def _lazy_reader(self, name: str) -> _Lazy[Predictor]:
        """Views need texts, which `fast` finds in the same pass as the frames."""
        return _Lazy(lambda: finding(self.model(name), ("frame", "text")))

    def _lazy_page(self, name: str, number: int) -> _Lazy[PreparedPage]:
        reader = self._readers(name)
        return _Lazy(lambda: reader.get().prepare(self.book.images[number].pixels()))
