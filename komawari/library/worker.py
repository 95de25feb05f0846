"""What a worker of `library` does with one book."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from comicnet.runtime import limit_threads
from comicpage.books.direction import main_direction
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections, default_folder, holds_corrections
from comicpage.errors import KomawariError, first_line
from comicpage.io.files import is_cut_short, path_from
from comicpage.io.receipts import read_receipt, write_receipt
from comicpage.page import DOUBTFUL_BELOW, Page
from comicpage.runtime.memory import return_freed_memory
from comicpage.runtime.progress import Report
from komawari.library.options import LibraryOptions
from komawari.library.records import Outcome, Record, Records, content_of, stamp_of
from komawari.library.shelves import LibraryBook
from komawari.pipeline.book_pages import BookPages
from komawari.pipeline.outputs import BookWriter
from komawari.pipeline.page_finder import PageFinder

NAMED_PAGES = 5  # of a book's doubtful ones


@dataclass(frozen=True)
class Task:
    """A book, with its path in the library, and its result's in OUT: with the suffix, and without."""

    book: LibraryBook
    name: str
    result: str
    stem: str


@dataclass
class BookWorker:
    """Is sent to each worker once, and keeps its model from book to book.

    Attributes:
        options: With absolute paths.
        attempt: Names this pass over the books.
    """

    options: LibraryOptions
    records: Records
    attempt: str = ""

    @cached_property
    def library(self) -> str:
        return path_from(self.options.out.resolve(), self.options.books.resolve())

    def __call__(self, task: Task) -> tuple[Outcome, bool] | None:
        """What became of the book, and whether it was done now. None if a worker died while this pass was at it."""
        old, path = self.records.read(task.result) or Record(""), self.options.result_path(task.result)
        if old.attempt == self.attempt:  # the engine asks again for all that was under way
            return (old.outcome, True) if old.outcome else None
        stamp, content = stamp_of(task.book)[0], content_of(task.book)
        if old.outcome and old.content == content and self.records.still_holds(old, task.name):
            self.records.write(task.result, replace(old, stamp=stamp, library=self.library))
            return old.outcome, False
        if self.options.beside and os.path.lexists(path) and not _is_our_sidecar(path):
            error = f"{path}: is another program's file, or was edited, and is kept; delete it to get a new sidecar"
            return Outcome(task.name, errors=[error]), True
        if self._is_another_books(old, content) and path.exists() and not self.options.outputs.destination.force:
            whose = "a book of another library" if old.library else "another book, as far as its record tells"
            error = f"{path}: is the result of {whose}; choose another output, or add --force"
            return Outcome(task.name, errors=[error]), True
        finder = self._finder  # a model that cannot be loaded is no fault of the book, and ends the run
        if self.records.is_untouched_since_version_1(task.result, self.options.summary):
            write_receipt(path, path, [])
        self.records.write(task.result, record := Record(self.attempt, content=old.content, library=old.library))
        try:
            outcome, outputs = self._detect(task, finder)
        except Exception as error:  # whatever a book does to a decoder, the others go on
            known = isinstance(error, KomawariError)
            message = str(error) if known else f"{task.book.path}: {type(error).__name__}: {first_line(error)}"
            outcome, outputs = Outcome(task.name, errors=[message]), None
        if outcome.result:
            record = Record(self.attempt, self.records.settings, stamp, content, outputs, library=self.library)
        self.records.write(task.result, replace(record, outcome=outcome))
        return_freed_memory()
        return outcome, True

    def _is_another_books(self, old: Record, content: str) -> bool:
        """A record of version 1 names no library. Its book is taken to have changed, unless pages could be lost."""
        ours = old.library == self.library if old.library else not self.options.outputs.destination.needs_images
        return not ours and old.content not in ("", content)

    @cached_property
    def _finder(self) -> PageFinder:
        """On one thread, so that workers do not compete."""
        limit_threads(1)
        finder = self.options.find.load()
        limit_threads(1)  # again for torch, if the model brought it in
        return finder

    def _detect(self, task: Task, finder: PageFinder) -> tuple[Outcome, dict[str, int] | None]:
        """The outcome, and the outputs' sizes; None for those if the book is to be tried again."""
        outputs = self.options.outputs_of(task.result, task.stem)
        paths = list(filter(None, (outputs.destination.path, outputs.overlay, outputs.crops)))
        for path in paths[self.options.beside :]:
            self.options.check_outside(path)
        unread: list[KomawariError] = []
        unwritten: list[KomawariError] = []
        with open_books([task.book.path], self.options.direction, lambda _: task.book.files()) as book:
            labels = default_folder(task.book.path)
            corrections = Corrections(labels, book) if holds_corrections(labels) else None
            writer, report = BookWriter(outputs, book), Report(unread.append)
            found = BookPages(book, lambda: finder, report, corrections, self.options.strip)
            writer.write(pages := writer.collect(found, Report(unwritten.append)), report)
        errors = list(dict.fromkeys(map(str, unread + unwritten)))
        if not pages:
            return Outcome(task.name, errors=errors), None
        return _outcome(task.name, task.result, pages, errors), None if unwritten else self.records.sizes(paths)


def _is_our_sidecar(path: Path) -> bool:
    receipt = None if path.is_symlink() else read_receipt(path)
    return bool(receipt and (receipt.fits() or (path.is_file() and is_cut_short(path))))


def _outcome(name: str, result: str, pages: list[Page], errors: list[str]) -> Outcome:
    doubtful = [page for page in pages if page.confidence is not None and page.confidence < DOUBTFUL_BELOW]
    worst = [page.name for page in sorted(doubtful, key=lambda page: page.confidence or 0)[:NAMED_PAGES]]
    strip = any(page.strip_top is not None for page in pages)
    return Outcome(name, result, len(pages), main_direction(pages), strip, len(doubtful), worst, errors)
