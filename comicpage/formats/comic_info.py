"""Writes ComicInfo.xml, which says a book's direction and has no place for frames."""

from comicpage.books.metadata import RIGHT_TO_LEFT, Metadata
from comicpage.io.xml import (
    NOTHING,
    edited_xml,
    in_namespace_of,
    insert_before,
    local_name,
    node,
    parse_sloppy_xml,
    text_in,
    to_xml,
)

# The schema fixes the order of the fields.
AFTER_MANGA = {
    "Characters", "Teams", "Locations", "ScanInformation", "StoryArc", "StoryArcNumber", "SeriesGroup", "AgeRating",
    "Pages", "CommunityRating", "MainCharacterOrTeam", "Review", "GTIN",
}  # fmt: skip


def new_comic_info(metadata: Metadata, pages: int, direction: str) -> bytes:
    values = {
        "Title": metadata.title,
        "Writer": ", ".join(metadata.authors),
        "PageCount": str(pages),
        "LanguageISO": metadata.language,
        "Manga": RIGHT_TO_LEFT if direction == "rtl" else "",
    }
    return to_xml(node("ComicInfo", *(node(name, value) for name, value in values.items() if value)))


def with_page_count(content: bytes, pages: int) -> bytes:
    """A book's own file for a copy with other pages: all but what it says of each page."""
    root = parse_sloppy_xml(content, remarks=True)
    if root.tag == NOTHING:
        return content
    for field in list(root.iterchildren("{*}*")):
        if local_name(field).lower() == "pages":
            root.remove(field)
        elif local_name(field).lower() == "pagecount":
            field.text = str(pages)
    return edited_xml(root)


def with_direction(content: bytes, direction: str) -> bytes:
    """A book's own file, byte for byte unless it would make a reader go the other way."""
    root = parse_sloppy_xml(content, remarks=True)
    fields = [element for element in root.iter("{*}*") if local_name(element).lower() == "manga"]
    if any(text_in(field).lower() == RIGHT_TO_LEFT.lower() for field in fields) == (direction == "rtl"):
        return content
    if root.tag == NOTHING:
        root = node("ComicInfo")
    if not fields:
        fields = [in_namespace_of(root, node("Manga"))]
        insert_before(root, fields[0], AFTER_MANGA)
    for field in fields:
        field.text = RIGHT_TO_LEFT if direction == "rtl" else "No"
    return edited_xml(root)
