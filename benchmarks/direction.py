"""The direction that the lettering gives each book: as it is, turned on its side, and its first pages one by one.

python benchmarks/direction.py MODEL BOOK...
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from comicpage.books.book import PageImage, Volume
from comicpage.books.loader import open_books
from comicpage.io.images import encoded
from komawari.models.loader import load
from komawari.pipeline.direction import SAMPLED_PAGES, settle_direction, text_finder


def on_its_side(image: PageImage) -> bytes:
    return encoded(np.ascontiguousarray(np.rot90(image.pixels())), "JPEG")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    model = load(sys.argv[1])
    settle = partial(settle_direction, find_text=text_finder(lambda: model))
    for name in sys.argv[2:]:
        with open_books([Path(name)]) as book:
            print(settle(Volume(name, images=book.images)))
            sideways = [PageImage(image.name, image.where, partial(on_its_side, image)) for image in book.images]
            print(settle(Volume("  on its side", images=sideways)))
            first = book.images[:SAMPLED_PAGES]
            for image in first:
                settle(Volume(name, images=[image]))
            alone = sum(image.direction == "rtl" for image in first)
            print(f"  {alone} of {len(first)} pages read right to left on their own")
