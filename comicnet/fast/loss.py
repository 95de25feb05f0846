"""The training loss."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from comicnet.fast.centres import UNKNOWN, cell_anchors
from comicnet.heads.anchors import VARIANCES
from comicnet.heads.loss import fork_losses
from comicnet.layout.interface import KIND, SPEAKER_SHOWN, TO_SPEAKER, UNIT_DISTANCE, VOTE_STRIDE

BOX_WEIGHT = 0.35  # of the boxes against the frames, in the trunk that they share
GOOD_IOU = 0.85  # from which a box should score 1
FEWEST_SHARES = 4  # for each page of a batch
HOPELESS = 120  # map pixels of side that are missed or invented, from which a page is as wrong as can be


def frame_losses(maps: Tensor, votes: Tensor, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    wanted = batch["maps"]
    errors = functional.binary_cross_entropy_with_logits(maps, wanted, reduction="none")
    near_sides = functional.max_pool2d(wanted[:, 1:].amax(1), 3, 1, 1)

    weights = batch["weights"].flatten() / batch["weights"].sum().clamp(min=1e-6)
    cast = votes.permute(0, 2, 3, 1).flatten(0, 2)
    columns, rows = (torch.arange(count, device=votes.device) for count in votes.shape[:1:-1])
    cells = (torch.stack(torch.meshgrid(columns, rows, indexing="xy"), 2) + 0.5) * VOTE_STRIDE
    misses = side_misses(cast, (batch["quads"] - cells[:, :, None]).flatten(0, 2))
    quality = torch.exp(-3 * misses.detach().mean(2).sum(1))
    return {
        "core": 2 * (errors[:, 0] * (1 + 4 * near_sides)).mean(),
        "sides": 16 * (errors[:, 1:] * (1 + wanted[:, 1:])).mean(),
        # The logarithm keeps one wild side from drowning the many that are nearly right.
        "votes": 0.6 * weights @ torch.log1p(12 * misses).mean((1, 2)),
        "quality": 0.5 * weights @ functional.binary_cross_entropy_with_logits(cast[:, 8], quality, reduction="none"),
    }


def box_losses(outputs: list[Tensor], batch: dict[str, Tensor], weights: dict[str, float]) -> dict[str, Tensor]:
    """`outputs` are the box branch's. `weights` names its forks' categories, in their order."""
    detections, balloons, *scripts = outputs
    if scripts:
        anchors = torch.from_numpy(cell_anchors(*batch["pixels"].shape[2:0:-1])).to(detections.device)
        losses = _centre_losses(detections, anchors, batch, weights) | _script_losses(scripts[0], anchors, batch)
    else:
        losses = fork_losses(detections[..., :4], detections[..., 4:], batch, weights)
    errors = functional.binary_cross_entropy_with_logits(balloons[:, 0], batch["balloons"], reduction="none")
    return {name: BOX_WEIGHT * loss for name, loss in losses.items()} | {
        "balloons": (errors * batch["balloons_known"]).mean()
    }


def _weighted_mean(errors: Tensor, shares: Tensor) -> Tensor:
    """By fork. A batch with next to no boxes of a category does not get to shout."""
    return (errors * shares).sum((0, -1)) / shares.sum((0, -1)).clamp(min=FEWEST_SHARES * len(shares))


def _centre_losses(
    detections: Tensor, anchors: Tensor, batch: dict[str, Tensor], weights: dict[str, float]
) -> dict[str, Tensor]:
    """Generalised IoU for the boxes. A score learns its box's IoU, under the quality focal loss."""
    centres = anchors[:, :2] + VARIANCES[0] * detections[..., :2] * anchors[:, 2:]
    halves = anchors[:, 2:] * (VARIANCES[1] * detections[..., 2:4]).clamp(max=4).exp() / 2
    low, high, (true_low, true_high) = centres - halves, centres + halves, batch["boxes"].chunk(2, -1)
    shared = (high.minimum(true_high) - low.maximum(true_low)).clamp(min=0).prod(-1)
    union = (high - low).prod(-1) + (true_high - true_low).prod(-1) - shared
    hull = (high.maximum(true_high) - low.minimum(true_low)).prod(-1)
    shares, logits = batch["shares"], detections[..., 4]
    located = _weighted_mean(2 - shared / union - union / hull, shares)

    wanted = (shares > 0) * (shared / union / GOOD_IOU).detach().clamp(max=1)
    errors = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    focus = torch.where(shares > 0, 2 * shares, batch["known"] * logits.sigmoid().square())
    scored = (errors * focus).sum((0, 2)) / shares.sum((0, 2)).clamp(min=FEWEST_SHARES * len(shares))
    terms = 4 * located + 2 * scored
    return {name: weight * term for (name, weight), term in zip(weights.items(), terms, strict=True)}


def _script_losses(scripts: Tensor, anchors: Tensor, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    shares, kinds, shown = batch["shares"][:, 0], batch["kinds"], batch["speakers_shown"]
    misnamed = functional.cross_entropy(scripts[..., KIND].mT, kinds.clamp(min=0), reduction="none")
    misses = (scripts[..., TO_SPEAKER] - (batch["speakers"] - anchors[:, :2]) / UNIT_DISTANCE).abs().sum(2)
    unseen = functional.binary_cross_entropy_with_logits(
        scripts[..., SPEAKER_SHOWN], shown.clamp(min=0), reduction="none"
    )
    return {
        "kinds": 0.3 * _weighted_mean(misnamed, shares * (kinds != UNKNOWN)),
        "speakers": 0.2 * _weighted_mean(torch.log1p(2 * misses), shares * (shown == 1))
        + 0.1 * _weighted_mean(unseen, shares * (shown != UNKNOWN)),
    }


@torch.no_grad()
def difficulty(maps: Tensor, wanted: Tensor) -> Tensor:
    """For each page, from 0 to 1, how much of its sides is missed or invented. A side a little off is neither."""
    found, true = (functional.max_pool2d(sides, 2) for sides in (maps[:, 1:].sigmoid(), wanted[:, 1:]))
    near_found, near_true = (functional.max_pool2d(sides, 3, 1, 1) for sides in (found, true))
    wrong = ((true > 0.6) & (near_found < 0.4)) | ((found > 0.4) & (near_true < 0.1))
    return (2 * wrong.sum((1, 2, 3)) / HOPELESS).clamp(max=1)


def side_misses(votes: Tensor, corners: Tensor) -> Tensor:
    """(cells, 4, 2): how far both ends of each true side lie from its voted line, as shares of the frame's extent.

    `corners` (cells, 4, 2) are canonical, and measured from the cell.
    """
    angles = votes[:, 4:8] + torch.arange(-1, 3, device=votes.device) * math.pi / 2
    normals = torch.stack([angles.cos(), angles.sin()], 2)
    ends = torch.stack([corners, corners.roll(-1, 1)], 2)
    reach = (ends * normals[:, :, None]).sum(3)
    lengths = (ends[:, :, 1] - ends[:, :, 0]).norm(dim=2)
    extents = (lengths.roll(1, 1) + lengths.roll(-1, 1)) / 2 + 4
    return (reach - UNIT_DISTANCE * votes[:, :4, None].clamp(max=5).exp()).abs() / extents[..., None]
