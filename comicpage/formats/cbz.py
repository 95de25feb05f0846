"""A CBZ that holds its frames as ACBF."""

import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import BinaryIO

from comicpage.books.book import Book, PageImage, Volume
from comicpage.books.direction import main_direction
from comicpage.books.kinds import container_of
from comicpage.books.loader import open_books
from comicpage.books.metadata import SIGNATURE
from comicpage.errors import KomawariError, require
from comicpage.formats.acbf import from_acbf
from comicpage.formats.acbf_edit import CopiedPage, check_editable, edited_acbf, new_acbf
from comicpage.formats.comic_info import new_comic_info, with_direction
from comicpage.formats.labels import LabelFile, Labels
from comicpage.page import Page

COMIC_INFO, ACBF = "ComicInfo.xml", "frames.acbf"


def read(file: LabelFile) -> Iterator[Labels]:
    if container_of(file.path):
        archive = file.stack.enter_context(open_books([file.path]))
        entries = [volume.acbf for volume in archive.volumes if volume.acbf]
        require(bool(entries), f"{file.path}: holds no ACBF file with frames; `komawari detect` finds them")
        yield from_acbf(file.path, entries, file.book or archive)


def check(book: Book) -> None:
    """The book's own ACBF files must be fit to take our frames, since nothing else in them may be lost."""
    for entry in filter(None, (volume.acbf for volume in _copied_volumes(book))):
        check_editable(entry.read(), entry.where)


def _copied_volumes(book: Book) -> list[Volume]:
    return book.volumes if book.is_archive else [book.main_volume]


def write(file: BinaryIO, pages: list[Page], book: Book) -> list[KomawariError]:
    """Copy every image, also one with no labels or one that could not be decoded.

    A copy of an archive keeps its names and its other files. Any other book gets flat, numbered names.
    """
    volumes = _copied_volumes(book)
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.comment, archive = book.comment, _Archive(zipped)
        copied = _copy_images(archive, pages, book)
        if book.is_archive:
            edited = {entry.name for volume in volumes for entry in (volume.comic_info, volume.acbf) if entry}
            for entry in (entry for entry in book.others if entry.name not in edited):
                archive.add(entry.name, entry.read, entry.record)
        _add_comic_infos(archive, book, volumes, copied)
        _add_acbf_files(archive, book, volumes, copied)
    return archive.omissions


class _Archive:
    def __init__(self, zipped: zipfile.ZipFile) -> None:
        self._zipped = zipped
        self.omissions: list[KomawariError] = []

    def add(
        self, name: str, read: Callable[[], bytes], old: zipfile.ZipInfo | None = None, stored: bool = False
    ) -> bool:
        """Add a file with its old date and comment. One that cannot be read is noted, and gives False."""
        try:
            content = read()
        except KomawariError as error:
            self.omissions.append(error)
            return False
        self.write(name, content, old, stored)
        return True

    def write(
        self, name: str, content: bytes, old: zipfile.ZipInfo | None = None, stored: bool = False, comment: bytes = b""
    ) -> None:
        record = zipfile.ZipInfo(name, old.date_time if old else time.localtime()[:6])
        record.comment = comment or (old.comment if old else b"")
        record.external_attr = 0o40755 << 16 | 0x10 if record.is_dir() else 0o644 << 16
        self._zipped.writestr(record, content, zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED)


def _copy_images(archive: _Archive, pages: list[Page], book: Book) -> dict[PageImage, CopiedPage]:
    digits = max(4, len(str(len(book.images))))
    copied = {}
    for number, (image, page) in enumerate(book.with_labels(pages).items(), 1):
        name = image.name if book.is_archive else f"{number:0{digits}d}{PurePosixPath(image.name).suffix.lower()}"
        if archive.add(name, image.content, image.record, stored=True):
            copied[image] = CopiedPage(name, page)
    if not copied:
        raise archive.omissions[0]
    return copied


def _direction(images: list[PageImage], copied: dict[PageImage, CopiedPage]) -> str:
    """Of the labelled ones among the images, or else of the whole book."""
    own = [page for image in images if image in copied and (page := copied[image].page)]
    return main_direction(own or [each.page for each in copied.values() if each.page])


def _add_comic_infos(archive: _Archive, book: Book, volumes: list[Volume], copied: dict[PageImage, CopiedPage]) -> None:
    for volume in volumes:
        if entry := volume.comic_info:
            try:
                content = with_direction(entry.read(), _direction(volume.images, copied))
            except KomawariError as error:
                archive.omissions.append(error)
            else:
                archive.write(entry.name if book.is_archive else COMIC_INFO, content, entry.record)
    direction = _direction(book.images, copied)
    if not volumes[0].comic_info and (direction == "rtl" or not book.is_archive):
        archive.write(COMIC_INFO, new_comic_info(book.metadata, len(copied), direction))


def _add_acbf_files(archive: _Archive, book: Book, volumes: list[Volume], copied: dict[PageImage, CopiedPage]) -> None:
    """The outermost lists every page, and comes last. Its comment holds the direction, for which ACBF has no field."""
    for volume in reversed(volumes):
        outermost = volume is volumes[0]
        comment = SIGNATURE + _direction(volume.images, copied).encode()
        if entry := volume.acbf:
            content = edited_acbf(entry.read(), entry.name, entry.where, book, copied, complete=outermost)
            name = entry.name if book.is_archive else PurePosixPath(entry.name).stem + ".acbf"
            archive.write(name, content, comment=comment)
        elif outermost:
            archive.write(ACBF, new_acbf(book.metadata, copied), comment=comment)
