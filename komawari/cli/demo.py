"""The `demo` command."""

from argparse import Namespace
from pathlib import Path

from comicpage.books.loader import open_books
from comicpage.formats.writing import Destination
from comicpage.io.images import write_image
from komawari.cli.detect import find_pages
from komawari.cli.image_outputs import ImageOutputs

DEMO_STYLES = ("western", "manga", "painted", "scan", "strip")


def demo(options: Namespace) -> int:
    out: Path = options.output
    samples = {} if options.inputs else dict(_sample_page(style, out) for style in DEMO_STYLES)
    with open_books(options.inputs or list(samples), options.direction) as book:
        for image, direction in zip(book.images, samples.values(), strict=False):
            image.direction = direction
        image_outputs, results = (
            ImageOutputs([image.name for image in book.images], out),
            Destination.of("json", out / "frames.json"),
        )
        image_outputs.check(options.inputs, book.files)
        results.check(book.files)
        pages = []
        for page in find_pages(book, options, image_outputs):
            print(f"{image_outputs.overlay_path(page.name)}: {len(page.frames)} frames")
            pages.append(page)
        if pages:
            results.write(pages, book)
    return int(len(pages) < len(book.images))


def _sample_page(style: str, out: Path) -> tuple[Path, str]:
    """Write one, and return its path and its direction."""
    from komawari.generating import load_generator

    pixels, page = load_generator(f"style={style}", "split=test").page(0)
    write_image(path := out / f"sample-{style}.jpg", pixels)
    return path, page.direction
