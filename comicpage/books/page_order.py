"""The order of a book's pages, from the names of their files and folders."""

import re
from enum import IntEnum
from pathlib import PurePath
from unicodedata import normalize

COVER = normalize("NFKD", r"cover|couverture|portada|copertina|capa|обложка|表紙|封面|표지")
# Only where no other word follows: "Cover Story" is a chapter.
FRONT = rf"(?:(?:front\W*)?(?:{COVER})(?:\W*(?:front|page|art|[a-d]))?|front|fc)(?=[\W\d]*$)"
BACK = rf"(?:(?:back|rear|裏)\W*(?:{COVER})|(?:{COVER})\W*(?:back|rear)|封底)(?=[\W\d]*$)"
# Spaces, dots and dashes only part the others.
TOKEN = re.compile(
    rf"(?P<BACK>{BACK}|~)|(?P<FRONT>{FRONT})|(?P<MARK>^[ -]|[!#$%&+@])|(?P<NUMBER>\d{{1,99}}(?:[.,]\d{{1,99}})*)"
    r"|(?P<WORD>[^\s\d.\-!#$%&+@~]+)"
)
# A title and "cover", with no number to place it. "zz cover" and "variant cover" are meant to come last.
TITLED_COVER = re.compile(rf"(?!~|[xz]+\b|.*\b(?:back|rear|inside|inner|variant|alt)\b)\D*\b(?=(?:{COVER})[\W\d]*$)")


class Rank(IntEnum):
    FRONT, MARK, NUMBER, WORD, BACK = range(5)


def page_key(path: PurePath) -> list[tuple[list, str]]:
    """Sorts folder by folder, whatever the letter case: covers first, 2 before 10, and 23.5 after all of 23."""
    return [(_tokens(part), part) for part in (*path.parent.parts, path.stem)] + [([], path.name)]


def _tokens(name: str) -> list[tuple[Rank, str | list[int]]]:
    name = normalize("NFKD", name).casefold().replace("_", " ")
    if title := TITLED_COVER.match(name):
        name = name[title.end() :]
    found = ((Rank[token.lastgroup or ""], token[0]) for token in TOKEN.finditer(name))
    return [(rank, [*map(int, re.split("[.,]", text))] if rank is Rank.NUMBER else text) for rank, text in found]


def names_a_cover(stem: str) -> bool:
    """Whether a file's name, less its suffix, ends in a word for a front or a back cover."""
    name = normalize("NFKD", stem).casefold().replace("_", " ")
    return bool(re.search(rf"(?<![^\W\d])(?:{FRONT}|{BACK})", name))
