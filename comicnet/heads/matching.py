"""Gives each true box its anchors."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torchvision.ops import box_convert, box_iou

from comicnet.heads.anchors import to_offsets
from comicpage.page import CATEGORIES

MATCHED_FROM = 0.5
BACKGROUND = -1


@dataclass
class Truth:
    """A page's labels at the input's size."""

    boxes: Tensor  # (n, 4)
    categories: Tensor  # (n,) places in CATEGORIES
    labelled: tuple[str, ...]
    unboxed: Tensor  # (categories, h, w): where each may show without a box


def match(boxes: Tensor, anchors: Tensor) -> Tensor:
    """For each anchor, the number of its box or BACKGROUND. Every box also takes its best anchor, however poor."""
    if not len(boxes):
        return torch.full((len(anchors),), BACKGROUND)
    ious = box_iou(boxes, box_convert(anchors, "cxcywh", "xyxy"))
    best, owners = ious.max(0)
    owners[best < MATCHED_FROM] = BACKGROUND
    peaks, favourites = ious.max(1)
    for number in peaks.argsort(stable=True):  # of two that want one anchor, the closer keeps it
        owners[favourites[number]] = number
    return owners


def assign(truth: Truth, anchors: Tensor, fork: bool) -> dict[str, Tensor]:
    """`classes` (forks, anchors), `offsets` (forks, anchors, 4), and `known` (categories, anchors).

    An anchor with no box is a negative only for the categories that are known there.
    """
    numbers = torch.arange(len(CATEGORIES))
    labelled = torch.tensor([category in truth.labelled for category in CATEGORIES])
    usable = labelled[truth.categories] & (truth.boxes[:, 2:] - truth.boxes[:, :2] >= 2).all(1)
    groups = usable & (truth.categories == numbers[:, None]) if fork else usable[None]
    classes = torch.full((len(groups), len(anchors)), BACKGROUND)
    offsets = torch.zeros(*classes.shape, 4)
    for number, members in enumerate(groups):
        owners = match(truth.boxes[members], anchors)
        taken = owners != BACKGROUND
        classes[number, taken] = truth.categories[members][owners[taken]]
        offsets[number, taken] = to_offsets(truth.boxes[members][owners[taken]], anchors[taken])
    height, width = truth.unboxed.shape[1:]
    doubtful = truth.unboxed[:, anchors[:, 1].long().clamp(max=height - 1), anchors[:, 0].long().clamp(max=width - 1)]
    return {"classes": classes, "offsets": offsets, "known": labelled[:, None] & ~doubtful}
