"""ComicInfo.xml, which says a book's direction and has no place for frames."""

from comicpage.errors import KomawariError
from comicpage.io.xml import Element, named, node, parse_xml, text_in, to_xml

RIGHT_TO_LEFT = "YesAndRightToLeft"


def _field(root: Element, name: str) -> str:
    return next(map(text_in, named(root, name)), "")


def direction_in(content: bytes, where: str) -> str:
    try:
        root = parse_xml(content, where)
    except KomawariError as error:
        raise KomawariError(f"{error}; mend it, or give --direction") from error
    return "rtl" if _field(root, "Manga").lower() == RIGHT_TO_LEFT.lower() else "ltr"


def to_comic_info(title: str, pages: int, direction: str) -> bytes:
    manga = [node("Manga", RIGHT_TO_LEFT)] if direction == "rtl" else []
    return to_xml(node("ComicInfo", node("Title", title), node("PageCount", str(pages)), *manga))
