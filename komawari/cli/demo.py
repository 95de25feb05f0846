"""The `demo` command."""

from argparse import Namespace
from pathlib import Path

from comicpage.formats.writing import Destination
from comicpage.io.files import remove_scratch
from comicpage.io.images import write_image
from comicpage.runtime.progress import Omissions, Report, notify, progress
from komawari.cli.options import find_options
from komawari.pipeline.book_pages import BookPages
from komawari.pipeline.inputs import open_inputs
from komawari.pipeline.outputs import BookWriter, OutputOptions

DEMO_STYLES = ("western", "manga", "painted", "scan", "strip")
TRAPS = ("props", "bars", "black_gutters", "shared_borders", "full_bleed")  # they help training, and make ugly pages


def demo(options: Namespace) -> int:
    out: Path = options.output
    outputs, omissions = OutputOptions(Destination.of("json", out / "frames.json", options.force), out), Omissions()
    outputs.destination.check(options.inputs)  # before the samples are drawn
    samples = {} if options.inputs else dict(_sample_page(style, out, options.force) for style in DEMO_STYLES)
    with open_inputs(options.inputs or list(samples), options.direction or ("ltr" if samples else None)) as book:
        for image, direction in zip(book.images, samples.values(), strict=False):
            image.direction = direction
        writer, wanted = BookWriter(outputs, book, options.inputs), find_options(options, outputs)
        with progress("Finding frames", len(book.images)) as advance:
            report, strip = Report(omissions.report, notify, advance), False if samples else options.strip
            pages = writer.collect(BookPages(book, wanted.load, report, strip=strip), report)
        for page in pages:
            print(f"{writer.pictures.overlay_path(page.name)}: {len(page.frames)} frames")
        writer.write(pages, report)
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
