"""What a worker of `library` does with one book."""

import os
from argparse import Namespace
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from comicnet.runtime import limit_threads
from comicpage.books.direction import main_direction
from comicpage.books.loader import open_books
from comicpage.books.shelves import Shelved
from comicpage.datasets.corrections import Corrections, default_folder, holds_corrections
from comicpage.errors import KomawariError, first_line, require
from comicpage.formats.writing import Destination
from comicpage.page import DOUBTFUL_BELOW, Page
from comicpage.runtime.memory import return_freed_memory
from comicpage.runtime.progress import Report
from komawari.cli.detect import checked_outputs
from komawari.library.records import Outcome, Record, Records, content_of, stamp_of
from komawari.pipeline.book_pages import BookPages
from komawari.pipeline.page_finder import FindOptions, PageFinder

NAMED_PAGES = 5  # of a book's doubtful ones


@dataclass(frozen=True)
class Task:
    """A book, with its path in the library, and its result's in OUT less the suffix."""

    book: Shelved
    name: str
    stem: str


@dataclass
class BookWorker:
    """Is sent to each worker once, and keeps its model from book to book.

    Attributes:
        options: Those of `library`, with absolute paths.
        destination: Stands for every book's, but for its path.
        attempt: Names this pass over the books.
    """

    options: Namespace
    wanted: FindOptions
    destination: Destination
    suffix: str
    records: Records
    attempt: str = ""

    def __call__(self, task: Task) -> tuple[Outcome, bool] | None:
        """What became of the book, and whether it was done now. None if a worker died while this pass was at it."""
        result = task.stem + self.suffix
        old = self.records.read(result)
        if old and old.attempt == self.attempt:  # the engine asks again for all that was under way
            return (old.outcome, True) if old.outcome else None
        stamp, content = stamp_of(task.book)[0], content_of(task.book)
        if old and old.outcome and old.content == content and self.records.still_holds(old, task.name):
            self.records.write(result, replace(old, stamp=stamp))
            return old.outcome, False
        finder = self._finder  # a model that cannot be loaded is no fault of the book, and ends the run
        self.records.write(result, Record(self.attempt))
        try:
            outcome, outputs = self._detect(task, finder, result)
        except Exception as error:  # whatever a book does to a decoder, the others go on
            known = isinstance(error, KomawariError)
            message = str(error) if known else f"{task.book.path}: {type(error).__name__}: {first_line(error)}"
            outcome, outputs = Outcome(task.name, errors=[message]), None
        self.records.write(result, Record(self.attempt, self.records.settings, stamp, content, outputs, outcome))
        return_freed_memory()
        return outcome, True

    @cached_property
    def _finder(self) -> PageFinder:
        """On one thread, so that workers do not compete."""
        limit_threads(1)
        finder = self.wanted.load()
        limit_threads(1)  # again for torch, if the model brought it in
        return finder

    def _detect(self, task: Task, finder: PageFinder, result: str) -> tuple[Outcome, list[str] | None]:
        """The outcome, and the outputs; None for those if the book is to be tried again."""
        shelved, out, library = task.book, self.records.out, self.options.books
        overlay, crops = (folder and folder / task.stem for folder in (self.options.overlay, self.options.crops))
        options = Namespace(**vars(self.options) | {"overlay": overlay, "crops": crops, "inputs": []})
        destination = replace(self.destination, path=out / result)
        outputs: list[Path] = list(filter(None, (destination.path, overlay, crops)))
        for path in outputs:
            check_outside(path, library, out)
        unread: list[KomawariError] = []
        unwritten: list[KomawariError] = []
        with open_books([shelved.path], options.direction, files=lambda _: shelved.files()) as book:
            labels = default_folder(shelved.path)
            corrections = Corrections(labels, book) if holds_corrections(labels) else None
            image_outputs = checked_outputs(book, options, destination, [])
            found = BookPages(book, lambda: finder, Report(unread.append), corrections, options.strip)
            if pages := image_outputs.write_all(found, book, destination, Report(unwritten.append)):
                unread += destination.write(pages, book)
        errors = list(dict.fromkeys(map(str, unread + unwritten)))
        if not pages:
            return Outcome(task.name, errors=errors), None
        written = [os.path.relpath(path, out) for path in outputs if path.exists()]
        return _outcome(task.name, result, pages, errors), None if unwritten else written


def check_outside(path: Path, library: Path, out: Path) -> None:
    """Refuse to write into the library, but for an OUT that lies in it."""
    target, library, out = path.resolve(), library.resolve(), out.resolve()
    inside = target.is_relative_to(library) and not (out.is_relative_to(library) and target.is_relative_to(out))
    require(not inside, f"{path}: lies among the books of {library}, which are never changed; choose another place")


def _outcome(name: str, result: str, pages: list[Page], errors: list[str]) -> Outcome:
    doubtful = [page for page in pages if page.confidence is not None and page.confidence < DOUBTFUL_BELOW]
    worst = [page.name for page in sorted(doubtful, key=lambda page: page.confidence or 0)[:NAMED_PAGES]]
    strip = any(page.strip_top is not None for page in pages)
    return Outcome(name, result, len(pages), main_direction(pages), strip, len(doubtful), worst, errors)
