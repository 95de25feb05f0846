"""Finds labels in files and folders, by trying the readers in the table of formats."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from comicpage.assignment import order_boxes
from comicpage.errors import KomawariError
from comicpage.formats.classes import Classes
from comicpage.formats.generated import lost_shards
from comicpage.formats.labels import LabelFile, Labels
from comicpage.formats.registry import FORMATS, LABELS, Format, function_named
from comicpage.io.folders import walk_folders
from comicpage.order import reading_order
from comicpage.page import Page

__all__ = ["LABELS", "VOLUMES", "Labels", "find_labels", "in_reading_order", "read_label_file", "read_labels"]

VOLUMES = ("all", "train", "test")


def in_reading_order(page: Page) -> Page:
    """A page whose labels have no order gets the one that its polygons give."""
    if page.ordered:
        return page
    page = replace(page, frames=reading_order(page.frames, page.width, page.height, page.direction), ordered=True)
    return replace(page, boxes=order_boxes(page))


def read_label_file(path: Path, classes: Classes | None = None) -> Labels:
    """Read one file of labels, in any format that has a reader. `classes` is what `parse_classes` returns.

    Example:
        >>> read_label_file(Path("frames.json")).pages[0].frames
    """
    return next(read_labels(LabelFile(path, classes=classes)))


def find_labels(root: Path, volumes: str = "all", classes: Classes | None = None) -> Iterator[Labels]:
    """The labelled books at any depth below a folder. `volumes` chooses among those of Manga109."""
    return read_labels(LabelFile(root, volumes=volumes, classes=classes))


def read_labels(file: LabelFile) -> Iterator[Labels]:
    """The labelled books in a file, or at any depth below a folder, read one at a time."""
    if file.path.is_dir():
        yield from _search(file)
        return
    readable = [row for row in FORMATS if row.reader]
    fitting = [row for row in readable if file.path.suffix.lower() in row.suffixes]
    unnamed = [row for suffix in (".cbz", ".json") for row in readable if suffix in row.suffixes]  # told by content
    if file.path.suffix.lower() == ".tar":  # a comic book may be one too
        fitting += [row for row in readable if ".cbz" in row.suffixes]
    if not (yield from _first_reading(file, fitting or unnamed)):
        raise _unknown(file, fitting or unnamed)


def _first_reading(file: LabelFile, formats: list[Format]) -> Generator[Labels, None, bool]:
    """Yield the books of the first reader that knows the file, and return whether one did."""
    for row in formats:
        books = function_named(row.reader)(file)
        if first := next(books, None):
            yield first
            yield from books
            return True
    return False


def _unknown(file: LabelFile, formats: list[Format]) -> KomawariError:
    return KomawariError(f"{file.path}: holds no pages as {' or '.join(row.title for row in formats)}")


def _search(root: LabelFile) -> Iterator[Labels]:
    """What a generated set has lost is among the omissions of the next book, or else of the last."""
    lost: list[KomawariError] = []
    labels = None
    for folder, subfolders, files in walk_folders(root.path):
        lost += lost_shards(folder)
        for labels in _sets_in(root, files, subfolders):
            labels.omissions += lost
            lost.clear()
            yield labels
    if lost and not labels:
        raise lost[0]
    if labels:
        labels.omissions += lost


def _sets_in(root: LabelFile, files: list[Path], subfolders: list[str]) -> Iterator[Labels]:
    """The books that one folder's files describe. `subfolders` is cleared if they belong to those books."""
    for marker in dict.fromkeys(marker for row in FORMATS for marker in row.markers):
        if group := [path for path in files if fnmatch(path.name.lower(), marker)]:
            file, formats = replace(root, path=group[0], group=group), [r for r in FORMATS if marker in r.markers]
            if (yield from _first_reading(file, formats)):
                if "*" not in marker:
                    subfolders.clear()
                return
            if marker == LABELS:
                raise _unknown(file, formats)
