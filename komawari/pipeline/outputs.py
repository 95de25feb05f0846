"""The one check of outputs, and their writing: for `detect`, `convert`, `demo`, `library` and `komawari.write`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from comicpage.books.book import Book
from comicpage.errors import KomawariError, require
from comicpage.formats.registry import Output, function_named
from comicpage.formats.writing import Destination
from comicpage.page import Page
from comicpage.runtime.progress import Report
from comicpage.strips.images import StripImages
from komawari.pipeline.book_pages import PageResult
from komawari.pipeline.page_finder import FindOptions
from komawari.pipeline.pictures import Pictures


@dataclass(frozen=True)
class OutputOptions:
    """The flags of `detect` that say what is written."""

    destination: Destination
    overlay: Path | None = None
    crops: Path | None = None
    grow: bool = False
    join: bool = False

    def __post_init__(self) -> None:
        require(bool(self.crops) or not self.grow, "--grow changes the crops; add --crops DIR")

    @property
    def needs_images(self) -> bool:
        return bool(self.overlay or self.crops) or self.destination.needs_images

    @property
    def needs_views(self) -> bool:
        return self.grow or self.destination.needs_views

    def needed(self, asked: FindOptions) -> FindOptions:
        """What the user has asked to find, and what these outputs need besides."""
        read_text = asked.read_text or bool(asked.recogniser) or self.destination.format.needs_strings
        return replace(asked, read_text=read_text, for_views=self.needs_views)


class BookWriter:
    """A book's outputs. Making one refuses, before the work starts, all that could not be written or would be lost.

    Args:
        inputs: The files and folders that are read besides the book's own files, such as labels and checkpoints.
        names: Of the pages, if they are not those of the book's images.
        homes: The books that the labels come from, if the images do not tell.

    Example:
        >>> writer = BookWriter(OutputOptions(Destination.of(None, Path("guided.cbz"))), book)
        >>> writer.write(writer.collect(BookPages(book, FindOptions().load, report), report), report)
    """

    def __init__(
        self,
        options: OutputOptions,
        book: Book,
        inputs: Sequence[Path] = (),
        names: list[str] | None = None,
        homes: Sequence[str] = (),
    ) -> None:
        self._book, self._destination = book, options.destination
        row, files = self._destination.format, [*book.files, *(path for path in inputs if not path.is_dir())]
        names = [image.name for image in book.images] if names is None else names
        self.pictures = Pictures(names, options.overlay, options.crops, options.grow, self._destination.force)
        self.pictures.check(inputs, files)
        self._destination.check(files, book)
        books = homes if len(homes) > 1 else book.separate_books()
        if row.output is Output.BOOK and len(books) > 1 and not options.join:
            raise KomawariError(
                f"{self._destination.path}: would join {len(books)} books ({books[0]}, {books[1]}"
                f"{', ...' * (len(books) > 2)}); run the command once for each, or add --join"
            )
        if row.check and not self._destination.screen:
            function_named(row.check)(book)

    def collect(self, results: Iterable[PageResult], report: Report) -> list[Page]:
        """Write each page's pictures as it comes, and return the pages as `write` needs them."""
        pages, strips = [], StripImages(self._book)
        for result in results:
            for error in self.pictures.write(result, strips):
                report.error(error)
            pages.append(result.with_texts if self._destination.needs_views else result.page)
        return pages

    def write(self, pages: list[Page], report: Report) -> None:
        """Without a page, nothing is written."""
        for error in self._destination.write(pages, self._book) if pages else ():
            report.error(error)
