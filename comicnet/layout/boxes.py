"""From the detection layers' outputs to texts, faces and bodies, each in its frame. Coordinates are input pixels."""

from typing import NamedTuple

import torch
from torch import Tensor

from comicnet.heads.anchors import PYRAMID_LEVELS, VARIANCES
from comicnet.heads.decoding import LOWEST_SCORE, NMS_IOU, VOTING_IOU
from comicnet.layout import ops
from comicnet.layout.interface import KIND, SPEAKER_SHOWN, TO_SPEAKER, UNIT_DISTANCE
from comicpage.assignment import HELD_FROM

TEXT, FACE, BODY = 1, 2, 3
MOST_BOXES = 200
VOTING_FROM = 0.1  # the score of a box that is averaged into the one that suppresses it
NESTED_FROM = 0.6  # the share of the smaller of two texts that they have in common
APART = 5000.0  # boxes of two classes are shifted by this, so that one pass of NMS serves all


class Boxes(NamedTuple):
    """Best first."""

    bounds: Tensor  # (m, 4)
    scores: Tensor
    classes: Tensor
    kinds: Tensor  # (m, 3) logits, all 0 from a network that knows no kinds
    speakers: Tensor  # (m, 2): where a text's cells take its speaker's face to be
    shown: Tensor  # the logit that its frame shows that speaker


def decode(detections: Tensor, scripts: Tensor, shapes: Tensor, size: Tensor) -> Boxes:
    """Detections (forks, anchors, 5) and scripts (anchors, channels), for anchors of shapes (levels, per cell, 2).

    A network that has no scripts gives one row of zeros.
    """
    count, chances = detections.shape[1], detections[..., 4].flatten().sigmoid()
    found = ops.reaching(chances, LOWEST_SCORE)
    offsets, scores, classes = detections.flatten(0, 1)[found], chances[found], found // count + TEXT
    (centres, sides), script = _anchors(found % count, shapes, size), scripts[found % scripts.shape[0]]
    middles = centres + VARIANCES[0] * offsets[:, :2] * sides
    halves = sides * (VARIANCES[1] * offsets[:, 2:4]).clamp(max=4).exp() / 2
    low = (middles - halves).relu().minimum(size - 1)
    bounds = torch.cat([low, (middles + halves).minimum(size).maximum(low + 1)], 1)

    apart = bounds + APART * classes[:, None]
    kept, voters = ops.nms(apart, scores, NMS_IOU, MOST_BOXES), ops.reaching(scores, VOTING_FROM)
    shared, areas = ops.shared_areas(apart[kept], apart[voters]), ops.areas_of(bounds)
    weights = ((1 + 1 / VOTING_IOU) * shared > areas[kept, None] + areas[voters]) * scores[voters]
    speakers = centres + UNIT_DISTANCE * script[:, TO_SPEAKER]
    values = torch.cat([bounds, script[:, KIND], speakers, script[:, SPEAKER_SHOWN, None]], 1)
    means = (weights @ values[voters] + 1e-3 * values[kept]) / (weights.sum(1, keepdim=True) + 1e-3)
    bounds, kinds, speakers, shown = means.split([4, 3, 2, 1], 1)
    boxes = Boxes(bounds, scores[kept], classes[kept], kinds, speakers, shown[:, 0])

    texts, areas = boxes.classes == TEXT, ops.areas_of(bounds)
    nested = (ops.shared_areas(bounds, bounds) > NESTED_FROM * areas[:, None].minimum(areas)) & texts[:, None] & texts
    alone = ops.suppressed_greedily(areas > 0, boxes.scores, nested).nonzero()[:, 0]
    return Boxes(*(part[alone] for part in boxes))


def _anchors(numbers: Tensor, shapes: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
    """The centres and the sizes of some of `pyramid_anchors`."""
    steps = torch.tensor([float(level.step) for level in PYRAMID_LEVELS])
    columns, rows = (size[:, None] / steps).ceil().long()
    cells, ends = numbers // shapes.shape[1], (columns * rows).cumsum(0)
    levels = (cells[:, None] >= ends).long().sum(1)
    cells, columns = cells - (ends - columns * rows)[levels], columns[levels]
    centres = (torch.stack([cells % columns, cells // columns], 1) + 0.5) * steps[levels, None]
    return centres, shapes.flatten(0, 1)[levels * shapes.shape[1] + numbers % shapes.shape[1]]


def frames_of(bounds: Tensor, quads: Tensor, real: Tensor) -> Tensor:
    """The frame that shows most of each box, or -1; of two that show it alike, the smaller. Only `real` ones count."""
    grid = ops.cell_centres(4, 4) / 4
    points = (bounds[:, None, :2] + grid * (bounds[:, None, 2:] - bounds[:, None, :2])).flatten(0, 1)
    inside = (ops.depths_in(quads, points).amin(1) / 4 + 0.5).clamp(0, 1)
    shares = inside.reshape(quads.shape[0], -1, len(grid)).mean(2).T * real
    most = shares.amax(1, keepdim=True)
    smallest = torch.where(shares >= 0.9 * most, ops.areas_of(ops.inner_boxes(quads)), 1e9).argmin(1)
    return torch.where(most[:, 0] > HELD_FROM, smallest, -1)


def turns_of(bounds: Tensor, frames: Tensor, quads: Tensor, ranks: Tensor, real: Tensor) -> Tensor:
    """(2, m): when each box is read, either way: its frame's rank (2, n), or a quarter off that of the nearest one."""
    low, high = quads.amin(1), quads.amax(1)
    gaps = (low - bounds[:, None, 2:]).maximum(bounds[:, None, :2] - high).relu().square().sum(2)
    nearest = torch.where(frames >= 0, frames, (gaps + 1e9 * (1 - real)).argmin(1))
    (x, y), (left, top), (right, bottom) = ((bounds[:, :2] + bounds[:, 2:]) / 2).T, low[nearest].T, high[nearest].T
    early = (y < top) | ((y < bottom) & torch.stack([2 * x < left + right, 2 * x > left + right]))
    return (ranks[:, nearest] + (frames < 0) * (0.25 - 0.5 * early)) * real.amax(0)
