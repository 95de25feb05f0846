"""The `demo` and `sheet` commands, which write pictures."""

from argparse import Namespace
from pathlib import Path

from comicpage.errors import require
from comicpage.files import protect, write_json
from comicpage.images import write_image
from comicpage.labelled import check_result_path, read_labelled
from comicpage.overlay import contact_sheet, draw_overlay, thumbnail
from comicpage.results import to_json
from komawari.finding import OVERLAY_ENDING, find_pages, name_pages

DEMO_STYLES = ("western", "manga", "painted", "scan", "strip")


def demo(options: Namespace) -> int:
    out: Path = options.output
    if options.inputs:
        books = [(name_pages(options.inputs), options)]
    else:
        books = [_sample_page(style, options) for style in DEMO_STYLES]
    pages = []
    for paths, settings in books:
        protect(paths.values(), [out / f"{name}{OVERLAY_ENDING}" for name in paths])
        check_result_path(out / "frames.json", list(paths.values()))
        for page in find_pages(paths, settings, out):
            print(f"{out / page.name}{OVERLAY_ENDING}: {len(page.frames)} frames")
            pages.append(page)
    if pages:
        write_json(out / "frames.json", to_json(pages))
    return int(len(pages) < sum(len(paths) for paths, _ in books))


def _sample_page(style: str, options: Namespace) -> tuple[dict[str, Path], Namespace]:
    from komawari.generating import load_generator

    pixels, page = load_generator(f"style={style}", "split=test").page(0)
    path = options.output / f"sample-{style}.jpg"
    write_image(path, pixels)
    return {path.name: path}, Namespace(**vars(options) | {"direction": page.direction})


def sheet(options: Namespace) -> int:
    require(1 <= options.count <= 500, "--count must be from 1 to 500")
    samples = read_labelled(options.data, most=options.count)
    require(options.output.resolve().parent.name != "images", f"{options.output}: lies among a folder's pages")
    pictures = []
    for sample in samples:
        small = thumbnail(sample.pixels(), 640, 420)
        pictures.append(small if options.plain else draw_overlay(small, sample.page))
    write_image(options.output, contact_sheet(pictures, 1840))
    print(options.output)
    return 0
