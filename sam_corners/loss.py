"""The training loss."""

import numpy as np
import shapely
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from comicpage.geometry import iou
from sam_corners.decoder import DecoderOutput, cell_centres


def corner_losses(maps: Tensor, answer: DecoderOutput, batch: dict[str, Tensor], kind: str) -> dict[str, Tensor]:
    inside, wanted = batch["inside"].flatten(), batch["corners"].flatten(0, 1)
    weights = inside / inside.sum().clamp(min=1)
    gaps = 2 * (answer.corners - wanted)  # on the published scale, from -1 to 1
    distances = (gaps.abs() if kind == "l1" else gaps.square()).sum(2).mean(1)
    map_errors = cross_entropy(maps, batch["maps"], reduction="none")
    mask_errors = cross_entropy(answer.mask, batch["masks"].flatten(0, 1).float(), reduction="none").mean((1, 2))
    iou_errors = cross_entropy(answer.confidence[:, 1], _ious(answer.corners, wanted), reduction="none")
    losses = {
        "corners": 4 * weights @ distances,
        "mask": 4 * weights @ mask_errors,
        "confidence": 0.5 * cross_entropy(answer.confidence[:, 0], inside.float()) + weights @ iou_errors,
        "maps": 3 * map_errors[:, 0].mean() + 20 * (map_errors[:, 1:] * (1 + batch["maps"][:, 1:])).mean(),
    }
    if answer.heat is not None:
        losses["heat"] = 0.25 * weights @ _heat_errors(answer.heat, wanted)
    return losses


def _heat_errors(heat: Tensor, corners: Tensor) -> Tensor:
    """Cross-entropy against each corner shared out among the cells around it."""

    def shares(places: Tensor, count: int) -> Tensor:
        near = (1 - count * (places[..., None] - cell_centres(count, heat.device)).abs()).clamp(min=1e-6)
        return near / near.sum(2, keepdim=True)

    wanted = shares(corners[..., 1], heat.shape[2])[..., None] * shares(corners[..., 0], heat.shape[3])[:, :, None]
    return -(wanted.flatten(2) * heat.flatten(2).log_softmax(2)).sum(2).mean(1)


def _ious(found: Tensor, wanted: Tensor) -> Tensor:
    hulls = (shapely.convex_hull(shapely.multipoints(np.nan_to_num(c.detach().cpu().numpy()))) for c in (found, wanted))
    return torch.tensor([iou(a, b) for a, b in zip(*hulls, strict=True)], device=found.device).clamp(max=1)
