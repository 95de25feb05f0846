"""From what the teachers find on an image to its labels. What they doubt or dispute becomes a region to ignore."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from comicnet.fast.config import BOX_CATEGORIES
from comicpage.geometry import bounds_of, box_areas, box_iou, box_overlap
from comicpage.page import Bounds, Box, Page

LEAST_LINE = 0.55  # the detector's mean over a line
LINE_GAP = 0.45  # of a line's thickness, between the boxes of two lines of one block
BLURRED_BELOW = 0.45  # the share of a page's texts that lines cover
SURE_LOOK, LIKELY_LOOK, POSSIBLE_LOOK = 0.75, 0.4, 0.3  # `fast`'s scores
SURE_OWL, POSSIBLE_OWL = {"face": 0.19, "body": 0.24}, 0.1
SAME = 0.5  # IoU
INSIDE = 0.8  # a box that lies this much in a sure one is a part of it


@dataclass
class Findings:
    """Rows as `Teachers` gives them."""

    lines: np.ndarray
    first_look: np.ndarray
    second_look: np.ndarray  # larger, and in a mirror
    owl: np.ndarray | None = None

    def looks(self, category: str, least: float) -> tuple[np.ndarray, np.ndarray]:
        first, second = (
            rows[(rows[:, 5] == BOX_CATEGORIES.index(category)) & (rows[:, 4] >= least), :5]
            for rows in (self.first_look, self.second_look)
        )
        return first, second


def labelled(page: Page, found: Findings) -> Page:
    """A page of the same size and direction, with texts, faces and bodies."""
    page = Page(page.width, page.height, direction=page.direction, labelled=BOX_CATEGORIES)
    for category in BOX_CATEGORIES:
        sure, doubtful = _texts(page, found) if category == "text" else _people(page, found, category)
        page.boxes += [Box(category, tuple(row)) for row in sure.round().tolist()]
        doubtful = doubtful[_shares_inside(doubtful, sure) < INSIDE]
        page.ignored(category).extend(map(tuple, _distinct(doubtful).round().tolist()))
    return page


def _shares_inside(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    return box_overlap(boxes[:, :4], others[:, :4]).max(1, initial=0) / box_areas(boxes[:, :4]).clip(1)


def _best_iou(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    return box_iou(boxes[:, :4], others[:, :4]).max(1, initial=0)


def _distinct(boxes: np.ndarray, same: float = SAME) -> np.ndarray:
    """Of boxes that show one thing, the first."""
    kept: list[int] = []
    for number, row in enumerate(box_iou(boxes[:, :4], boxes[:, :4])):
        kept += [number] * bool((row[kept] < same).all())
    return boxes[kept, :4]


def _agreed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return second[_best_iou(second, first) > 0.6]


def _people(page: Page, found: Findings, category: str) -> tuple[np.ndarray, np.ndarray]:
    """Sure where `fast` agrees with itself or with OWL-ViT, or where OWL-ViT is sure and has no rival box."""
    sure = [_agreed(*found.looks(category, SURE_LOOK))]
    doubtful = list(found.looks(category, POSSIBLE_LOOK))
    if found.owl is not None:
        scores = found.owl[:, 4] if category == "face" else found.owl[:, 5]
        possible = found.owl[np.argsort(-scores)[: np.count_nonzero(scores > POSSIBLE_OWL)], :4]
        likely = np.concatenate(found.looks(category, LIKELY_LOOK)[::-1])
        seconded = likely[_best_iou(likely, possible) > SAME]
        strong = possible[: np.count_nonzero(scores > SURE_OWL[category])]
        # Our faces end at the eyebrows, and OWL-ViT's take in the forehead; its bodies are the better ones.
        sure = [*sure, seconded, strong] if category == "face" else [strong, seconded, *sure]
        doubtful += [
            possible,
            found.owl[found.owl[:, 6:].max(1) > 1.2 * POSSIBLE_OWL] if category == "body" else possible,
        ]
    boxes = _distinct(np.concatenate([rows[:, :4] for rows in sure]), 0.3 if category == "face" else 0.4)
    # One box in another may be a part, a group or somebody behind.
    inside = box_overlap(boxes, boxes) > INSIDE * box_areas(boxes)[:, None]
    unclear = np.tril(inside | inside.T, -1).any(1)
    return boxes[~unclear], np.concatenate([boxes[unclear], *(rows[:, :4] for rows in doubtful)])


def _texts(page: Page, found: Findings) -> tuple[np.ndarray, np.ndarray]:
    """`fast`'s boxes, where a block of lines or its other look agrees. It cuts lines, so each grows to hold its own.

    The line detector alone would not do: on old print it misses lines, and it cannot tell where a balloon ends.
    """
    lines = found.lines[found.lines[:, 4] > LEAST_LINE, :4]
    first, second = found.looks("text", LIKELY_LOOK)
    blocks, likely = _blocks(page, lines), np.concatenate([second, first])[:, :4]
    rows, columns = np.nonzero(box_iou(likely, blocks) > 0.55)
    agreed = _agreed(first, second)[:, :4]
    ours = box_overlap(agreed, lines) > 0.55 * box_areas(lines)
    sure = [_around(likely[row], blocks[column]) for row, column in zip(rows, columns, strict=True)]
    sure += [_around(box, *lines[own]) for box, own in zip(agreed, ours, strict=True) if own.any()]
    boxes = _distinct(np.reshape(sure, (-1, 4)), 0.4)
    areas = box_areas(boxes)
    tangled = (box_overlap(boxes, boxes) > 0.35 * np.minimum.outer(areas, areas)).sum(1) > 1
    doubtful = [boxes[tangled], blocks, likely[_shares_inside(likely, boxes[~tangled]) < 0.6]]
    if len(agreed) > 3 and box_overlap(agreed, lines).sum() < BLURRED_BELOW * box_areas(agreed).sum():
        doubtful = [np.array([(0, 0, page.width, page.height)])]  # both teachers will have missed some
    return boxes[~tangled], np.concatenate(doubtful)


def _around(*boxes: np.ndarray) -> Bounds:
    return bounds_of(np.reshape(boxes, (-1, 2)))


def _blocks(page: Page, lines: np.ndarray) -> np.ndarray:
    """Boxes around the lines that follow each other."""
    sizes = lines[:, 2:] - lines[:, :2]
    vertical = (page.direction == "rtl") & (sizes[:, 1] > 1.3 * sizes[:, 0])
    thickness = np.where(vertical, sizes[:, 0], sizes[:, 1])
    shared = np.minimum(lines[:, None, 2:], lines[:, 2:]) - np.maximum(lines[:, None, :2], lines[:, :2])
    columns = vertical[:, None] | vertical
    along, across = np.where(columns, shared.T[::-1], shared.T)
    lengths, thinner = np.where(vertical, sizes[:, 1], sizes[:, 0]), np.minimum.outer(thickness, thickness)
    stacked = (along > 0.55 * np.minimum.outer(lengths, lengths)) & (
        across > -np.where(columns, 0.5, LINE_GAP) * thinner
    )
    in_line = (along > 0.15 * thinner) & (across > 0.6 * thinner)
    alike = columns | (thinner > 0.5 * np.maximum.outer(thickness, thickness))
    count, groups = connected_components((stacked | in_line) & alike)
    blocks = [_around(*lines[groups == group]) for group in range(count)]
    return np.reshape(blocks, (-1, 4))
