"""The `convert` command: labels from one format to another. A model runs only to find the texts that views need."""

import os
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from comicpage.books.book import Book, PageImage
from comicpage.books.direction import main_direction, turned
from comicpage.books.loader import open_books
from comicpage.datasets.labelled import fitted
from comicpage.errors import KomawariError, require
from comicpage.formats.classes import parse_classes
from comicpage.formats.labels import LabelFile, Labels
from comicpage.formats.reading import in_reading_order, read_labels
from comicpage.formats.writing import Destination
from comicpage.io.images import is_image
from comicpage.io.names import made_unique, relative_name
from comicpage.page import Page
from comicpage.progress import Omissions, progress
from komawari.cli.image_outputs import ImageOutputs
from komawari.completion import default_text_finder, lacks_balloons, with_balloons


def convert(options: Namespace) -> int:
    path: Path = options.labels
    require(path.exists(), f"{path}: no such file or folder; check the path")
    require(not is_image(path), f"{path}: is an image, not labels; `komawari detect` finds its frames")
    destination, omissions = Destination.of(options.format, options.output, options.force, options.screen), Omissions()
    with ExitStack() as stack:
        file = LabelFile(path, classes=parse_classes(options.classes), stack=stack)
        if options.images:
            file.book = stack.enter_context(open_books([options.images], output=destination.earlier_output()))
            file.images = options.images if options.images.is_dir() else None
            file.direction = main_direction(file.book.images)
        found = list(read_labels(file))
        require(bool(found), f"{path}: holds no labelled set; name a file of labels")
        pages, book = _joined(found, path, file.book or found[0].book)
        pages = [in_reading_order(turned(page, options.direction or page.direction)) for page in pages]
        names = [page.name for page in pages]
        image_outputs = ImageOutputs(names, options.overlay, options.crops, options.grow, options.force)
        image_outputs.check([path, options.images or path], book.files)
        destination.check([path, *book.files])
        if not options.join:
            destination.check_joining([str(labels.home) for labels in found])
            destination.check_joining(book.separate_books())
        errors = [error for labels in found for error in labels.omissions]
        if image_outputs.files or destination.needs_images:
            pages = _with_images(pages, book, image_outputs, destination.needs_views, errors)
        if not pages:
            raise errors[0] if errors else KomawariError(f"{path}: holds no pages")
        omissions.report(*errors)
        omissions.report(*destination.write(pages, book))
    return omissions.exit_status


def _joined(found: list[Labels], path: Path, book: Book | None) -> tuple[list[Page], Book]:
    """All the pages, and their images. Of several books, each page is named from their common folder."""
    root = os.path.commonpath([labels.home.absolute() for labels in found])
    owned = [(labels, page) for labels in found for page in labels.pages]
    names = made_unique(
        f"{labels.home.absolute().relative_to(root).as_posix()}/{page.name}".removeprefix("./")
        for labels, page in owned
    )
    if not book:
        files = [labels.images / relative_name(page.name) for labels, page in owned]
        images = [
            PageImage(name, str(file), labels.packed.get(page.name, file))
            for name, file, (labels, page) in zip(names, files, owned, strict=True)
            if page.name in labels.packed or file.is_file()
        ]
        book = Book((found[0].home if len(found) == 1 else path).resolve().name, images, files)
    book.files += [labels.source for labels in found]
    book.splits = {name: labels.splits.get(page.name, "") for name, (labels, page) in zip(names, owned, strict=True)}
    return [replace(page, name=name) for name, (_, page) in zip(names, owned, strict=True)], book


def _with_images(
    pages: list[Page], book: Book, image_outputs: ImageOutputs, for_views: bool, errors: list[KomawariError]
) -> list[Page]:
    """Draw the pictures, and return the pages whose images are there and fit their labels. `errors` gets the rest."""
    kept = []
    with progress("Reading pages", len(pages)) as advance:
        for page in pages:
            try:
                image = book.image(page.name)
                pixels = image.pixels()
                page = viewed = fitted(page, image, (pixels.shape[1], pixels.shape[0]))
            except KomawariError as error:
                errors.append(error)
            else:
                if (for_views or image_outputs.grow) and lacks_balloons(page):
                    viewed = with_balloons(page, default_text_finder().detect(pixels))
                errors += image_outputs.write(pixels, page, viewed)
                kept.append(viewed if for_views else page)
            advance(1)
    return kept
