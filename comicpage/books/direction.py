"""A book's reading direction: what it says, or else what its corrections or its lettering show."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from comicpage.assignment import order_boxes
from comicpage.books.book import PageImage, Volume
from comicpage.errors import KomawariError
from comicpage.order import ORDERS, reading_order
from comicpage.page import Box, Page

if TYPE_CHECKING:
    from comicpage.datasets.corrections import Corrections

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


def settle_direction(volume: Volume, find_text: TextFinder, corrections: "Corrections | None" = None) -> str | None:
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


def main_direction(pages: Iterable[Page | PageImage]) -> str:
    """The direction of most pages, for formats that have one for the whole book."""
    return next((direction for direction, _ in Counter(page.direction for page in pages).most_common(1)), "ltr")


def turned(page: Page, direction: str) -> Page:
    """The page in another direction. Frames that we ordered are ordered anew; any other order is someone's, and stays.

    The order is ours if the polygons give it, or if the page is a detection that nobody has checked.
    """
    if direction == page.direction or not page.ordered:
        return replace(page, direction=direction)
    size = (page.width, page.height)
    ours = [order for order in ORDERS if reading_order(page.frames, *size, page.direction, order) == page.frames]
    if ours or (not page.checked and any(frame.score < 1 for frame in page.frames)):
        page = replace(page, frames=reading_order(page.frames, *size, direction, next(iter(ours), "rows")))
        return replace(page, direction=direction, boxes=order_boxes(replace(page, direction=direction)))
    return replace(page, direction=direction)
