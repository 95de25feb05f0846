"""Reading order alone: the pages of a labelled set whose true polygons it puts in another order.
Both are tried: the rules, and the layout head, which is given maps and votes that are drawn from the polygons.

python benchmarks/order.py LABELLED

Its upright pages are also laid side by side in pairs, and placed on an image in the ways that spreads are.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from comicnet.fast.config import FastConfig
from comicnet.layout.findings import Findings
from comicnet.layout.interface import MAP_STRIDE
from comicnet.layout.looks import look_from
from comicnet.layout.session import run_head
from comicnet.maps import draw_maps
from comicnet.tiling import input_size
from comicnet.transforms import transform_labels
from comicpage.datasets.labelled import read_labelled
from comicpage.geometry import best_quad
from comicpage.metrics.frames import score_page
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


def rules_err(page: Page) -> bool:
    return reading_order(page.frames[::-1], page.width, page.height, page.direction) != page.frames


def head_errs(page: Page) -> bool:
    size = input_size(FastConfig.pixels, np.array([page.width, page.height], float)) / MAP_STRIDE
    small = transform_labels(page, size / (page.width, page.height), np.zeros(2), *size.astype(int).tolist())
    quads = np.reshape([best_quad(frame.corners) for frame in small.frames], (-1, 4, 2))
    maps = draw_maps(small, 1)
    pixels = np.repeat(255 - 255 * maps[1:].max(0)[..., None], 3, 2).astype(np.uint8)
    outputs = run_head(pixels, *look_from(maps[None], quads, np.full(len(quads), 0.9)))
    found = Findings.of(outputs, pixels, pixels)
    return not score_page(small, found.in_order(replace(small, frames=found.frames), "rows")).in_order


def errors(pages: list[Page]) -> str:
    head, rules = (sum(map(errs, pages)) for errs in (head_errs, rules_err))
    return f"of {len(pages)}, the head orders {head} wrongly, and the rules {rules}"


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
    print("pages:", errors([sample.page for sample in samples]))
    taken = sum(is_sideways_spread([frame.corners for frame in sample.page.frames]) for sample in samples)
    print(f"{taken} are taken for spreads on their side")
    pages = [page for page in (s.page for s in samples) if 1.25 < page.height / page.width < 1.7 and page.frames[2:]]
    spreads = [facing(a, b) for a, b in zip(pages[::2], pages[1::2], strict=False) if a.direction == b.direction]
    for name, ((width, height), matrix, shift) in PLACEMENTS.items():
        placed = [
            replace(s, width=width, height=height, frames=[Frame(f.corners @ matrix + shift) for f in s.frames])
            for s in spreads
        ]
        print(f"spreads, {name}:", errors(placed))
    told = sum(is_sideways_spread([frame.corners[:, ::-1] for frame in spread.frames]) for spread in spreads)
    print(f"spreads on their side: {told} of {len(spreads)} are told")
