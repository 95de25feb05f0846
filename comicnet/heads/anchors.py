"""Anchors, and boxes as offsets from them. Boxes are x0, y0, x1, y1 in input pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

VARIANCES = (0.1, 0.2)  # of the centre and of the size: SSD's units for offsets


@dataclass(frozen=True)
class Level:
    """One feature map's share of the anchors."""

    channels: int
    step: int
    shapes: tuple[tuple[float, float], ...]  # the width and height of each anchor of a cell


def shapes_of(size: float, *ratios: float) -> tuple[tuple[float, float], ...]:
    """A square, then a wide and a tall box of its area for each ratio."""
    stretches = [1, *(math.sqrt(ratio) ** power for ratio in ratios for power in (1, -1))]
    return tuple((size * stretch, size / stretch) for stretch in stretches)


PYRAMID_LEVELS = tuple(
    Level(64 if step == 8 else 128, step, shapes_of(size, 3) + shapes_of(math.sqrt(size * larger), 1.8, 4.5))
    for step, (size, larger) in zip((8, 16, 32, 64, 128), pairwise((15, 34, 72, 140, 260, 440)), strict=True)
)


def lay_anchors(levels: Sequence[Level], grids: Sequence[tuple[int, int]]) -> np.ndarray:
    """(anchors, 4) as centre and size: level by level, row by row, cell by cell. A grid is rows, columns."""
    anchors = []
    for level, grid in zip(levels, grids, strict=True):
        centres = (np.indices(grid)[::-1].reshape(2, -1).T + 0.5) * level.step
        anchors.append(np.concatenate(np.broadcast_arrays(centres[:, None], np.array(level.shapes)), 2).reshape(-1, 4))
    return np.concatenate(anchors, dtype=np.float32)


@lru_cache(maxsize=32)
def pyramid_anchors(width: int, height: int, levels: tuple[Level, ...] = PYRAMID_LEVELS) -> np.ndarray:
    grids = [(math.ceil(height / level.step), math.ceil(width / level.step)) for level in levels]
    return lay_anchors(levels, grids)


def to_offsets(boxes: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    shift = ((boxes[:, :2] + boxes[:, 2:]) / 2 - anchors[:, :2]) / anchors[:, 2:]
    return np.hstack([shift / VARIANCES[0], np.log((boxes[:, 2:] - boxes[:, :2]) / anchors[:, 2:]) / VARIANCES[1]])


def to_boxes(offsets: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    centres = anchors[:, :2] + VARIANCES[0] * offsets[:, :2] * anchors[:, 2:]
    halves = anchors[:, 2:] * np.exp((VARIANCES[1] * offsets[:, 2:]).clip(max=4)) / 2
    return np.hstack([centres - halves, centres + halves])
