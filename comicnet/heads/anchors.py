"""Anchors, and boxes as offsets from them. Boxes are x0, y0, x1, y1 in input pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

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


def lay_anchors(levels: Sequence[Level], grids: Sequence[tuple[int, int]]) -> Tensor:
    """(anchors, 4) as centre and size: level by level, row by row, cell by cell. A grid is rows, columns."""
    anchors = []
    for level, (rows, columns) in zip(levels, grids, strict=True):
        centres = (torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).flip(1) + 0.5) * level.step
        parts = torch.broadcast_tensors(centres[:, None], torch.tensor(level.shapes))
        anchors.append(torch.cat(parts, 2).flatten(0, 1))
    return torch.cat(anchors)


def to_offsets(boxes: Tensor, anchors: Tensor) -> Tensor:
    shift = ((boxes[:, :2] + boxes[:, 2:]) / 2 - anchors[:, :2]) / anchors[:, 2:]
    return torch.cat([shift / VARIANCES[0], ((boxes[:, 2:] - boxes[:, :2]) / anchors[:, 2:]).log() / VARIANCES[1]], 1)


def to_boxes(offsets: Tensor, anchors: Tensor) -> Tensor:
    centres = anchors[:, :2] + VARIANCES[0] * offsets[:, :2] * anchors[:, 2:]
    halves = anchors[:, 2:] * (VARIANCES[1] * offsets[:, 2:]).clamp(max=4).exp() / 2
    return torch.cat([centres - halves, centres + halves], 1)
