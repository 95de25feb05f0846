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
from comicpage.datasets.corrections import Corrections, default_folder, holds_corrections
from comicpage.errors import KomawariError, require
from comicpage.formats.results import frame_to_json
from comicpage.formats.writing import Destination
from comicpage.io.images import read_rgb
from comicpage.page import Page
from comicpage.progress import Omissions, notify, progress
from komawari.cli.image_outputs import ImageOutputs
from komawari.cli.page_finder import PageFinder
from komawari.direction import text_finder
from komawari.models import DEFAULT, checkpoint_path, load


def find_pages(
    book: Book,
    options: Namespace,
    destination: Destination,
    image_outputs: ImageOutputs,
    omissions: Omissions,
    corrections: Corrections | None = None,
) -> Iterator[Page]:
    """Yield the pages that can be read, and report the others."""
    read_text = options.read_text or destination.format.name == "transcript"
    finder = cache(lambda: PageFinder(options, destination.needs_views or image_outputs.grow, read_text))
    find_text = text_finder(lambda: finder().model)
    chosen_direction = options.direction or (corrections and corrections.direction)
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
                finder()  # a model that cannot be loaded ends the run before anything else is said
                settle(volumes[image])
                page = page and turned(page, chosen_direction or page.direction)
                page, viewed = (replace(p, name=image.name) for p in finder().find(pixels, image.direction, page))
                omissions.report(*image_outputs.write(pixels, page, viewed))
                yield viewed if destination.needs_views else page
            advance(1)


def detect(options: Namespace) -> int:
    destination, omissions = Destination.of(options.format, options.output, options.force, options.screen), Omissions()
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
        if pages := list(find_pages(book, options, destination, image_outputs, omissions, corrections)):
            omissions.report(*destination.write(pages, book))
    return omissions.exit_status


def _corrections(options: Namespace, book: Book) -> Corrections | None:
    folder: Path | None = options.labels
    if folder is None:
        if holds_corrections(beside := default_folder(options.inputs[0])):
            notify(f"{beside}: holds corrections; add --labels with that folder to use them")
        return None
    require(folder.is_dir(), f"{folder}: no such folder; `komawari serve` saves corrections to one")
    corrections = Corrections(folder, book)
    require(bool(corrections.checked() or corrections.direction), f"{folder}: holds no corrections of these pages")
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
