"""The `convert` command: labels from one format to another. A model runs only to find the texts that views need."""

from argparse import Namespace

from comicpage.errors import KomawariError
from comicpage.runtime.progress import Omissions, Report, progress
from komawari.cli.options import output_options
from komawari.pipeline.labelled import open_labels, with_images
from komawari.pipeline.outputs import BookWriter


def convert(options: Namespace) -> int:
    path, outputs, omissions = options.labels, output_options(options, options.output), Omissions()
    with open_labels(path, options.images, options.direction, options.classes) as labels:
        pages, book, errors = labels.pages, labels.book, labels.omissions
        writer = BookWriter(outputs, book, [path, options.images or path], [page.name for page in pages], labels.homes)
        if outputs.needs_images or (outputs.needs_views and book.images):
            with progress("Reading pages", len(pages)) as advance:
                report = Report(errors.append, advance=advance)
                pages = writer.collect(with_images(pages, book, outputs.needs_views, report), report)
        if not pages:
            raise errors[0] if errors else KomawariError(f"{path}: holds no pages")
        omissions.report(*errors)
        writer.write(pages, Report(omissions.report))
    return omissions.exit_status
