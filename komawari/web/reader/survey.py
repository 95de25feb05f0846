"""Rates every page of the book in the background, so that the most doubtful can be corrected first."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from comicnet.predictor import Predictor
from comicpage.books.book import Book
from comicpage.errors import KomawariError
from komawari.web.reader.page_cache import lower_priority


class Survey:
    """Nothing runs until `start`, so reading a book costs no more than its open pages.

    Attributes:
        confidences: By page number, as far as they are known. A page that cannot be read has 1: it cannot be corrected.
    """

    def __init__(self, book: Book, model: Predictor) -> None:
        self.confidences: dict[int, float] = {}
        self._book, self._model = book, model.for_categories(("frame",))
        self._background = ThreadPoolExecutor(1, initializer=lower_priority)
        self.start = cache(lambda: [self._background.submit(self._rate, n) for n in range(len(book.images))])

    def _rate(self, number: int) -> None:
        confidence = 1.0
        with suppress(KomawariError):
            page = self._model.prepare(self._book.images[number].pixels()).found()
            lowest = min((frame.score for frame in page.frames), default=0)  # for a model that gives no confidence
            confidence = lowest if page.confidence is None else page.confidence
        self.confidences[number] = confidence

    def close(self) -> None:
        self._background.shutdown(cancel_futures=True)
