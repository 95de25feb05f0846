"""Where results go: the choice of a format, the checks before the work starts, and the writing itself."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from comicpage.books.book import Book
from comicpage.errors import require
from comicpage.formats.registry import LABELS, WRITABLE, Format, Output, function_named
from comicpage.io.files import check_new_folder, new_folder, protect, replacing
from comicpage.io.images import SUFFIXES
from comicpage.page import Page

NO_RESULTS = (*SUFFIXES, ".cbr", ".pdf", ".acbf")


@dataclass
class Destination:
    format: Format
    path: Path | None  # None for standard output

    @classmethod
    def of(cls, name: str | None, path: Path | None) -> "Destination":
        """Without a format, the file's suffix chooses."""
        suffix = path.suffix.lower() if path else ""
        fitting = [row for row in WRITABLE.values() if suffix in row.suffixes and row.output is not Output.FOLDER]
        chosen = WRITABLE[name or (fitting[0].name if fitting else "json")]
        require(path is not None or chosen.output is Output.TEXT, f"--format {name} needs -o to say where")
        fits = chosen.output is Output.FOLDER or (chosen in fitting if fitting else suffix not in NO_RESULTS)
        require(fits, f"{path}: is no name for a {chosen.name} file; change it, or --format")
        return cls(chosen, path)

    @property
    def needs_images(self) -> bool:
        return self.format.output is not Output.TEXT

    def check(self, inputs: Iterable[Path]) -> None:
        """Refuse, before the work starts, what would destroy a page or a folder's labels."""
        if not self.path:
            return
        protect(inputs, [self.path])
        if self.format.output is Output.FOLDER:
            check_new_folder(self.path)
            return
        require(not self.path.is_dir(), f"{self.path}: is a folder; name a file")
        labels = self.path.name.lower() == LABELS and (self.path.parent / "images").is_dir()
        require(not (labels and self.path.exists()), f"{self.path}: holds a folder's labels; choose another output")

    def write(self, pages: list[Page], book: Book) -> None:
        write = function_named(self.format.writer)
        if not self.path:
            sys.stdout.flush()
            write(sys.stdout.buffer, pages, book)
            sys.stdout.flush()
        elif self.format.output is Output.FOLDER:
            with new_folder(self.path) as folder:
                write(folder, pages, book)
        else:
            with replacing(self.path) as scratch, scratch.open("wb") as file:
                write(file, pages, book)
