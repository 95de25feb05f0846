"""Settles a book's reading direction: what it says, or else what its corrections or its lettering show."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from comicnet.predictor import Predictor
from comicpage.books.book import PageImage, Volume
from comicpage.books.direction import main_direction
from comicpage.datasets.corrections import Corrections
from comicpage.errors import KomawariError
from comicpage.page import Box
from komawari.pipeline.completion import default_text_finder

SAMPLED_PAGES = 8
ELONGATED_FROM = 1.2  # a text's longer side over its shorter; a squarer one says nothing
VERTICAL_FROM = 2 / 3  # the share of the elongated texts that must be tall
SURE_FROM = 2.5  # standard deviations above an even split, which takes 7 tall texts at the least
WORDS = {"ltr": "left to right", "rtl": "right to left"}

TextFinder = Callable[[np.ndarray], Iterable[Box]]  # from a page's RGB pixels


def count_texts(boxes: Iterable[Box]) -> tuple[int, int]:
    """How many of the text boxes are tall, and how many wide."""
    sides = [(x1 - x0, y1 - y0) for x0, y0, x1, y1 in (box.bounds for box in boxes if box.category == "text")]
    return sum(h > ELONGATED_FROM * w for w, h in sides), sum(w > ELONGATED_FROM * h for w, h in sides)


def is_vertical(tall: int, wide: int) -> bool:
    """Whether tall texts outnumber wide ones by more than chance would make them, by a sign test."""
    return tall > VERTICAL_FROM * (tall + wide) and tall - wide > SURE_FROM * math.sqrt(tall + wide)


def settle_direction(volume: Volume, find_text: TextFinder, corrections: Corrections | None = None) -> str | None:
    """Give a volume's images their direction.

    The first of these decides: the user's flag, their choice on the web page, the book's metadata, its corrected
    pages, the lettering of up to `SAMPLED_PAGES` pages. Vertical text means right to left, and all else left to right.

    Args:
        volume: One of `book.volumes`.
        find_text: Finds a page's text boxes. It is called only if nothing else decides.
        corrections: The book's, if it has any.

    Returns:
        A line that tells the user which direction was taken and why; None if they chose it, or have been told.
    """
    if volume.forced or volume.settled or not volume.images:
        return None
    if corrections and (direction := corrections.direction):
        reason = "as was set on the web page"
    elif direction := volume.metadata.direction:
        reason = f"as {volume.metadata.direction_source} says"
    elif corrections and (pages := list(filter(None, map(corrections.peek, volume.images)))):
        direction, reason = main_direction(pages), "as its corrected pages are"
    else:
        tall, wide = count_texts(_sampled_texts(volume.images, find_text))
        share = f"{tall} of {tall + wide} sampled texts are vertical"
        if is_vertical(tall, wide):
            direction, reason = "rtl", f"since {share}"
        else:
            unstated = "is a manga of no stated direction" if volume.metadata.manga else "states no direction"
            direction, reason = "ltr", f"assumed since it {unstated}" + (f" and only {share}" if tall + wide else "")
    volume.turn(direction)
    volume.settled = True
    return f"{volume.where}: {WORDS[direction]} ({direction}), {reason}; --direction changes that"


def _sampled_texts(images: list[PageImage], find_text: TextFinder) -> list[Box]:
    """From the middles of equal stretches, which spares a long book's covers."""
    boxes: list[Box] = []
    for number in dict.fromkeys(int((n + 0.5) * len(images) / SAMPLED_PAGES) for n in range(SAMPLED_PAGES)):
        try:
            pixels = images[number].pixels()
        except KomawariError:
            continue  # it is named when its turn comes
        boxes += find_text(pixels)
    return boxes


def text_finder(model: Callable[[], Predictor]) -> TextFinder:
    """Find text with the model in use, or else with the default one. Neither is loaded until it is needed.

    Example:
        >>> settle_direction(book.volumes[0], text_finder(lambda: model))
    """

    def find_text(pixels: np.ndarray) -> list[Box]:
        able = "text" in model().known_categories
        return (model().for_categories(("text",)) if able else default_text_finder()).detect(pixels).boxes

    return find_text
