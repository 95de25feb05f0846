"""The pipeline's pages in any order, for Read and Correct alike."""

from functools import partial

from comicpage.datasets.corrections import Corrections
from comicpage.page import Page
from comicpage.runtime.progress import Report, notify
from comicpage.runtime.threads import once
from komawari.pipeline.book_pages import BookPages
from komawari.pipeline.slice_reader import SliceReader
from komawari.web.reader.page_cache import PageCache


class ReaderPages:
    """`strip` is the user's flag: whether the images are slices, or None if their seams are to tell."""

    def __init__(self, cache: PageCache, corrections: Corrections, strip: bool | None) -> None:
        self.cache, self.corrections, self.strip = cache, corrections, strip
        self.pipeline, self._slices = once(self._new_pipeline), once(self._new_slices)
        self._readers: list[SliceReader] = []

    def page(self, model: str, number: int) -> Page:
        """As `detect --labels` gives it, with the texts that views need. The next is begun in the background."""
        if page := self.slice(model, number):
            self.cache.ahead(number, partial(self.slice, model))
            return page
        image = self.cache.book.images[number]
        page = self.pipeline(model).single_page(image, partial(self._detect, model, number)).with_texts
        self.cache.look_ahead(model, number, whole=True)
        return page

    def uncorrected(self, model: str, number: int, direction: str) -> Page:
        """What the model finds on a page that has been corrected."""
        return self._slices(model, None).page(number) or self._detect(model, number, direction)

    def slice(self, model: str, number: int) -> Page | None:
        """With the whole frames that start on it; None if the image is an ordinary page."""
        return self._slices(model, self.corrections).page(number)

    def neighbours(self, model: str, number: int) -> dict[str, Page]:
        """The slices "above" and "below" one in its strip, where there are any."""
        page, images = self.slice(model, number), self.cache.book.images
        names = {name for name, _, _ in page.uncut.slices} if page and page.uncut else set()
        near = {"above": number - 1, "below": number + 1}
        found = {s: self.slice(model, n) for s, n in near.items() if 0 <= n < len(images) and images[n].name in names}
        return {seam: other for seam, other in found.items() if other}

    def forget(self) -> None:
        """To be called when a correction or the direction has changed."""
        for reader in self._readers:
            reader.forget()

    def _detect(self, model: str, number: int, direction: str) -> Page:
        return self.cache.prepared(model, number).page(direction, self.cache.options.order)

    def _new_pipeline(self, model: str) -> BookPages:
        report = Report(lambda error: notify(str(error)), notify)
        return BookPages(self.cache.book, partial(self.cache.finder, model), report, self.corrections, self.strip)

    def _new_slices(self, model: str, corrections: Corrections | None) -> SliceReader:
        reader = SliceReader(self.cache.book, partial(self.cache.finder, model), corrections, self.strip)
        self._readers.append(reader)
        return reader
