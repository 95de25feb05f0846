"""A sliced webtoon for Read mode, where a slice stands for the whole of every frame that starts on it."""

from comicpage.datasets.corrections import Corrections
from comicpage.page import Page, StripCrop
from comicpage.runtime.threads import once
from comicpage.strips.images import StripImages
from komawari.pipeline.page_finder import PageFinder
from komawari.pipeline.slice_reader import SliceReader
from komawari.web.reader.page_cache import PageCache
from komawari.web.reader.pictures import picture_from


class Strips:
    """`strip` is the user's flag: whether the images are slices, or None if their seams are to tell."""

    def __init__(self, cache: PageCache, corrections: Corrections, order: str, strip: bool | None) -> None:
        self._images, self._readers = StripImages(cache.book), list[SliceReader]()

        def new_reader(model: str) -> SliceReader:
            def finder() -> PageFinder:
                return PageFinder(cache.reader(model), {"frame"}, order, for_views=True)

            self._readers.append(reader := SliceReader(cache.book, finder, corrections, strip))
            return reader

        self._reader = once(new_reader)

    def slice(self, model: str, number: int) -> Page | None:
        """With its uncut page; None if the image is an ordinary page."""
        return self._reader(model).page(number)

    def picture(self, uncut: StripCrop) -> tuple[bytes, str]:
        """An image file of an uncut page, and its suffix."""
        return picture_from(self._images.pixels(uncut))

    def forget(self) -> None:
        """To be called when a correction or the direction has changed."""
        for reader in self._readers:
            reader.forget()
