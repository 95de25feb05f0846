"""Opens what the user has named, less the copies of it that Komawari has written among it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from comicpage.books.book import Book
from comicpage.books.loader import open_books
from comicpage.io.folders import visible_files
from comicpage.io.receipts import receipts_in


def open_inputs(
    inputs: Sequence[Path], direction: str | None = None, notice: Callable[[str], object] = lambda message: None
) -> AbstractContextManager[Book]:
    """As `open_books`. An output that was made from other pages is a book like any other."""
    listed = {folder: visible_files(folder) for folder in inputs if folder.is_dir()}
    folders = {
        parent
        for top, files in listed.items()
        for folder in {file.parent for file in files}
        for parent in (folder, *folder.parents)
        if parent.is_relative_to(top)
    }
    for copy in _copies(sorted(folders), [*inputs, *(file for files in listed.values() for file in files)]):
        notice(f"{copy}: is passed over, since it is a copy of other pages that are read")
        listed = {top: [file for file in files if not file.is_relative_to(copy)] for top, files in listed.items()}
    return open_books(inputs, direction, lambda folder: listed[folder])


def _copies(folders: list[Path], files: list[Path]) -> Iterator[Path]:
    """The outputs in the folders that were made from any of the files."""
    receipts = [(folder, receipt) for folder in folders for receipt in receipts_in(folder) if receipt.sources]
    read = {file.resolve() for file in files} if receipts else set()
    for folder, receipt in receipts:
        if not read.isdisjoint(receipt.sources) and receipt.fits():
            read.discard(receipt.output)  # of two that were made from each other, one stays
            yield folder / receipt.output.name
