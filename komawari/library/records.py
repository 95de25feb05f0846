"""What `library` remembers of each book, so that a rerun does only what is new or has changed."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from comicpage.books.shelves import Shelved
from comicpage.datasets.corrections import SETTINGS, default_folder
from comicpage.errors import KomawariError
from comicpage.formats.registry import LABELS
from comicpage.io.files import json_bytes, read_json, write_json

RECORDS, FORMAT_VERSION = ".komawari-library", 1  # a folder in OUT


@dataclass
class Outcome:
    """What became of a book, as the summary lists it.

    Attributes:
        book: Its path in the library.
        result: Its result's path in OUT; None if it failed.
        doubtful: How many of its pages are. `doubtful_pages` names the worst of them.
        errors: Why it failed, or what was left out of it.
    """

    book: str
    result: str | None = None
    pages: int = 0
    direction: str | None = None
    strip: bool = False
    doubtful: int = 0
    doubtful_pages: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@dataclass
class Record:
    """Without an outcome, the work on a book has begun and not ended.

    Attributes:
        attempt: Names the pass of the run that wrote it.
        settings: A hash of the options and the models.
        stamp: A hash of the sizes and times of the book's files and corrections.
        content: A hash of their bytes, which is looked at only if the stamp has changed.
        outputs: What was written, as paths from OUT. None if the book is to be tried again.
    """

    attempt: str
    settings: str = ""
    stamp: str = ""
    content: str = ""
    outputs: list[str] | None = None
    outcome: Outcome | None = None


@dataclass(frozen=True)
class Records:
    """A file for each result, so that workers on several machines need no lock."""

    out: Path
    settings: str

    def read(self, result: str) -> Record | None:
        """None also for one that is damaged, since the book can be done again."""
        with suppress(KomawariError, LookupError, TypeError, AttributeError):
            values = read_json(self._path(result))
            if values.pop("format_version") == FORMAT_VERSION:
                return Record(**values | {"outcome": values["outcome"] and Outcome(**values["outcome"])})
        return None

    def write(self, result: str, record: Record) -> None:
        write_json(self._path(result), {"format_version": FORMAT_VERSION, **asdict(record)})

    def still_holds(self, record: Record, book: str) -> bool:
        """Whether a record is of this book, under today's settings, and all that it wrote is still there."""
        return (
            record.settings == self.settings
            and bool(record.outcome and record.outcome.book == book)
            and record.outputs is not None
            and all((self.out / output).exists() for output in record.outputs)
        )

    def _path(self, result: str) -> Path:
        return self.out / RECORDS / hashlib.sha256(os.fsencode(result)).hexdigest()[:32]


def input_files(book: Shelved) -> list[Path]:
    labels = default_folder(book.path)
    return [*book.files(), labels / LABELS, labels / SETTINGS]


def stamp_of(book: Shelved) -> tuple[str, int]:
    """The stamp, and the book's size in bytes. A tagger may set a file's time back, but not the time of that change."""

    def stamp(file: Path) -> list[int]:
        status = file.stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    stamps = _of_files(book, stamp)
    return hash_of(stamps), sum(values[0] for _, values in stamps if values)


def content_of(book: Shelved) -> str:
    return hash_of(_of_files(book, digest_of))


def digest_of(file: Path) -> str | None:
    if not file.is_file():  # a pipe would never end
        return None
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def hash_of(values: object) -> str:
    return hashlib.sha256(json_bytes(values)).hexdigest()[:32]


def _of_files(book: Shelved, describe: Callable[[Path], object]) -> list:
    """Each file by its path from the book, so that a library may move."""

    def described(file: Path) -> object:
        with suppress(OSError):
            return describe(file)
        return None

    return [(os.path.relpath(file, book.path), described(file)) for file in input_files(book)]
