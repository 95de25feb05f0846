"""The `demo` command."""

from argparse import Namespace
from pathlib import Path

from comicpage.books.loader import open_books
from comicpage.formats.writing import Destination
from comicpage.io.files import remove_scratch
from comicpage.io.images import write_image
from comicpage.runtime.progress import Omissions, Report, notify, progress
from komawari.cli.detect import find_options
from komawari.pipeline.book_pages import BookPages
from komawari.pipeline.image_outputs import ImageOutputs

DEMO_STYLES = ("western", "manga", "painted", "scan", "strip")
TRAPS = ("props", "bars", "black_gutters", "shared_borders", "full_bleed")  # they help training, and make ugly pages


def demo(options: Namespace) -> int:
    out: Path = options.output
    results, omissions = Destination.of("json", out / "frames.json", options.force), Omissions()
    results.check(options.inputs)
    samples = {} if options.inputs else dict(_sample_page(style, out, options.force) for style in DEMO_STYLES)
    with open_books(options.inputs or list(samples), options.direction or ("ltr" if samples else None)) as book:
        for image, direction in zip(book.images, samples.values(), strict=False):
            image.direction = direction
        image_outputs = ImageOutputs([image.name for image in book.images], out, force=options.force)
        image_outputs.check(options.inputs, book.files)
        results.check(book.files)
        with progress("Finding frames", len(book.images)) as advance:
            report = Report(omissions.report, notify, advance)
            found = BookPages(
                book, find_options(options, results).load, report, strip=False if samples else options.strip
            )
            pages = image_outputs.write_all(found, book, results, report)
        for page in pages:
            print(f"{image_outputs.overlay_path(page.name)}: {len(page.frames)} frames")
        if pages:
            results.write(pages, book)
    return omissions.exit_status


def _sample_page(style: str, out: Path, force: bool) -> tuple[Path, str]:
    """Write one, and return its path and its direction."""
    from komawari.generating import load_generator

    pixels, page = load_generator(f"style={style}", "split=test", *(f"style.{style}.{trap}=0" for trap in TRAPS)).page(
        0
    )
    write_image(path := out / f"sample-{style}.jpg", pixels, force)
    remove_scratch([path])
    return path, page.direction
