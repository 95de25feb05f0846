"""Tells which of a book's files are pages, which hold pages, and which are neither."""

import re
from enum import Enum
from pathlib import Path, PurePosixPath

from comicpage.books.entries import Entry
from comicpage.errors import KomawariError
from comicpage.io.images import SUFFIXES
from comicpage.io.names import is_stray

OVERLAY_ENDING, CORRECTIONS_ENDING = ".frames.jpg", ".labels"
EPUB_CONTAINER = "META-INF/container.xml"
ARCHIVES = {".cbz", ".zip", ".cbr", ".rar", ".cb7", ".7z", ".cbt", ".tar", ".tgz", ".epub"}
# These have no decoder here. They count as pages all the same, so that each is named when it fails.
UNDECODED_BOOKS = {".djvu", ".djv", ".xps", ".mobi", ".azw", ".azw3", ".kfx", ".cba", ".ace", ".lzh"}
UNDECODED = UNDECODED_BOOKS | {
    ".heic", ".heif", ".psd", ".psb", ".xcf", ".jxr", ".wdp", ".hdp", ".tga", ".pcx", ".qoi", ".bpg", ".flif", ".svg",
    ".jb2",
}  # fmt: skip
ZIP_START, OTHER_ARCHIVE_STARTS = b"PK", (b"Rar!", b"7z\xbc")
COMIC_INFO = "comicinfo.xml"
TEXTS = {".txt", ".nfo", ".xml", ".acbf", ".json", ".html", ".xhtml", ".css"}
BACKUPS = (".bak", ".orig", "~")
IMAGE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(avif|heic|heix|mif1)|\0\0\0\x0c(JXL|jP) ",
    re.S,
)


class Kind(Enum):
    PAGE = "page"
    ARCHIVE = "archive"
    PDF = "pdf"
    OTHER = "other"


def container_of(path: Path) -> Kind | None:
    """Whether a file is an archive or a PDF. Its content decides, since many a .cbr is a ZIP."""
    return _container(Entry.on_disk(path, path.name).start(), PurePosixPath(path.name))


def _container(start: bytes, name: PurePosixPath) -> Kind | None:
    if start.startswith((ZIP_START, *OTHER_ARCHIVE_STARTS)):
        return Kind.ARCHIVE
    if start.startswith(b"%PDF") or name.suffix.lower() == ".pdf":
        return Kind.PDF
    return Kind.ARCHIVE if name.suffix.lower() in ARCHIVES or name.stem.lower().endswith(".tar") else None


def is_ignored(name: str) -> bool:
    """Whether a file is one that a system left, a backup, or our own overlay or copy of a corrected page."""
    path = PurePosixPath(name)
    ours = name.endswith(OVERLAY_ENDING) or any(part.endswith(CORRECTIONS_ENDING) for part in path.parent.parts)
    return ours or name.lower().endswith(("/", *BACKUPS)) or any(map(is_stray, path.parts))


def is_description(name: str) -> bool:
    """Whether a file's own name is that of a ComicInfo.xml or an ACBF file."""
    return name.lower() == COMIC_INFO or name.lower().endswith(".acbf")


def kind_of(entry: Entry) -> Kind:
    """Of a file in a folder or an archive. One with no telling suffix is told by its first bytes."""
    name = PurePosixPath(entry.name)
    if is_ignored(entry.name) or name.suffix.lower() in TEXTS:
        return Kind.OTHER
    if name.suffix.lower() in SUFFIXES | UNDECODED:
        return Kind.PAGE
    try:
        start = entry.start()
    except KomawariError:  # without a suffix, it may have been a folder of pages
        return _container(b"", name) or (Kind.OTHER if re.fullmatch(r"\.[A-Za-z]{2,4}", name.suffix) else Kind.PAGE)
    if IMAGE_START.match(start):
        return Kind.PAGE
    # A word processor's or a painting program's file is a ZIP too.
    return _container(start if not name.suffix or _container(b"", name) else b"", name) or Kind.OTHER
