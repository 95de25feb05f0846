"""What every reader is given, and what it returns."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from comicpage.books.book import Book
from comicpage.errors import KomawariError
from comicpage.formats.classes import Classes
from comicpage.formats.registry import LABELS
from comicpage.io.files import read_json
from comicpage.page import Bounds, Page


@dataclass
class Labels:
    """The labelled pages of one book.

    Attributes:
        source: The file of labels.
        home: The path that names the book.
        images: The folder that the pages' names start from, if their images are at hand.
        book: The images, where the reader had to open them itself.
        omissions: What the file holds and `pages` lacks, and why.
        splits: "train", "val" or "test", by page name, where the file says.
        packed: Where the images lie inside the file of labels, a function for each page name that reads its image. It
            can be pickled, and keeps no file open.
        classes, ids: The class names by their numbers, and the images' ids by page name, where the file has such.
        speakers: By page name and a text's bounds, a point on its speaker, or None for one outside the frame.
    """

    source: Path
    home: Path
    images: Path
    pages: list[Page]
    book: Book | None = None
    omissions: list[KomawariError] = field(default_factory=list)
    splits: dict[str, str] = field(default_factory=dict)
    packed: dict[str, Callable[[], bytes]] = field(default_factory=dict)
    classes: dict[int, str] = field(default_factory=dict)
    ids: dict[str, Any] = field(default_factory=dict)
    speakers: dict[str, dict[Bounds, tuple[float, float] | None]] = field(default_factory=dict)


@dataclass
class LabelFile:
    """A file for the readers to try, with the user's options. It is parsed once, however many readers look at it.

    Attributes:
        book: The pages' images, if the user named them.
        images: Their folder, if they lie in one.
        volumes: Which of Manga109's volumes to read: "all", "train" or "test".
        classes: The user's map from the file's class names to our categories.
        direction: Of the pages for which the file states none.
        group: When a folder is searched, all of its files that match the format's marker.
        stack: Keeps open any archive that the labels lie in.
    """

    path: Path
    book: Book | None = None
    images: Path | None = None
    volumes: str = "all"
    classes: Classes | None = None
    direction: str = "ltr"
    group: list[Path] = field(default_factory=list)
    stack: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def json(self) -> Any:
        return read_json(self.path)

    @cached_property
    def xml(self) -> Any:
        from comicpage.io.xml import parse_xml

        return parse_xml(self.path.read_bytes(), self.path)

    def lists(self, key: str) -> bool:
        """Whether the file is a JSON list of records that have this key."""
        records = self.json
        return isinstance(records, list) and bool(records) and isinstance(records[0], dict) and key in records[0]

    def labels(self, pages: list[Page], images: Path | None = None) -> Labels:
        """The result for a JSON file. Its images lie in `images/` beside it, or else in its own folder."""
        home = self.path.parent if self.group or self.path.name.lower() == LABELS else self.path.with_suffix("")
        return Labels(self.path, home, images or subfolder(self.path.parent, "images"), pages)


def subfolder(folder: Path, name: str) -> Path:
    """The subfolder of a lower-case name, in any letter case; or else the folder itself."""
    return next((entry for entry in folder.iterdir() if entry.name.lower() == name and entry.is_dir()), folder)


def sibling_folder(folder: Path, name: str) -> Path:
    """As `subfolder`, one level up."""
    return subfolder(folder.absolute().parent, name)
