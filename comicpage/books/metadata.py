"""What a book says about itself: its title, authors, language and reading direction."""

import re
from dataclasses import dataclass, fields, replace

from comicpage.books.entries import Entry
from comicpage.errors import KomawariError
from comicpage.runtime.progress import notify

RIGHT_TO_LEFT = "YesAndRightToLeft"  # ComicInfo's `Manga`
SIGNATURE = b"Komawari "  # starts the ZIP comment of an ACBF file that we wrote; the direction of its frames follows


@dataclass(frozen=True)
class Metadata:
    """Each field is empty where the book does not say.

    Attributes:
        direction: "ltr" or "rtl".
        direction_source: Who says so, for messages.
        manga: The book calls itself a manga, which leaves its direction open.
    """

    title: str = ""
    authors: tuple[str, ...] = ()
    language: str = ""
    direction: str = ""
    direction_source: str = ""
    manga: bool = False

    def over(self, other: "Metadata") -> "Metadata":
        """These values, and where one is empty, the other's."""
        return replace(other, **{f.name: value for f in fields(self) if (value := getattr(self, f.name))})

    def reading(self, direction: str, source: str) -> "Metadata":
        """With this direction, if it is "ltr" or "rtl"."""
        return replace(self, direction=direction, direction_source=source) if direction in ("ltr", "rtl") else self


def language_tag(language: str) -> str:
    """As BCP 47 writes it, such as "pt-BR"; "und" for what is no such tag."""
    tag = language.replace("_", "-")
    return tag if re.fullmatch("[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*", tag) else "und"


def _content(entry: Entry) -> bytes:
    try:
        return entry.read()
    except KomawariError as error:  # the pages do not depend on it
        notify(str(error))
        return b""


def from_comic_info(entry: Entry) -> Metadata:
    from comicpage.io.xml import local_name, parse_sloppy_xml, text_in

    values = {local_name(e).lower(): text_in(e) for e in parse_sloppy_xml(_content(entry)).iter("{*}*")}
    series = " ".join(filter(None, map(values.get, ("series", "number"))))
    people = (name.strip() for role in ("writer", "penciller") for name in values.get(role, "").split(","))
    manga = values.get("manga", "").lower()
    authors = tuple(dict.fromkeys(filter(None, people)))
    metadata = Metadata(values.get("title") or series, authors, values.get("languageiso", ""), manga=manga == "yes")
    return metadata.reading({RIGHT_TO_LEFT.lower(): "rtl", "no": "ltr"}.get(manga, ""), "its ComicInfo.xml")


def from_acbf_file(entry: Entry) -> Metadata:
    from comicpage.io.xml import first_text, named, parse_sloppy_xml

    info = next(named(parse_sloppy_xml(_content(entry)), "meta-data", "book-info"), None)
    if info is None:
        return Metadata()
    names = (
        " ".join(filter(None, (first_text(author, f"{part}-name") for part in ("first", "middle", "last"))))
        or first_text(author, "nickname")
        for author in named(info, "author")
    )
    # The layer that is not shown is the language of the art itself.
    layers = sorted(named(info, "languages", "text-layer"), key=lambda layer: layer.get("show", "").lower() != "false")
    language = next((code for layer in layers if (code := layer.get("lang", "und")) != "und"), "")
    metadata = Metadata(first_text(info, "book-title"), tuple(n for n in names if n and n != "Unknown"), language)
    signed = entry.record.comment.removeprefix(SIGNATURE).decode("latin-1") if entry.record else ""
    return metadata.reading(first_text(info, "reading-direction").lower() or signed, "its ACBF file")
