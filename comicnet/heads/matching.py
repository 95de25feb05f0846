"""Gives each true box its anchors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from comicnet.heads.anchors import to_offsets
from comicpage.geometry import box_iou, whole_bounds
from comicpage.page import CATEGORIES, Page

MATCHED_FROM = 0.5
BACKGROUND = -1


@dataclass
class Truth:
    """A page's labels at the input's size."""

    boxes: np.ndarray  # (n, 4)
    categories: np.ndarray  # (n,) places in CATEGORIES
    labelled: tuple[str, ...]
    unboxed: np.ndarray  # (categories, h, w): where each may show without a box


def truth_of(page: Page) -> Truth:
    boxes = [frame.bounds for frame in page.frames] + [box.bounds for box in page.boxes]
    categories = [0] * len(page.frames) + [CATEGORIES.index(box.category) for box in page.boxes]
    unboxed = np.zeros((len(CATEGORIES), page.height, page.width), bool)
    for mask, category in zip(unboxed, CATEGORIES, strict=True):
        for x0, y0, x1, y1 in np.reshape(page.ignored(category), (-1, 4)).round().clip(0).astype(int):
            mask[y0:y1, x0:x1] = True
    for text in (box for box in page.boxes if box.category == "text"):  # it hides whatever lettering the art has there
        x0, y0, x1, y1 = whole_bounds(text.bounds)
        unboxed[1, max(y0, 0) : y1, max(x0, 0) : x1] = False
    return Truth(np.array(boxes, np.float32).reshape(-1, 4), np.array(categories, int), page.labelled, unboxed)


def match(boxes: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """For each anchor, the number of its box or BACKGROUND. Every box also takes its best anchor, however poor.

    Both are x0, y0, x1, y1.
    """
    if not len(boxes):
        return np.full(len(anchors), BACKGROUND)
    ious = box_iou(boxes, anchors)
    owners = np.full(len(anchors), BACKGROUND)
    taken = np.flatnonzero(ious.max(0) >= MATCHED_FROM)
    owners[taken] = ious[:, taken].argmax(0)
    for number in ious.max(1).argsort(kind="stable"):  # of two that want one anchor, the closer keeps it
        owners[ious[number].argmax()] = number
    return owners


def assign(
    truth: Truth, anchors: np.ndarray, fork: bool = True, categories: Sequence[str] = CATEGORIES
) -> dict[str, np.ndarray]:
    """`classes` (forks, anchors), `offsets` (forks, anchors, 4), and `known` (categories, anchors).

    An anchor with no box is a negative only for the categories that are known there.
    """
    numbers = np.array([CATEGORIES.index(category) for category in categories])
    labelled = np.isin(CATEGORIES, truth.labelled)
    usable = labelled[truth.categories] & (truth.boxes[:, 2:] - truth.boxes[:, :2] >= 2).all(1)
    groups = usable & (truth.categories == numbers[:, None]) if fork else usable[None]
    classes = np.full((len(groups), len(anchors)), BACKGROUND)
    offsets = np.zeros((*classes.shape, 4), np.float32)
    x, y, width, height = anchors.T
    bounds = np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2]).T
    for number, members in enumerate(groups):
        owners = match(truth.boxes[members], bounds)
        taken = np.flatnonzero(owners != BACKGROUND)
        classes[number, taken] = truth.categories[members][owners[taken]]
        offsets[number, taken] = to_offsets(truth.boxes[members][owners[taken]], anchors[taken])
    return {"classes": classes, "offsets": offsets, "known": known_at(truth, anchors, numbers.tolist())}


def known_at(truth: Truth, anchors: np.ndarray, numbers: list[int]) -> np.ndarray:
    """(categories, anchors): where having no box means that there is nothing. `numbers` are places in CATEGORIES."""
    columns, rows = anchors[:, :2].astype(int).clip(max=np.subtract(truth.unboxed.shape[:0:-1], 1)).T
    return np.isin(CATEGORIES, truth.labelled)[numbers, None] & ~truth.unboxed[numbers][:, rows, columns]
