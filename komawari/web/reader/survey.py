"""Rates every page of the book in the background, so that the most doubtful can be corrected first."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from komawari.pipeline.book_pages import BookPages
from komawari.web.reader.page_cache import lower_priority


class Survey:
    """Nothing runs until `start`, so reading a book costs no more than its open pages.

    Attributes:
        confidences: By page number, as far as they are known. A page that cannot be read has 1: it cannot be corrected.
    """

    def __init__(self, pages: BookPages) -> None:
        self.confidences: dict[int, float] = {}
        self._pages, self._closed = pages, threading.Event()
        self._background = ThreadPoolExecutor(1, initializer=lower_priority)
        self.start = cache(lambda: self._background.submit(self._rate))

    def _rate(self) -> None:
        numbers = {image.name: number for number, image in enumerate(self._pages.book.images)}
        for page in (result.page for result in self._pages):
            if self._closed.is_set():
                return
            self._pass_over(numbers[page.name])
            lowest = min((frame.score for frame in page.frames), default=0)  # for a model that gives no confidence
            self.confidences[numbers[page.name]] = lowest if page.confidence is None else page.confidence
        self._pass_over(len(numbers))

    def _pass_over(self, until: int) -> None:
        self.confidences.update(dict.fromkeys(range(len(self.confidences), until), 1.0))

    def close(self) -> None:
        self._closed.set()
        self._background.shutdown()
