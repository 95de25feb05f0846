"""Stacks the pixels of slices."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from comicpage.books.book import Book
from comicpage.page import StripCrop

DECODED = 4  # slices


def stacked(bands: Iterable[np.ndarray], width: int) -> np.ndarray:
    """One below the other, each stretched to the width."""
    filled = (band for band in bands if len(band))
    return np.concatenate([b if b.shape[1] == width else cv2.resize(b, (width, len(b))) for b in filled])


class StripImages:
    """Stacks a book's slices into the images of their `StripCrop`s. Going through them in order decodes each once."""

    def __init__(self, book: Book) -> None:
        self._decoded = lru_cache(DECODED)(lambda name: book.image(name).pixels())

    def pixels(self, crop: StripCrop) -> np.ndarray:
        rows = (self._decoded(name)[max(0, -top) : crop.page.height - top] for name, top, _ in crop.slices)
        return stacked(rows, crop.page.width)
