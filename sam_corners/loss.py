"""The training loss."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from comicnet.learner import DIFFICULTY
from sam_corners.decoder import DecoderOutput, cell_centres

IOU_SAMPLES = 32  # a side


def corner_losses(maps: Tensor, answer: DecoderOutput, batch: dict[str, Tensor], kind: str) -> dict[str, Tensor]:
    inside, wanted = batch["inside"].flatten(), batch["corners"].flatten(0, 1)
    weights = inside / inside.sum().clamp(min=1)
    gaps = 2 * (answer.corners - wanted)  # on the published scale, from -1 to 1
    distances = (gaps.abs() if kind == "l1" else gaps.square()).sum(2).mean(1)
    map_errors = cross_entropy(maps, batch["maps"], reduction="none")
    mask_errors = cross_entropy(answer.mask, batch["masks"].flatten(0, 1).float(), reduction="none").mean((1, 2))
    ious = quad_ious(answer.corners.detach(), wanted)
    iou_errors = cross_entropy(answer.confidence[:, 1], ious, reduction="none")
    losses = {
        "corners": 4 * weights @ distances,
        "mask": 4 * weights @ mask_errors,
        "confidence": 0.5 * cross_entropy(answer.confidence[:, 0], inside.float()) + weights @ iou_errors,
        "maps": 3 * map_errors[:, 0].mean() + 20 * (map_errors[:, 1:] * (1 + batch["maps"][:, 1:])).mean(),
    }
    if answer.heat is not None:
        losses["heat"] = 0.25 * weights @ _heat_errors(answer.heat, wanted)
    # A page is as wrong as its worst answer, which is right from an IoU of 0.85 and hopeless below 0.6.
    return losses | {DIFFICULTY: (inside * (4 * (0.85 - ious)).clamp(0, 1)).view(len(maps), -1).amax(1)}


def _heat_errors(heat: Tensor, corners: Tensor) -> Tensor:
    """Cross-entropy against each corner shared out among the cells around it."""

    def shares(places: Tensor, count: int) -> Tensor:
        near = (1 - count * (places[..., None] - cell_centres(count, heat.device)).abs()).clamp(min=1e-6)
        return near / near.sum(2, keepdim=True)

    wanted = shares(corners[..., 1], heat.shape[2])[..., None] * shares(corners[..., 0], heat.shape[3])[:, :, None]
    return -(wanted.flatten(2) * heat.flatten(2).log_softmax(2)).sum(2).mean(1)


def quad_ious(first: Tensor, second: Tensor) -> Tensor:
    """The IoU of convex quadrilaterals (n, 4, 2), to about 0.01, from a grid over each pair. It stays on the device."""
    both = torch.stack([first, second])
    low, high = both.amin((0, 2))[:, None], both.amax((0, 2))[:, None]
    both = IOU_SAMPLES * (both - low) / (high - low).clamp(min=1e-6)
    x, y = (both - both.mean(2, keepdim=True)).unbind(3)
    both = both.take_along_dim(torch.atan2(y, x).argsort(2)[..., None], 2)
    along = both.roll(-1, 2) - both
    along = along / along.norm(dim=3, keepdim=True).clamp(min=1e-6)
    places = torch.arange(IOU_SAMPLES, device=both.device) + 0.5
    (x, y), (dx, dy) = (part[..., None, None].unbind(3) for part in (both, along))
    depths = dx * (places[:, None] - y) - dy * (places - x)
    covered = (depths.amin(2) + 0.5).clamp(0, 1)
    return (covered.amin(0).sum((1, 2)) / covered.amax(0).sum((1, 2)).clamp(min=1e-6)).nan_to_num()
