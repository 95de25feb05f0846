"""Where results go: the choice of a format, what may be replaced, and the writing itself."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

from comicpage.books.book import Book
from comicpage.books.direction import main_direction
from comicpage.books.kinds import TEXTS
from comicpage.books.metadata import language_tag
from comicpage.devices import Device, ScreenLike, device_of
from comicpage.errors import KomawariError, require
from comicpage.formats.registry import LABELS, WRITABLE, Format, Output, function_named
from comicpage.io.files import protect, remove_scratch, replacing
from comicpage.io.images import SUFFIXES
from comicpage.io.output_folder import check_replaceable_folder, replacing_folder
from comicpage.io.receipts import check_not_last_copy, check_unchanged, write_receipt
from comicpage.page import Page
from comicpage.runtime.progress import notify

NO_RESULTS = (*SUFFIXES, ".cbr", ".acbf")
FILE_FORMATS = [row for row in WRITABLE.values() if row.output is not Output.FOLDER]


@dataclass
class Destination:
    """An output, as the user has asked for it.

    Attributes:
        path: None for standard output.
        force: Replace what Komawari did not write, or what was changed since. An input is never replaced.
        screen: What the views are fitted to. A book gets one view on each page.
        language: Of an EPUB, in place of the book's own.

    Example:
        >>> destination = Destination.of(None, Path("guided.cbz"))
        >>> destination.check(book.files, book)
        >>> omissions = destination.write(pages, book)
    """

    format: Format
    path: Path | None
    force: bool = False
    screen: Device | None = None
    language: str = ""

    @classmethod
    def of(
        cls,
        name: str | None,
        path: Path | None,
        force: bool = False,
        screen: ScreenLike | None = None,
        language: str | None = None,
    ) -> "Destination":
        """Without a format's name, the file's suffix chooses; and without a suffix, it is JSON."""
        require(not name or name in WRITABLE, f"the format must be one of {', '.join(WRITABLE)}, not {name!r}")
        device = device_of(screen) if screen else None
        suffix = path.suffix.lower() if path else ""
        fitting = [row for row in FILE_FORMATS if suffix in row.suffixes]
        if suffix and not (name or fitting):
            known = ", ".join(dict.fromkeys(suffix for row in FILE_FORMATS for suffix in row.suffixes))
            raise KomawariError(f"{path}: {suffix} is not written; use {known}, or --format with {', '.join(WRITABLE)}")
        chosen = WRITABLE[name or (fitting[0].name if fitting else "json")]
        require(path is not None or chosen.output is Output.TEXT, f"--format {name} needs -o to say where")
        misleading = suffix in NO_RESULTS or (suffix != ".json" and bool(fitting) and chosen not in fitting)
        require(
            chosen.output is Output.FOLDER or not misleading,
            f"{path}: is no name for a {chosen.name} file; change it, or --format",
        )
        viewed = ", ".join(row.name for row in WRITABLE.values() if row.views)
        require(not screen or bool(chosen.views), f"--format {chosen.name} holds no views; --screen is for {viewed}")
        require(bool(screen) or chosen.name != "pdf", f"{path}: a PDF holds no frames; add --screen, or write a CBZ")
        if language:
            require(chosen.name == "epub", "--language is for an EPUB; add -o with .epub")
            require(language_tag(language) != "und", f"--language must be a tag such as en or pt-BR, not {language!r}")
        return cls(chosen, path, force, device, language or "")

    @property
    def needs_views(self) -> bool:
        """Whether the pages should come with their texts and balloons."""
        return bool(self.screen) or self.format.views == "always"

    @property
    def needs_images(self) -> bool:
        return self.format.output is not Output.TEXT

    def check(self, inputs: Iterable[Path] = (), book: Book | None = None) -> None:
        """Refuse, before the work starts, what would destroy a user's file. Clear what a killed run left."""
        if not (path := self.path):
            return
        inputs = list(inputs)
        protect(inputs, [path])
        if self.format.output is Output.FOLDER:
            check_replaceable_folder(path, inputs, self.force)
        else:
            require(not path.is_dir(), f"{path}: is a folder; name a file")
            labels = path.name.lower() == LABELS and (path.parent / "images").is_dir()
            require(not (labels and path.exists()), f"{path}: holds a folder's labels; choose another output")
            if not self.force:
                check_unchanged(path)
        if book and not self.force:
            check_not_last_copy(path, book.files)
        remove_scratch([path])

    def write(self, pages: list[Page], book: Book) -> list[KomawariError]:
        """Write the output whole or not at all. Returns why any of the book's files are not in it."""
        write, book = function_named(self.format.writer), replace(book, device=self.screen, language=self.language)
        if not self.path:
            sys.stdout.flush()
            write(sys.stdout.buffer, pages, book)
            sys.stdout.flush()
            return []
        self.check()  # the work may have taken hours
        sources = [file for file in book.files if self.needs_images and file.suffix.lower() not in TEXTS]
        if self.format.output is Output.FOLDER:
            with replacing_folder(self.path) as folder:
                omissions = write(folder, pages, book) or []
            write_receipt(self.path, None, sources)
            return omissions
        if self.format.output is Output.BOOK and len({page.direction for page in pages}) > 1:
            notify(
                f"{self.path}: has one direction, {main_direction(pages)}, though some pages' frames run the other way"
            )
        omissions = []
        with ExitStack() as stack:
            scratch = stack.enter_context(replacing(self.path))
            if (device := self.screen) and self.format.output is Output.BOOK:
                from comicpage.books.screens import fitted_to_screen  # which loads lxml

                if not self.path.name.lower().endswith(ending := device.ending(self.path.suffix.lower())):
                    notify(f"{self.path}: end its name in {ending}, which a {device.title} needs for a fixed layout")
                spool = stack.enter_context(TemporaryFile(dir=scratch.parent if scratch != self.path else None))
                pages, book, omissions = fitted_to_screen(pages, book, device, spool, self.format.name != "cbz")
            with scratch.open("wb") as file:
                omissions += write(file, pages, book) or []
            if scratch.is_file():  # and no pipe
                write_receipt(self.path, scratch, sources)
        return omissions
