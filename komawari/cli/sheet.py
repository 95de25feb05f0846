"""The `sheet` command."""

from argparse import Namespace

from comicpage.datasets.labelled import read_labelled
from comicpage.draw.overlay import contact_sheet, draw_overlay, thumbnail
from comicpage.errors import require
from comicpage.formats.classes import parse_classes
from comicpage.io.files import protect, remove_scratch
from comicpage.io.images import write_image
from comicpage.page import CATEGORIES


def sheet(options: Namespace) -> int:
    require(1 <= options.count <= 500, "--count must be from 1 to 500")
    samples = read_labelled(options.data, CATEGORIES, options.count, classes=parse_classes(options.classes))
    require(options.output.resolve().parent.name != "images", f"{options.output}: lies among a folder's pages")
    protect((sample.path for sample in samples), [options.output])
    thumbnails = []
    for sample in samples:
        small = thumbnail(sample.pixels(), 640, 420)
        thumbnails.append(small if options.plain else draw_overlay(small, sample.page))
    write_image(options.output, contact_sheet(thumbnails, 1840), options.force)
    remove_scratch([options.output])
    print(options.output)
    return 0
