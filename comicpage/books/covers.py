"""Which pages of a book are covers, and so are shown whole."""

from pathlib import PurePosixPath

from comicpage.books.book import Book
from comicpage.books.page_order import names_a_cover


def cover_names(pages: list[str], book: Book) -> set[str]:
    """Of the names of its pages: the first page of each volume of several, and any that is called a cover."""
    volumes = [[image.name for image in volume.images] for volume in book.volumes if volume.separate]
    first = {names[0] for names in volumes or [pages] if len(names) > 1}
    names = ((name, image.name if (image := book.find(name)) else name) for name in pages)
    return {name for name, own in names if own in first or names_a_cover(PurePosixPath(own).stem)}
