"""The `demo` and `sheet` commands, which write pictures."""

from argparse import Namespace
from pathlib import Path

from comicpage.books.opening import open_books
from comicpage.errors import require
from comicpage.files import protect
from comicpage.formats.writing import Destination
from comicpage.images import write_image
from comicpage.labelled import read_labelled
from comicpage.overlay import contact_sheet, draw_overlay, thumbnail
from comicpage.page import CATEGORIES
from komawari.finding import find_pages
from komawari.pictures import Pictures

DEMO_STYLES = ("western", "manga", "painted", "scan", "strip")


def demo(options: Namespace) -> int:
    out: Path = options.output
    samples = {} if options.inputs else dict(_sample_page(style, out) for style in DEMO_STYLES)
    with open_books(options.inputs or list(samples), options.direction) as book:
        for image, direction in zip(book.images, samples.values(), strict=False):
            image.direction = direction
        pictures, results = (
            Pictures([image.name for image in book.images], out),
            Destination("json", out / "frames.json"),
        )
        pictures.check(options.inputs, book.files)
        results.check(book.files)
        pages = []
        for page in find_pages(book, options, pictures):
            print(f"{pictures.overlay_path(page.name)}: {len(page.frames)} frames")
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


def sheet(options: Namespace) -> int:
    require(1 <= options.count <= 500, "--count must be from 1 to 500")
    samples = read_labelled(options.data, CATEGORIES, options.count)
    require(options.output.resolve().parent.name != "images", f"{options.output}: lies among a folder's pages")
    protect((sample.path for sample in samples), [options.output])
    pictures = []
    for sample in samples:
        small = thumbnail(sample.pixels(), 640, 420)
        pictures.append(small if options.plain else draw_overlay(small, sample.page))
    write_image(options.output, contact_sheet(pictures, 1840))
    print(options.output)
    return 0
