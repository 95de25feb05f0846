"""Finds the books of a library: the archives, PDFs and folders of images under one folder."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from comicpage.books.kinds import CORRECTIONS_ENDING, UNDECODED_BOOKS, Kind, is_description, kind_of
from comicpage.books.loader import entry_at
from comicpage.datasets.corrections import default_folder, holds_corrections
from comicpage.io.folders import walk_folders
from comicpage.io.names import natural_key

ARTWORK = {"cover", "folder", "poster", "default", "thumb", "thumbnail", "fanart", "banner", "series"}


@dataclass(frozen=True)
class LibraryBook:
    """A book in a library.

    Attributes:
        path: Its file or its folder.
        chapters: The subfolders that belong to it, at any depth. Other subfolders, and archives in it, are other books.
    """

    path: Path
    chapters: tuple[str, ...] = ()

    def files(self) -> list[Path]:
        """Those that it is read from, in order."""
        if not os.path.isdir(self.path):  # noqa: PTH112 - Path.is_dir raises where a folder is closed to us
            return [self.path]
        files = [file for folder in ("", *self.chapters) for file in next(walk_folders(self.path / folder))[2]]
        return sorted((file for file in files if is_description(file.name) or _is_page(file)), key=natural_key)


def find_books(
    root: Path, is_skipped: Callable[[Path], bool], pass_over: Callable[[list[Path]], object]
) -> Iterator[LibraryBook]:
    """The books at any depth, folder by folder.

    Args:
        is_skipped: Says which subfolders to leave out.
        pass_over: Is given the pictures that are in no book.
    """
    for folder, subfolders, files in _walk(root, is_skipped):
        books = [file for file in files if _is_book(file)]
        if subfolders and not books and (chapters := _chapters(folder, files, is_skipped)):
            subfolders.clear()
            yield LibraryBook(folder, chapters)
            continue
        pages = [file for file in files if _is_page(file)]
        # Servers and shelves keep pictures of their books beside them.
        artwork = ARTWORK | {name.casefold() for name in subfolders} | {book.stem.casefold() for book in books}
        if any(not (books or subfolders) or page.stem.casefold() not in artwork for page in pages):
            yield LibraryBook(folder)
        else:
            pass_over(pages)
        yield from map(LibraryBook, books)


def _walk(root: Path, is_skipped: Callable[[Path], bool]) -> Iterator[tuple[Path, list[str], list[Path]]]:
    for folder, subfolders, files in walk_folders(root):
        subfolders[:] = [
            name for name in subfolders if not (name.endswith(CORRECTIONS_ENDING) or is_skipped(folder / name))
        ]
        yield folder, subfolders, files


def _is_book(file: Path) -> bool:
    """Also one that is sure to fail, so that it is named: of a kind with no decoder, or a folder that is closed."""
    if file.suffix.lower() in UNDECODED_BOOKS or os.path.isdir(file):  # noqa: PTH112
        return True
    return kind_of(entry_at(file, file.name)) in (Kind.ARCHIVE, Kind.PDF)


def _is_page(file: Path) -> bool:
    return kind_of(entry_at(file, file.name)) is Kind.PAGE and not _is_book(file)


def _chapters(folder: Path, files: list[Path], is_skipped: Callable[[Path], bool]) -> tuple[str, ...]:
    """The subfolders of one that was described or corrected as one book, unless any holds a book of its own."""

    def is_whole(folder: Path, files: list[Path]) -> bool:
        return any(is_description(file.name) for file in files) or holds_corrections(default_folder(folder))

    if not is_whole(folder, files):
        return ()
    chapters = []
    for inner, _, found in islice(_walk(folder, is_skipped), 1, None):
        if any(map(_is_book, found)) or (inner != folder and is_whole(inner, found)):
            return ()
        chapters += [inner.relative_to(folder).as_posix()] * (inner != folder)
    return tuple(chapters)
