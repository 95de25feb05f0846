"""Which pages of a book are covers, and so are shown whole."""

from pathlib import PurePosixPath

from comicpage.books.book import Book
from comicpage.books.page_order import names_a_cover
from comicpage.page import Page


def cover_names(pages: list[Page], book: Book) -> set[str]:
    """The first page of each volume of several pages, and any whose name calls it a cover."""
    volumes = [[image.name for image in volume.images] for volume in book.volumes if volume.separate]
    first = {names[0] for names in volumes or [[page.name for page in pages]] if len(names) > 1}
    names = ((page.name, image.name if (image := book.find(page.name)) else page.name) for page in pages)
    return {name for name, own in names if own in first or names_a_cover(PurePosixPath(own).stem)}
