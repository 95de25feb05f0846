"""The `detect` and `query` commands."""

import json
from argparse import Namespace
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from comicnet.predictor import check_point
from comicpage.books.book import Book
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections, default_folder
from comicpage.errors import KomawariError, require
from comicpage.formats.results import frame_to_json
from comicpage.formats.writing import Destination
from comicpage.io.images import read_rgb
from comicpage.page import Page
from comicpage.progress import notify, progress
from komawari.cli.image_outputs import ImageOutputs
from komawari.models import DEFAULT, checkpoint_path, load


def find_pages(
    book: Book, options: Namespace, image_outputs: ImageOutputs, corrections: Corrections | None = None
) -> Iterator[Page]:
    """Yield the pages that can be read, and name the others."""
    model = cache(lambda: load(options.model, options.categories, options.detector))
    with progress("Finding frames", len(book.images)) as advance:
        for image in book.images:
            try:
                pixels = image.pixels()
                page = corrections.get(image) if corrections else None
            except KomawariError as error:
                notify(f"komawari: {error}")
            else:
                page = page or model().detect(pixels, image.direction, options.order, options.min_score)
                page.name = image.name
                image_outputs.write(pixels, page)
                yield page
            advance(1)


def detect(options: Namespace) -> int:
    destination = Destination.of(options.format, options.output)
    models = [checkpoint_path(name) for name in (options.model or DEFAULT, options.detector) if name]
    with open_books(options.inputs, options.direction) as book:
        corrections = _corrections(options, book)
        image_outputs = ImageOutputs(
            [image.name for image in book.images], options.overlay, options.crops, options.grow
        )
        image_outputs.check(options.inputs, book.files)
        destination.check([*book.files, *models])
        pages = list(find_pages(book, options, image_outputs, corrections))
        if pages:
            destination.write(pages, book)
    return int(len(pages) < len(book.images))


def _corrections(options: Namespace, book: Book) -> Corrections | None:
    folder: Path | None = options.labels
    if folder is None:
        if (beside := default_folder(options.inputs[0])).is_dir():
            notify(f"{beside}: holds corrections; add --labels with that folder to use them")
        return None
    require(folder.is_dir(), f"{folder}: no such folder; `komawari serve` saves corrections to one")
    corrections = Corrections(folder, book)
    require(any(map(corrections.peek, book.images)), f"{folder}: holds no corrections of these pages")
    return corrections


def query(options: Namespace) -> int:
    points = [_point(text) for text in options.points]
    pixels = read_rgb(options.image)
    try:
        for x, y in points:
            check_point(x, y, pixels.shape[1], pixels.shape[0])
    except KomawariError as error:
        raise KomawariError(f"{options.image}: {error}") from error
    prepared = load(options.model).prepare(pixels)
    frames = (prepared.query(x, y) for x, y in points)
    print(json.dumps([frame and frame_to_json(frame) for frame in frames]))
    return 0


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError as error:
        raise KomawariError(f"{text!r} is not a point; write X,Y in pixels, such as 120,340") from error
    return x, y
