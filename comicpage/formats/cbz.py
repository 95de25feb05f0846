"""A CBZ that holds its frames as ACBF."""

import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO

from comicpage.books.book import Book
from comicpage.books.loader import container_of, open_books
from comicpage.errors import KomawariError
from comicpage.formats.acbf import from_acbf, to_acbf
from comicpage.formats.comic_info import to_comic_info
from comicpage.formats.labels import LabelFile, Labels
from comicpage.io.xml import parse_xml
from comicpage.page import Page


def read(file: LabelFile) -> Iterator[Labels]:
    path = file.path
    if container_of(path):
        archive = file.stack.enter_context(open_books([path]))
        if not archive.acbf:
            raise KomawariError(f"{path}: holds no ACBF file with frames; `komawari detect` finds them")
        (where, content), book = archive.acbf, file.book or archive
        pages, omissions = from_acbf(parse_xml(content(), where), where, book)
        yield Labels(path, path.with_suffix(""), path.parent, pages, book, omissions)


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    """Every image of the book is copied, also one with no labels or one that could not be decoded."""
    labels = {book.image(page.name).name: page for page in pages}
    digits = max(4, len(str(len(book.images))))
    copied: dict[str, Page | None] = {}
    with zipfile.ZipFile(file, "w") as archive:
        for number, image in enumerate(book.images, 1):
            name = f"{number:0{digits}d}{PurePosixPath(image.name).suffix.lower()}"
            try:
                archive.writestr(name, image.content())
            except KomawariError:
                if image.name in labels:
                    raise
                continue  # it was named when its frames were sought
            copied[name] = labels.get(image.name)
        info = book.comic_info or to_comic_info(book.title, len(copied), pages[0].direction)
        archive.writestr("ComicInfo.xml", info, zipfile.ZIP_DEFLATED)
        archive.writestr("frames.acbf", to_acbf(book.title, copied), zipfile.ZIP_DEFLATED)
