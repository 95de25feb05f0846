"""The share of pages that keep their texts when they move by a few pixels.

python benchmarks/steadiness.py PAGES MODEL...

PAGES is a folder of images. A page keeps its texts if, after each shift, they pair off with those found before.
"""

import sys
from pathlib import Path

import numpy as np

import komawari
from comicpage.geometry import box_iou
from comicpage.io.images import list_images, read_rgb

SHIFTS = ((0, 3), (3, 0), (6, 6), (2, 9))  # x and y, in pixels of the page
SAME_FROM = 0.5  # IoU


def texts_after(model: komawari.Model, pixels: np.ndarray, x: int, y: int) -> np.ndarray:
    moved = np.pad(pixels, ((y, 0), (x, 0), (0, 0)), "edge")[: pixels.shape[0], : pixels.shape[1]]
    return np.reshape([box.bounds for box in model.detect(moved).boxes], (-1, 4)) - (x, y, x, y)


def keeps_texts(model: komawari.Model, pixels: np.ndarray) -> bool:
    before = texts_after(model, pixels, 0, 0)
    return all(
        len(after) == len(before) and (box_iou(before, after).max(1, initial=0) >= SAME_FROM).all()
        for after in (texts_after(model, pixels, *shift) for shift in SHIFTS)
    )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    paths = list_images(Path(sys.argv[1]))
    for name in sys.argv[2:]:
        finder = komawari.load(name, ["text"])
        print(f"{name}: {sum(keeps_texts(finder, read_rgb(path)) for path in paths)} of {len(paths)} pages")
