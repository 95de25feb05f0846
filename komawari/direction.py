"""Lends a model to `comicpage.books.direction`, which tells a book's direction from its lettering."""

from collections.abc import Callable
from functools import cache

import numpy as np

from comicnet.predictor import Predictor
from comicpage.books.direction import TextFinder
from comicpage.errors import KomawariError
from comicpage.page import Box
from komawari.models import DEFAULT, load


def text_finder(model: Callable[[], Predictor]) -> TextFinder:
    """Find text with the model in use, or else with the default one. Neither is loaded until it is needed.

    If neither finds text, no text is found: a guess at the direction is not worth importing torch for a detector.

    Example:
        >>> settle_direction(book.volumes[0], text_finder(lambda: model))
    """

    @cache
    def finder() -> Predictor | None:
        if "text" in model().categories:
            return model()
        try:
            return load(DEFAULT, ["text"], detector=DEFAULT)
        except KomawariError:
            return None

    def find_text(pixels: np.ndarray) -> list[Box]:
        predictor = finder()
        return predictor.detect(pixels).boxes if predictor else []

    return find_text
