"""What an EPUB gives a screen reader: each page's words, and a true account of what the book offers."""

from comicpage.assignment import ordered_boxes
from comicpage.geometry import whole_bounds
from comicpage.io.xml import Element, node
from comicpage.page import Box, Page
from comicpage.script import SIGNS, is_speech, name_of, sections, words

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
UNSEEN = "margin:0;overflow:hidden;color:transparent;white-space:pre-line"
# An app that cannot lay words over a picture, such as MuPDF, would show them on a page of their own.
WORDS_STYLE = "section,aside{display:none} @supports (position:absolute){section,aside{display:block}}"


def page_words(page: Page) -> list[Element]:
    """A section for each frame. A page that was made for a screen has no frames to name."""
    return [
        node(
            "aside" if heading == SIGNS else "section",
            *map(_paragraph, texts),
            aria_label=heading if page.frames or heading == SIGNS else None,
        )
        for heading, texts in sections(ordered_boxes(page))
    ]


def _paragraph(text: Box) -> Element:
    """Unseen over its lettering, where it can be searched for, selected and read aloud."""
    x0, y0, x1, y1 = whole_bounds(text.bounds)
    place = f"position:absolute;left:{x0}px;top:{y0}px;width:{x1 - x0}px;height:{y1 - y0}px"
    name = name_of(text) if is_speech(text) else None
    said = f"{name}: {words(text)}" if name else words(text)
    return node("p", said, style=f"{place};{UNSEEN}", lang=None if text.text else "en")


def accessibility_metadata(pages: list[Page]) -> list[Element]:
    """No picture is described, so text alone is never said to be enough."""
    texts = [box for page in pages for box in page.boxes if box.category == "text"]
    read = sum(bool(text.text) for text in texts)
    summary = "A comic with a fixed layout. Its pictures have no descriptions. " + (
        f"The words of {read} of the {len(texts)} texts found are given in reading order, and may have errors."
        if read
        else "Its words are only in the pictures."
    )
    properties = {
        "accessMode": ["visual", *["textual"] * bool(read)],
        "accessModeSufficient": ["visual"],
        "accessibilityFeature": ["tableOfContents", "pageNavigation", *["readingOrder"] * bool(read)],
        "accessibilityHazard": ["none"],
    }
    stated = [node("meta", value, property=f"schema:{name}") for name, values in properties.items() for value in values]
    return [*stated, node("meta", summary, property="schema:accessibilitySummary", **{XML_LANG: "en"})]
