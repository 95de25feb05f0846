"""The `convert` command: labels from one format to another. A model runs only to find the texts that views need."""

from argparse import Namespace

from comicpage.errors import KomawariError
from comicpage.formats.writing import Destination
from comicpage.runtime.progress import Omissions, Report, progress
from komawari.pipeline.image_outputs import ImageOutputs
from komawari.pipeline.labelled import open_labels, with_images


def convert(options: Namespace) -> int:
    path = options.labels
    destination, omissions = Destination.of(options.format, options.output, options.force, options.screen), Omissions()
    with open_labels(path, options.images, options.direction, options.classes, destination.earlier_output()) as labels:
        pages, book, errors = labels.pages, labels.book, labels.omissions
        names = [page.name for page in pages]
        image_outputs = ImageOutputs(names, options.overlay, options.crops, options.grow, options.force)
        image_outputs.check([path, options.images or path], book.files)
        destination.check([path, *book.files])
        if not options.join:
            destination.check_joining(labels.homes)
            destination.check_joining(book.separate_books())
        destination.check_book(book)
        if image_outputs.files or destination.needs_images:
            with progress("Reading pages", len(pages)) as advance:
                report = Report(errors.append, advance=advance)
                found = with_images(pages, book, destination.needs_views or options.grow, report)
                pages = image_outputs.write_all(found, book, destination, report)
        if not pages:
            raise errors[0] if errors else KomawariError(f"{path}: holds no pages")
        omissions.report(*errors)
        omissions.report(*destination.write(pages, book))
    return omissions.exit_status
