"""The pixels of frames that seams cut."""

from functools import lru_cache

import numpy as np

from comicpage.books.book import Book
from comicpage.page import StripCrop

DECODED = 4  # slices


class StripImages:
    """Stacks a book's slices into the images of their `StripCrop`s. Going through them in order decodes each once."""

    def __init__(self, book: Book) -> None:
        self._decoded = lru_cache(DECODED)(lambda name: book.image(name).pixels())

    def pixels(self, crop: StripCrop) -> np.ndarray:
        rows = (self._decoded(name)[max(0, -top) : crop.page.height - top] for name, top, _ in crop.slices)
        return np.concatenate(list(rows))
