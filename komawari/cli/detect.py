"""The `detect` and `query` commands."""

import json
from argparse import Namespace

from comicnet.predictor import check_point
from comicpage.datasets.corrections import default_folder, holds_corrections
from comicpage.errors import KomawariError
from comicpage.formats.results import frame_to_json
from comicpage.io.images import read_page
from comicpage.runtime.progress import Omissions, Report, notify, progress
from komawari.cli.options import find_options, output_options
from komawari.models.loader import load
from komawari.pipeline.book_pages import BookPages, open_corrections
from komawari.pipeline.inputs import open_inputs
from komawari.pipeline.outputs import BookWriter


def detect(options: Namespace) -> int:
    outputs, omissions = output_options(options, options.output), Omissions()
    wanted = find_options(options, outputs)
    inputs = [*options.inputs, *wanted.checkpoints(), *filter(None, [wanted.recogniser])]
    with open_inputs(options.inputs, options.direction, notify) as book:
        corrections = open_corrections(options.labels, book) if options.labels else None
        if not corrections and holds_corrections(beside := default_folder(options.inputs[0])):
            notify(f"{beside}: holds corrections; add --labels with that folder to use them")
        writer = BookWriter(outputs, book, inputs + ([corrections.path] if corrections else []))
        with progress("Finding frames" + " and reading words" * wanted.read_text, len(book.images)) as advance:
            report = Report(omissions.report, notify, advance)
            pages = writer.collect(BookPages(book, wanted.load, report, corrections, options.strip), report)
        writer.write(pages, report)
    return omissions.exit_status


def query(options: Namespace) -> int:
    points = [_point(text) for text in options.points]
    pixels = read_page(options.image)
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
