"""The `convert` command: labels from one format to another, with no model."""

import os
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from comicpage.books.book import Book, PageImage
from comicpage.books.loader import open_books
from comicpage.datasets.labelled import check_size
from comicpage.errors import KomawariError, require
from comicpage.formats.labels import LabelFile
from comicpage.formats.reading import Labels, in_reading_order, read_labels
from comicpage.formats.writing import Destination
from comicpage.io.images import is_image
from comicpage.io.names import made_unique, relative_name
from comicpage.page import Page
from comicpage.progress import notify, progress
from komawari.cli.image_outputs import ImageOutputs


@dataclass
class _Source:
    pages: list[Page]
    book: Book
    failures: list[KomawariError] = field(default_factory=list)


def convert(options: Namespace) -> int:
    path: Path = options.labels
    require(path.exists(), f"{path}: no such file or folder; check the path")
    destination = Destination.of(options.format, options.output)
    with ExitStack() as stack:
        given = stack.enter_context(open_books([options.images], options.direction)) if options.images else None
        source = _read(path, given, options, stack)
        pages = [in_reading_order(replace(p, direction=options.direction or p.direction)) for p in source.pages]
        image_outputs = ImageOutputs([page.name for page in pages], options.overlay, options.crops, options.grow)
        image_outputs.check([path, options.images or path], source.book.files)
        destination.check([path, *source.book.files])
        if image_outputs.files or destination.needs_images:
            pages = _with_images(pages, source, image_outputs)
        if not pages:
            raise source.failures[0] if source.failures else KomawariError(f"{path}: holds no pages")
        for failure in source.failures:
            notify(f"komawari: {failure}")
        destination.write(pages, source.book)
    return int(bool(source.failures))


def _read(path: Path, given: Book | None, options: Namespace, stack: ExitStack) -> _Source:
    require(not is_image(path), f"{path}: is an image, not labels; `komawari detect` finds its frames")
    folder = options.images if given and options.images.is_dir() else None
    found = list(read_labels(LabelFile(path, given, folder, stack=stack)))
    require(bool(found), f"{path}: holds no labelled set; name a file of labels")
    if found[0].book:
        return _Source(found[0].pages, found[0].book, found[0].omissions)
    return _joined(found, path, given)


def _joined(found: list[Labels], path: Path, given: Book | None) -> _Source:
    """Of several books, each page is named from their common folder."""
    root = os.path.commonpath([labels.home.absolute() for labels in found])
    owned = [(labels, page) for labels in found for page in labels.pages]
    names = made_unique(
        f"{labels.home.absolute().relative_to(root).as_posix()}/{page.name}".removeprefix("./")
        for labels, page in owned
    )
    files = [labels.images / relative_name(page.name) for labels, page in owned]
    images = [PageImage(name, str(file), file) for name, file in zip(names, files, strict=True) if file.is_file()]
    book = given or Book((found[0].home if len(found) == 1 else path).resolve().name, images, files)
    book.files += [labels.source for labels in found]
    return _Source([replace(page, name=name) for name, (_, page) in zip(names, owned, strict=True)], book)


def _with_images(pages: list[Page], source: _Source, image_outputs: ImageOutputs) -> list[Page]:
    """Draw the pictures, and return the pages whose images are there and fit their labels."""
    kept = []
    with progress("Reading pages", len(pages)) as advance:
        for page in pages:
            try:
                image = source.book.image(page.name)
                pixels = image.pixels()
                check_size(page, (pixels.shape[1], pixels.shape[0]), image.where)
            except KomawariError as error:
                source.failures.append(error)
            else:
                image_outputs.write(pixels, page)
                kept.append(page)
            advance(1)
    return kept
