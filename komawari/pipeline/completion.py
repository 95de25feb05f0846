"""Adds to labelled pages the boxes that they lack, such as the texts and balloons that views need."""

from dataclasses import replace
from functools import cache
from itertools import count

from comicnet.predictor import Predictor
from comicpage.assignment import same_box, with_inserted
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
    people = _people(page, found)
    added = [
        replace(box, character=people.get(box.character))
        for box in found.boxes
        if box.category in missing and not same_box(box, page.boxes)
    ]
    labelled = tuple(category for category in CATEGORIES if category in {*missing, *page.labelled})
    return replace(page, boxes=with_inserted(page, added), labelled=labelled)


def _people(page: Page, found: Page) -> dict[str | None, str]:
    """What each found person is called on the labelled page: as a face or a body of theirs is, or by a free id."""
    taken = {box.character for box in page.boxes}
    free = (name for name in map(str, count()) if name not in taken)
    people: dict[str | None, str] = {}
    for box in sorted(found.boxes, key=lambda box: CATEGORIES.index(box.category)):  # bodies overlap more than faces
        if box.character and box.category != "text" and (same := same_box(box, page.boxes)) and same.character:
            people.setdefault(box.character, same.character)
    others = dict.fromkeys(box.character for box in found.boxes if box.character and box.character not in people)
    return people | dict(zip(others, free, strict=False))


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
