"""The reading direction of a book's pages: the one that most have, and turning a page to the other."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from comicpage.assignment import order_boxes
from comicpage.books.book import PageImage
from comicpage.order import ORDERS, reading_order
from comicpage.page import Page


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
