"""The training loss."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from comicnet.fast.config import UNIT_DISTANCE, VOTE_STRIDE
from comicnet.heads.loss import fork_losses

BOX_WEIGHT = 0.35  # of the boxes against the frames, in the trunk that they share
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


def box_losses(
    detections: Tensor, balloons: Tensor, batch: dict[str, Tensor], weights: dict[str, float]
) -> dict[str, Tensor]:
    forks = fork_losses(detections[..., :4], detections[..., 4:], batch, weights)
    errors = functional.binary_cross_entropy_with_logits(balloons[:, 0], batch["balloons"], reduction="none")
    return {name: BOX_WEIGHT * loss for name, loss in forks.items()} | {
        "balloons": (errors * batch["balloons_known"]).mean()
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
