"""The direction that the lettering gives each book, and how many of its pages would read right to left on their own.

python benchmarks/direction.py MODEL BOOK...
"""

import sys
from pathlib import Path

import komawari
from comicpage.books.book import Volume
from comicpage.books.loader import open_books
from komawari.pipeline.direction import count_texts, is_vertical, settle_direction

if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    model = komawari.load(sys.argv[1], ["text"], detector=sys.argv[1])
    for name in sys.argv[2:]:
        with open_books([Path(name)]) as book:
            print(settle_direction(Volume(name, images=book.images), lambda pixels: model.detect(pixels).boxes))
            alone = sum(is_vertical(*count_texts(model.detect(image.pixels()).boxes)) for image in book.images)
            print(f"  {alone} of {len(book.images)} pages read right to left on their own")
