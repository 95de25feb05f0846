"""What `library` remembers of each book, so that a rerun does only what is new or has changed."""

import hashlib
import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from comicpage.datasets.corrections import SETTINGS, default_folder
from comicpage.errors import KomawariError
from comicpage.formats.registry import LABELS
from comicpage.io.files import digest_of, is_cut_short, json_bytes, path_from, read_json, write_json
from comicpage.io.folders import visible_files
from komawari.library.shelves import LibraryBook

RECORDS, FORMAT_VERSION = ".komawari-library", 2  # a folder in OUT
CLOCK_SLACK = 2  # seconds by which a copy of OUT may have set a result's time after its record's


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
        settings: A hash of the options, the version and the weights.
        stamp: A hash of the sizes and times of the book's files and corrections.
        content: A hash of their bytes, which is looked at only if the stamp has changed.
        outputs: The size of each file that was written, by its path from OUT. None if the book is to be tried again.
        library: The path from OUT of the library whose book the result is. It stays with `content` while a book fails.
    """

    attempt: str
    settings: str = ""
    stamp: str = ""
    content: str = ""
    outputs: dict[str, int] | None = None
    outcome: Outcome | None = None
    library: str | None = None


@dataclass(frozen=True)
class Records:
    """A file for each result, so that workers on several machines need no lock."""

    out: Path
    settings: str

    def read(self, result: str) -> Record | None:
        """None also for one that is damaged, since the book can be done again."""
        with suppress(KomawariError, LookupError, TypeError, AttributeError):
            values = read_json(self._path(result))
            if (version := values.pop("format_version")) == 1:  # it has no sizes, and its settings are never today's
                values["outputs"] = None
            if version <= FORMAT_VERSION:
                return Record(**values | {"outcome": values["outcome"] and Outcome(**values["outcome"])})
        return None

    def is_untouched_since_version_1(self, result: str, summary: Path) -> bool:
        """Such a result has no receipt. An edit would have made it younger than its record, or than the summary."""
        with suppress(OSError, KomawariError, LookupError, TypeError):
            record, path = self._path(result), self.out / result
            values, latest = read_json(record), min(record.stat().st_mtime + CLOCK_SLACK, _time_of(summary))
            return values["format_version"] == 1 and bool(values["outputs"]) and path.stat().st_mtime <= latest
        return False

    def write(self, result: str, record: Record) -> None:
        write_json(self._path(result), {"format_version": FORMAT_VERSION, **asdict(record)})

    def still_holds(self, record: Record, book: str) -> bool:
        """Whether a record is of this book, under today's settings, and nothing that it wrote is lost."""
        return (
            record.settings == self.settings
            and bool(record.outcome and record.outcome.book == book)
            and record.outputs is not None
            and not any(map(_is_lost, self.changed(record)))
        )

    def changed(self, record: Record) -> list[Path]:
        """The outputs that are gone, or of another size."""
        outputs = {self.out / name: size for name, size in (record.outputs or {}).items()}
        return [path for path, size in outputs.items() if not path.is_file() or path.stat().st_size != size]

    def sizes(self, outputs: list[Path]) -> dict[str, int]:
        """For a record. A data set's files of YOLO labels are left out, since a user may delete or empty those."""
        inner = [file for path in outputs if path.is_dir() for file in visible_files(path) if file.suffix != ".txt"]
        return {path_from(self.out, file): file.stat().st_size for file in (*outputs, *inner) if file.is_file()}

    def _path(self, result: str) -> Path:
        return self.out / RECORDS / hashlib.sha256(os.fsencode(result)).hexdigest()[:32]


def _is_lost(output: Path) -> bool:
    return not output.is_file() or is_cut_short(output)


def _time_of(summary: Path) -> float:
    """A first run that was killed has left none."""
    return summary.stat().st_mtime if summary.exists() else math.inf


def input_files(book: LibraryBook) -> list[Path]:
    labels = default_folder(book.path)
    return [*book.files(), labels / LABELS, labels / SETTINGS]


def stamp_of(book: LibraryBook) -> tuple[str, int]:
    """The stamp, and the book's size in bytes. A tagger may set a file's time back, but not the time of that change."""

    def stamp(file: Path) -> list[int]:
        status = file.stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    stamps = _of_files(book, stamp)
    return hash_of(stamps), sum(values[0] for _, values in stamps if values)


def content_of(book: LibraryBook) -> str:
    return hash_of(_of_files(book, digest_of))


def hash_of(values: object) -> str:
    return hashlib.sha256(json_bytes(values)).hexdigest()[:32]


def _of_files(book: LibraryBook, describe: Callable[[Path], object]) -> list:
    """Each file by its path from the book, so that a library may move."""

    def described(file: Path) -> object:
        with suppress(OSError):
            return describe(file)
        return None

    return [(path_from(book.path, file), described(file)) for file in input_files(book)]
