"""The `detect` and `query` commands."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from comicnet.predictor import check_point
from comicpage.books.book import Book, Volume
from comicpage.books.direction import settle_direction, turned
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections, default_folder
from comicpage.errors import KomawariError, require
from comicpage.formats.results import frame_to_json
from comicpage.formats.writing import Destination
from comicpage.io.images import read_rgb
from comicpage.page import Page
from comicpage.progress import Omissions, notify, progress
from komawari.cli.image_outputs import ImageOutputs
from komawari.direction import text_finder
from komawari.models import DEFAULT, checkpoint_path, load


def find_pages(
    book: Book,
    options: Namespace,
    image_outputs: ImageOutputs,
    omissions: Omissions,
    corrections: Corrections | None = None,
) -> Iterator[Page]:
    """Yield the pages that can be read, and report the others."""
    model = cache(lambda: load(options.model, options.categories, options.detector))
    find_text = text_finder(model)
    volumes = {image: volume for volume in book.volumes for image in volume.images}

    @cache
    def settle(volume: Volume) -> None:
        if notice := settle_direction(volume, find_text, corrections):
            notify(notice)

    with progress("Finding frames", len(book.images)) as advance:
        for image in book.images:
            try:
                pixels = image.pixels()
                page = corrections.get(image) if corrections else None
            except KomawariError as error:
                omissions.report(error)
            else:
                if not page:
                    model()  # one that cannot be loaded ends the run before anything else is said
                settle(volumes[image])
                page = page or model().detect(pixels, image.direction, options.order, options.min_score)
                page = turned(replace(page, name=image.name), options.direction or page.direction)
                omissions.report(*image_outputs.write(pixels, page))
                yield page
            advance(1)


def detect(options: Namespace) -> int:
    destination, omissions = Destination.of(options.format, options.output, options.force), Omissions()
    models = [checkpoint_path(name) for name in (options.model or DEFAULT, options.detector) if name]
    with open_books(options.inputs, options.direction, destination.earlier_output()) as book:
        corrections = _corrections(options, book)
        names = [image.name for image in book.images]
        image_outputs = ImageOutputs(names, options.overlay, options.crops, options.grow, options.force)
        image_outputs.check(options.inputs, book.files)
        destination.check([*book.files, *models, *([corrections.path] if corrections else [])])
        if not options.join:
            destination.check_joining(book.separate_books())
        if corrections and (unused := corrections.unused()):
            omissions.report(f"{corrections.folder}: left out corrections that fit no page: {', '.join(unused)}")
        if pages := list(find_pages(book, options, image_outputs, omissions, corrections)):
            omissions.report(*destination.write(pages, book))
    return omissions.exit_status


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
