"""The reading direction of a book's pages: that of a language, that of most pages, and turning a page."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from comicpage.assignment import frame_by_frame, order_boxes, ordered_boxes
from comicpage.books.book import PageImage
from comicpage.order import ORDERS, reading_order
from comicpage.page import Page

# ISO 639 codes, and what taggers write in their place.
JAPANESE = {"ja", "jpn", "jp", "japanese", "日本語"}
EITHER_WAY = JAPANESE | {"zh", "zho", "chi", "cmn", "yue", "cn", "tw", "chs", "cht"}
RIGHT_TO_LEFT = {
    "ar", "ara", "arz", "arabic", "fa", "fas", "per", "persian", "he", "heb", "iw", "hebrew", "ur", "urd", "urdu",
    "ckb", "dv", "div", "ps", "pus", "sd", "snd", "ug", "uig", "yi", "yid",
}  # fmt: skip
NO_LANGUAGE = {"und", "mul", "mis", "zxx", "all", "raw", "unk", "xx"}


def _primary(language: str) -> str:
    return re.split(r"[-_ ]", language.strip().lower())[0]


def is_japanese(language: str) -> bool:
    return _primary(language) in JAPANESE


def direction_of_language(language: str) -> str | None:
    """For a tag such as "en-US". None if it is no language, or one whose books run either way."""
    code = _primary(language)
    if code in RIGHT_TO_LEFT:
        return "rtl"
    return "ltr" if re.fullmatch("[a-z]{2,3}|english", code) and code not in EITHER_WAY | NO_LANGUAGE else None


def main_direction(pages: Iterable[Page | PageImage]) -> str:
    """The direction of most pages, for formats that have one for the whole book."""
    return next((direction for direction, _ in Counter(page.direction for page in pages).most_common(1)), "ltr")


def turned(page: Page, direction: str) -> Page:
    """The page in another direction. What we ordered is ordered anew; any other order is someone's, and stays.

    An order of frames or texts is ours if their shapes give it, or if the page is a detection that nobody has checked.
    """
    if direction == page.direction or not page.ordered:
        return replace(page, direction=direction)
    size = (page.width, page.height)
    ours = [order for order in ORDERS if reading_order(page.frames, *size, page.direction, order) == page.frames]
    detected = not page.checked and any(frame.score < 1 for frame in page.frames)
    other = replace(page, direction=direction)
    if ours or detected:
        other.frames = reading_order(page.frames, *size, direction, next(iter(ours), "rows"))
    own, shapes = ([box for box in order(page) if box.category == "text"] for order in (ordered_boxes, order_boxes))
    return replace(other, boxes=(order_boxes if detected or own == shapes else frame_by_frame)(other))
