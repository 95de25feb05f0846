"""Settles a book's reading direction: what it says, or else what its corrections, language or lettering show."""

from collections.abc import Callable, Iterable

import numpy as np

from comicnet.predictor import Predictor
from comicpage.books.book import PageImage, Volume
from comicpage.books.direction import direction_of_language, is_japanese, main_direction
from comicpage.books.lettering import is_vertical
from comicpage.datasets.corrections import Corrections
from comicpage.errors import KomawariError
from comicpage.page import Box
from komawari.models.ocr import OcrPredictor
from komawari.pipeline.completion import default_text_finder

SAMPLED_PAGES = 8
VERTICAL_FROM = 0.4  # of the texts that can be told. Manga has over a half, and Latin script next to none
LEAST_VERTICAL = 4  # texts
WORDS = {"ltr": "left to right", "rtl": "right to left"}

TextFinder = Callable[[np.ndarray], Iterable[Box]]  # from a page's RGB pixels


def settle_direction(volume: Volume, find_text: TextFinder, corrections: Corrections | None = None) -> str | None:
    """Give a volume's images their direction.

    The first of these decides: the user's flag, their choice on the web page, the direction that the book states, its
    corrected pages, its language, and the lettering of up to `SAMPLED_PAGES` pages.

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
        direction, reason = _from_script(volume, find_text)
    volume.turn(direction)
    volume.settled = True
    return f"{volume.where}: {WORDS[direction]} ({direction}), {reason}; --direction changes that"


def _from_script(volume: Volume, find_text: TextFinder) -> tuple[str, str]:
    """The direction and the reason. Japanese and Chinese run either way, so there the lettering tells."""
    language = volume.metadata.language
    if direction := direction_of_language(language):
        return direction, f"since its language is {language} and it states no direction"
    vertical, total = _sampled_texts(volume.images, find_text)
    share = f"{vertical} of {total} sampled texts are vertical"
    if vertical >= VERTICAL_FROM * total:
        if vertical >= LEAST_VERTICAL:
            return "rtl", f"since {share}"
        if is_japanese(language):
            return "rtl", f"since its language is {language}"
    unstated = "is a manga of no stated direction" if volume.metadata.manga else "states no direction"
    return "ltr", f"assumed since it {unstated}" + (f" and only {share}" if total else "")


def _sampled_texts(images: list[PageImage], find_text: TextFinder) -> tuple[int, int]:
    """How many are vertical, and how many can be told. The middles of equal stretches spare a long book's covers."""
    told: list[bool | None] = []
    for number in dict.fromkeys(int((n + 0.5) * len(images) / SAMPLED_PAGES) for n in range(SAMPLED_PAGES)):
        try:
            pixels = images[number].pixels()
        except KomawariError:
            continue  # it is named when its turn comes
        told += [is_vertical(pixels, box.bounds) for box in find_text(pixels) if box.category == "text"]
    return told.count(True), len(told) - told.count(None)


def text_finder(model: Callable[[], Predictor]) -> TextFinder:
    """Find text with the model in use, or else with the default one. Neither is loaded until it is needed.

    Example:
        >>> settle_direction(book.volumes[0], text_finder(lambda: model))
    """

    def find_text(pixels: np.ndarray) -> list[Box]:
        finder = own.model if isinstance(own := model(), OcrPredictor) else own  # the strings are not needed
        able = "text" in finder.known_categories
        return (finder.for_categories(("text",)) if able else default_text_finder()).detect(pixels).boxes

    return find_text
