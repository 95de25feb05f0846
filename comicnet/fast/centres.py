"""Centre sampling: a box belongs to the cells near its centre, on each level that suits its size.

Matching anchors by IoU leaves a flat box between two rows of them with none, so that its score depends on where it
lies. Here every box gets a patch of cells. Each cell has one square anchor, which is only the unit of its offsets.
"""

import math

import numpy as np

from comicnet.fast.config import BOX_CATEGORIES
from comicnet.heads.anchors import PYRAMID_LEVELS, Level, pyramid_anchors
from comicnet.heads.matching import known_at, truth_of
from comicpage.assignment import assign_boxes
from comicpage.layout import TEXT_KINDS
from comicpage.page import CATEGORIES, Box, Page

CELLS_ACROSS = 3  # of a level's anchor
_SQUARE_LEVELS = tuple(Level(lv.channels, lv.step, ((CELLS_ACROSS * lv.step,) * 2,)) for lv in PYRAMID_LEVELS)
CENTRE_LEVELS = _SQUARE_LEVELS[:4]
SIZE_REACH = 1.75  # a level takes boxes up to this factor from its anchor's size, so most boxes have two levels
CENTRE_SHARE = 0.3  # of a box's width and height: how far from its centre its cells reach
LEAST_REACH = 0.75  # cells, however thin the box
UNKNOWN = -1


def cell_anchors(width: int, height: int) -> np.ndarray:
    """(cells, 4): centre and size."""
    return pyramid_anchors(width, height, CENTRE_LEVELS)


def anchor_shapes(head: str) -> np.ndarray:
    """(levels, anchors of a cell, 2): their widths and heights, under either of `FastConfig`'s box heads."""
    return np.array([level.shapes for level in (_SQUARE_LEVELS if head == "centres" else PYRAMID_LEVELS)], np.float32)


def owners_of(boxes: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """For each cell, the number of its box among (n, 4), or -1. Of two, it takes that whose centre is nearer."""
    if not len(boxes):
        return np.full(len(anchors), -1)
    sizes, units = boxes[:, 2:] - boxes[:, :2], anchors[:, 2]
    size = np.maximum(np.sqrt(sizes.prod(1)), sizes.max(1) / 4).clip(units.min(), units.max())
    reach = np.maximum(CENTRE_SHARE * sizes[:, None], LEAST_REACH / CELLS_ACROSS * units[:, None])
    gaps = np.abs(anchors[:, :2] - (boxes[:, None, :2] + boxes[:, None, 2:]) / 2)
    near = (gaps <= reach).all(2) & (np.abs(np.log(size[:, None] / units)) <= math.log(SIZE_REACH))
    distances = np.where(near, (gaps / (sizes[:, None] + 4)).max(2), np.inf)
    return np.where(near.any(0), distances.argmin(0), -1)


def centre_targets(page: Page) -> dict[str, np.ndarray]:
    """For each fork and cell: its `boxes`; its `shares` of the loss, 0 with no box; and whether that is `known`.

    For each cell: its text's `kinds`, the place of its `speakers`, and `speakers_shown`. A class may be UNKNOWN.
    """
    anchors, assigned = cell_anchors(page.width, page.height), assign_boxes(page)
    usable = [b for b in assigned if b.category in page.labelled and min(np.subtract(b.bounds[2:], b.bounds[:2])) > 1]
    boxes, shares, scripts = [], [], {}
    for category in BOX_CATEGORIES:
        own = [box for box in usable if box.category == category]
        bounds = np.array([*(box.bounds for box in own), (0, 0, 1, 1)], np.float32)
        owners = owners_of(bounds[:-1], anchors)
        cells = np.bincount(owners + 1, minlength=len(own) + 1)[1:]
        boxes.append(bounds[owners])
        shares.append(np.append(np.maximum(cells, 1) ** -0.5, 0)[owners])  # a small box counts for more per cell
        if category == "text":
            kinds = np.array([*(TEXT_KINDS.index(text.kind) if text.kind else UNKNOWN for text in own), UNKNOWN])
            speakers = np.array([*(_speaker_of(text, usable) for text in own), (0, 0, UNKNOWN)], np.float32)[owners]
            scripts = {"kinds": kinds[owners], "speakers": speakers[:, :2], "speakers_shown": speakers[:, 2]}
    known = known_at(truth_of(page), anchors, [CATEGORIES.index(category) for category in BOX_CATEGORIES])
    return scripts | {"boxes": np.stack(boxes), "shares": np.array(shares, np.float32), "known": known}


def _speaker_of(text: Box, boxes: list[Box]) -> tuple[float, float, int]:
    """Where the head of a text's speaker is, and whether its frame shows that speaker."""
    if text.kind != "speech" or not text.character:
        return 0, 0, UNKNOWN
    people = [box for box in boxes if box.category != "text" and box.character == text.character]
    if not (here := [box for box in people if box.frame == text.frame]):
        return 0, 0, UNKNOWN if people else 0  # a balloon or a figure may lie mostly in the next frame
    person = min(here, key=lambda box: box.category != "face")
    x0, y0, x1, y1 = person.bounds
    return (x0 + x1) / 2, (y0 + y1) / 2 if person.category == "face" else y0 + min(x1 - x0, y1 - y0) / 3, 1
