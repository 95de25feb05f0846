"""Adds to labelled pages the boxes that they lack, such as the texts and balloons that views need."""

from dataclasses import replace
from functools import cache

from comicnet.predictor import Predictor
from comicpage.assignment import order_boxes, same_box
from comicpage.page import CATEGORIES, Box, Page
from komawari.models.loader import load
from komawari.models.table import DEFAULT


@cache
def default_text_finder() -> Predictor:
    return load(DEFAULT, ["text"])


def with_missing_boxes(page: Page, found: Page) -> Page:
    """A labelled page with the found boxes of the categories that it does not label. No box of its own is doubled."""
    missing = set(found.labelled) - {"frame", *page.labelled}
    if not missing:
        return page
    added = [box for box in found.boxes if box.category in missing and not same_box(box, page.boxes)]
    labelled = tuple(category for category in CATEGORIES if category in {*missing, *page.labelled})
    return replace(page, boxes=order_boxes(replace(page, boxes=page.boxes + added)), labelled=labelled)


def lacks_balloons(page: Page) -> bool:
    """Whether a model could add to a labelled page's views."""
    texts = [box for box in page.boxes if box.category == "text"]
    return "text" not in page.labelled or (bool(texts) and all(text.balloon is None for text in texts))


def with_balloons(page: Page, found: Page) -> Page:
    """As `with_missing_boxes`, and a text that has no balloon takes that of the found text in its place."""

    def ballooned(box: Box) -> Box:
        same = same_box(box, found.boxes) if box.balloon is None else None
        return replace(box, balloon=same.balloon) if same else box

    return with_missing_boxes(replace(page, boxes=list(map(ballooned, page.boxes))), found)
