"""How well views hold the true texts, and how large they are.

python benchmarks/views.py MODEL LABELLED...

A text is held if nine tenths of its box lie in one rectangle. Sizes are areas over that of the view's frame.
"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

import komawari
from comicpage.datasets.labelled import read_labelled
from comicpage.geometry import box_areas, box_overlap
from comicpage.page import Bounds, Page, plan_views

SCREEN = (1264, 1680)


def held(truth: Page, rectangles: list[Bounds]) -> list[bool]:
    texts = np.reshape([box.bounds for box in truth.boxes if box.category == "text"], (-1, 4))
    shown = box_overlap(texts, np.reshape(rectangles, (-1, 4))).max(1, initial=0)
    return list(shown >= 0.9 * box_areas(texts))


def report(pairs: Iterable[tuple[Page, Page]]) -> None:
    """Of true and found pages."""
    hits: dict[str, list[bool]] = {}
    sizes, doubtful = [], []
    for truth, found in pairs:
        sure = replace(found, confidence=None)
        ways = {
            "frames' boxes": [frame.bounds for frame in found.frames],
            "views": found.views(),
            "views, with no doubtful page shown whole": sure.views(),
            f"views for {SCREEN[0]}x{SCREEN[1]}": found.views(SCREEN),
        }
        for way, rectangles in ways.items():
            hits.setdefault(way, []).extend(held(truth, rectangles))
        sizes += [view.area / found.frames[view.frames[0]].shape.area for view in plan_views(sure) if view.frames]
        doubtful.append(found.views() != sure.views())
    for way, own in hits.items():
        print(f"  texts held by {way}: {sum(own)} of {len(own)}, {np.mean(own):.1%}")
    print(f"  mean size of a frame's view: {np.mean(sizes):.3f}; shown whole: {sum(doubtful)} of {len(doubtful)} pages")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    model = komawari.load(sys.argv[1], ["frame", "text"])
    for name in sys.argv[2:]:
        print(name)
        report((s.page, model.detect(s.path, s.page.direction)) for s in read_labelled(Path(name), ("text",)))
