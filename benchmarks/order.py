"""Reading order alone: the pages of a labelled set whose true polygons it puts in another order.

python benchmarks/order.py LABELLED

Its upright pages are also laid side by side in pairs, and placed on an image in the ways that spreads are.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from comicpage.datasets.labelled import read_labelled
from comicpage.order import reading_order
from comicpage.page import Frame, Page
from comicpage.spreads import is_sideways_spread

PAGE = 700, 1000
# The image's size, and the matrix and the shift that put a spread of 1400 by 1000 on it.
PLACEMENTS = {
    "centred": ((1400, 1000), [[1, 0], [0, 1]], (0, 0)),
    "off centre": ((1700, 1100), [[1, 0], [0, 1]], (10, 10)),
    "askew": ((1700, 1100), [[1, 0.035], [-0.035, 1]], (50, 10)),
    "on an upright sheet": ((1400, 2000), [[1, 0], [0, 1]], (0, 500)),
    "square": ((1400, 700), [[1, 0], [0, 0.7]], (0, 0)),
    "squeezed": (PAGE, [[0.5, 0], [0, 1]], (0, 0)),
}


def is_wrong(page: Page) -> bool:
    return reading_order(page.frames[::-1], page.width, page.height, page.direction) != page.frames


def facing(first: Page, second: Page) -> Page:
    lefts = (0, PAGE[0]) if first.direction == "ltr" else (PAGE[0], 0)
    frames = [
        Frame(np.add(frame.corners * PAGE / (page.width, page.height), (left, 0)))
        for page, left in zip((first, second), lefts, strict=True)
        for frame in page.frames
    ]
    return Page(2 * PAGE[0], PAGE[1], frames, direction=first.direction)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    samples = [sample for sample in read_labelled(Path(sys.argv[1]), ("frame",)) if sample.page.ordered]
    wrong = [sample.path for sample in samples if is_wrong(sample.page)]
    print(*wrong, f"{len(wrong)} of {len(samples)} pages are in the wrong order", sep="\n")
    taken = sum(is_sideways_spread([frame.corners for frame in sample.page.frames]) for sample in samples)
    print(f"{taken} are taken for spreads on their side")
    pages = [page for page in (s.page for s in samples) if 1.25 < page.height / page.width < 1.7 and page.frames[2:]]
    spreads = [facing(a, b) for a, b in zip(pages[::2], pages[1::2], strict=False) if a.direction == b.direction]
    for name, ((width, height), matrix, shift) in PLACEMENTS.items():
        placed = (
            replace(s, width=width, height=height, frames=[Frame(f.corners @ matrix + shift) for f in s.frames])
            for s in spreads
        )
        print(f"spreads, {name}: {sum(map(is_wrong, placed))} of {len(spreads)} are in the wrong order")
    told = sum(is_sideways_spread([frame.corners[:, ::-1] for frame in spread.frames]) for spread in spreads)
    print(f"spreads on their side: {told} of {len(spreads)} are told")
