"""The `detect` and `query` commands."""

import json
from argparse import Namespace
from pathlib import Path

from comicnet.predictor import check_point
from comicpage.books.book import Book
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import default_folder, holds_corrections
from comicpage.errors import KomawariError
from comicpage.formats.results import frame_to_json
from comicpage.formats.writing import Destination
from comicpage.io.images import read_rgb
from comicpage.runtime.progress import Omissions, Report, notify, progress
from komawari.models.loader import load
from komawari.models.table import DEFAULT, checkpoint_path
from komawari.pipeline.book_pages import BookPages, open_corrections
from komawari.pipeline.image_outputs import ImageOutputs
from komawari.pipeline.page_finder import FindOptions


def find_options(options: Namespace, destination: Destination, grow: bool = False) -> FindOptions:
    """What the flags ask for, and what the outputs need."""
    read_text = options.read_text or destination.format.name == "transcript"
    asked = options.model, options.detector, options.categories, options.order, options.min_score
    return FindOptions(*asked, read_text, for_views=destination.needs_views or grow)


def checkpoints(options: FindOptions) -> list[Path]:
    return [checkpoint_path(name) for name in (options.model or DEFAULT, options.detector) if name]


def detect(options: Namespace) -> int:
    destination, omissions = Destination.of(options.format, options.output, options.force, options.screen), Omissions()
    wanted = find_options(options, destination, options.grow)
    models = checkpoints(wanted)
    with open_books(options.inputs, options.direction, destination.earlier_output()) as book:
        corrections = open_corrections(options.labels, book) if options.labels else None
        if not corrections and holds_corrections(beside := default_folder(options.inputs[0])):
            notify(f"{beside}: holds corrections; add --labels with that folder to use them")
        inputs = [*models, *([corrections.path] if corrections else [])]
        image_outputs = checked_outputs(book, options, destination, inputs)
        with progress("Finding frames", len(book.images)) as advance:
            report = Report(omissions.report, notify, advance)
            found = BookPages(book, wanted.load, report, corrections, options.strip)
            pages = image_outputs.write_all(found, book, destination, report)
        if pages:
            omissions.report(*destination.write(pages, book))
    return omissions.exit_status


def checked_outputs(book: Book, options: Namespace, destination: Destination, inputs: list[Path]) -> ImageOutputs:
    """Refuse, before the work starts, what could not be written. `inputs` are those besides the book's own files."""
    names = [image.name for image in book.images]
    image_outputs = ImageOutputs(names, options.overlay, options.crops, options.grow, options.force)
    image_outputs.check(options.inputs, book.files)
    destination.check([*book.files, *inputs])
    if not options.join:
        destination.check_joining(book.separate_books())
    destination.check_book(book)
    return image_outputs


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
