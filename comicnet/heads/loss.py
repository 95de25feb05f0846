"""The multibox loss, forked and plain."""

import torch
from torch import Tensor
from torch.nn import functional

from comicnet.heads.matching import BACKGROUND

NEGATIVES = 3  # for each positive


def _multibox(offsets: Tensor, wanted: Tensor, errors: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """(L_loc + L_conf) / N. The hardest negatives are mined over the batch, so a page with no box has its say."""
    count = positive.sum()  # masks in place of indexing, which would make the processor wait for a GPU
    ranked = (errors * negative).flatten().sort(descending=True).values
    hardest = ranked * (torch.arange(len(ranked), device=ranked.device) < NEGATIVES * count)
    located = functional.smooth_l1_loss(offsets, wanted, reduction="none").sum(-1)
    return (((located + errors) * positive).sum() + hardest.sum()) / count.clamp(min=1)


def fork_losses(
    offsets: Tensor, logits: Tensor, batch: dict[str, Tensor], weights: dict[str, float]
) -> dict[str, Tensor]:
    """`weights` names the forks' categories, in their order."""
    positive = batch["classes"] != BACKGROUND
    errors = functional.binary_cross_entropy_with_logits(logits[..., 0], positive.float(), reduction="none")
    parts = (part.unbind(1) for part in (offsets, batch["offsets"], errors, positive, ~positive & batch["known"]))
    return {name: weights[name] * _multibox(*fork) for name, *fork in zip(weights, *parts, strict=True)}


def plain_losses(offsets: Tensor, logits: Tensor, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """An anchor with no box may be the background, or any category that is not known there."""
    classes, chances = batch["classes"][:, 0], logits[:, 0].log_softmax(2)
    positive = classes != BACKGROUND
    allowed = functional.pad(~batch["known"].transpose(1, 2), (1, 0), value=True)
    right = torch.where(positive[..., None], functional.one_hot(classes + 1, chances.shape[2]).bool(), allowed)
    errors = -chances.masked_fill(~right, -torch.inf).logsumexp(2)
    return {"multibox": _multibox(offsets[:, 0], batch["offsets"][:, 0], errors, positive, ~positive)}
