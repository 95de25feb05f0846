"""Lends a model to `comicpage.books.direction`, which tells a book's direction from its lettering."""

from collections.abc import Callable

import numpy as np

from comicnet.predictor import Predictor
from comicpage.books.direction import TextFinder
from comicpage.page import Box
from komawari.pipeline.completion import default_text_finder


def text_finder(model: Callable[[], Predictor]) -> TextFinder:
    """Find text with the model in use, or else with the default one. Neither is loaded until it is needed.

    Example:
        >>> settle_direction(book.volumes[0], text_finder(lambda: model))
    """

    def find_text(pixels: np.ndarray) -> list[Box]:
        able = "text" in model().known_categories
        return (model().for_categories(("text",)) if able else default_text_finder()).detect(pixels).boxes

    return find_text
