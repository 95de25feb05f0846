"""Trains each of the head's networks on its examples."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from comicnet.layout import ops
from comicnet.layout.features import Features
from comicnet.layout.head import LayoutHead
from comicnet.layout.order import OrderNet, pair_features
from comicnet.layout.outlines import RADII, OutlineNet
from comicnet.layout.selector import OVERLAPPING, Selector, Verdicts, move_units, select
from comicnet.layout.speakers import SpeakerNet
from comicpage.metrics.frames import RIGHT_FROM
from comicpage.runtime.progress import notify
from komawari.training.optimisers import muon_and_adamw
from recipes.layout.examples import Example, Examples

MATCHED_FROM, EXACT_FROM = 0.55, 0.85  # IoU
CALIBRATION_SHARE = 0.12  # of the pages, which the selector does not see

binary = partial(functional.binary_cross_entropy_with_logits, reduction="none")


def fit(
    network: nn.Module, examples: list[Example], loss: Callable[..., Tensor], epochs: int, batch: int, rate: float
) -> None:
    """`loss` takes the network and a stack of examples of one shape. A step takes a few stacks, of `batch` in all."""
    rng, by_shape = np.random.default_rng(0), defaultdict(list)
    for example in examples:
        by_shape[tuple(part.shape for part in example)].append(example)
    optimisers, done, total = muon_and_adamw(network, rate, rate), 0, epochs * len(examples)
    network.train()
    for epoch in range(epochs):
        stacks = [
            [group[n] for n in rows]
            for group in by_shape.values()
            for rows in np.array_split(rng.permutation(len(group)), -(-2 * len(group) // batch))
        ]
        summed, waiting = 0.0, 0
        for number in rng.permutation(len(stacks)):
            parts = (torch.stack(part) for part in zip(*stacks[number], strict=True))
            (error := loss(network, *(part.float() for part in parts)) / batch).backward()
            summed, waiting = summed + error.item() * batch, waiting + len(stacks[number])
            if waiting >= 0.8 * batch:
                nn.utils.clip_grad_norm_(network.parameters(), 1)
                optimisers.step(done, total)
                network.zero_grad()
                done, waiting = done + waiting, 0
        notify(f"{type(network).__name__}, epoch {epoch + 1}: loss {summed / max(len(examples), 1):.4f}")
    network.eval()


def selector_loss(selector: Selector, *example: Tensor) -> Tensor:
    """Each frame is matched to the candidate that fits it best; of near twins, to the one that scores higher."""
    features, (quads, owners, ious, true_quads, shaped, _) = Features(*example[:4]), example[4:]
    verdicts = selector(features)
    rivals = (owners[:, :, None] == owners[:, None]) & ops.precedes(-ious - 0.03 * verdicts.frames.detach().sigmoid())
    matched = ((ious > MATCHED_FROM) & ~rivals.any(1)).float()
    near = (ious > 0.65).float()

    # A frame's twin may stand in for it, so it may go with the frame's true neighbours too.
    stands = ((matched > 0) | (ious > EXACT_FROM)).float()
    both = stands[:, :, None] * stands[:, None] * (owners[:, :, None] != owners[:, None])
    asked = (features.pairs[..., 0] > OVERLAPPING) * matched[:, :, None] * (1 - torch.eye(ious.shape[1]))

    normals = ops.lengths_and_normals(quads)[1]
    true_normals = ops.lengths_and_normals(true_quads)[1]
    moves = normals[..., None, :] * (verdicts.moves * move_units(quads))[..., None]
    ends = torch.stack([quads, ops.turned(quads, 1)], 3) + moves
    misses = ((ends - true_quads[..., None, :]) * true_normals[..., None, :]).sum(4).abs()
    terms = [
        binary(verdicts.frames, matched),
        0.3 * binary(verdicts.exact, (ious > EXACT_FROM).float()) * matched,
        0.5 * binary(verdicts.shaped, shaped) * near,
        0.3 * binary(verdicts.together, both) * asked,
        0.4 * torch.log1p(2 * misses).mean((2, 3)) * near * (0.3 + 0.7 * matched),
    ]
    return torch.stack([term.sum() for term in terms]).sum()


def outline_loss(outliner: OutlineNet, unrolled: Tensor, radii: Tensor) -> Tensor:
    wanted = (1 - (radii[..., None] - RADII).abs() / (RADII[1] - RADII[0])).relu()
    return -(outliner(unrolled).log_softmax(2) * wanted).sum(2).mean(1).sum()


def order_loss(order: OrderNet, quads: Tensor, sizes: Tensor, whole_page: Tensor) -> Tensor:
    """The shapes are moved about a little, as a detection's are. Neighbours in the order count most."""
    extents = (quads.amax(2, keepdim=True) - quads.amin(2, keepdim=True)).amin(3, keepdim=True)
    quads = quads + extents * 0.012 * torch.rand(len(quads), 1, 1, 1) * torch.randn_like(quads)
    features = pair_features(quads, sizes[:, None], bool(whole_page.shape[1]))
    later = torch.arange(quads.shape[1])[:, None] - torch.arange(quads.shape[1])
    logits = order(features, torch.ones_like(features[..., 0]))
    return (functional.softplus(-logits) * (later > 0) / later.clamp(min=1).sqrt()).sum((1, 2)).add(1).log().sum()


def speaker_loss(speaker: SpeakerNet, features: Tensor, right: Tensor, known: Tensor) -> Tensor:
    logits = functional.pad(speaker(features, torch.ones_like(right)), (0, 1))
    right = torch.cat([right, 1 - right.amax(2, keepdim=True)], 2)
    return (known * (logits.logsumexp(2) - (logits - 50 * (1 - right)).logsumexp(2))).sum()


def calibrate(selector: Selector, examples: list[Example]) -> None:
    """Fit the confidence: a logistic regression from a selection's signs to whether its page is right."""
    rows, outcomes = [], []
    for *parts, _, owners, ious, _, _, count in examples:
        features = Features(*(part.float()[None] for part in parts))
        with torch.no_grad():
            verdicts = Verdicts(*(part[0] for part in selector(features)))
        chosen, signs = select(verdicts, Features(*(part[0] for part in features)))
        rows.append(signs)
        outcomes.append(chosen.sum() == count == len(owners[chosen & (ious > RIGHT_FROM - 0.03)].unique()))
    signs, right = torch.stack(rows), torch.stack(outcomes).float()
    notify(f"held-out pages with every frame right: {right.mean():.3f}")
    layer, optimiser = selector.confidence, torch.optim.LBFGS(selector.confidence.parameters(), 0.5, 200)

    def error() -> Tensor:
        optimiser.zero_grad()
        (loss := (binary(layer(signs)[:, 0], right).sum() + layer.weight.square().sum()) / len(right)).backward()
        return loss

    optimiser.step(error)


def train_head(views: list[Examples], orders: list[Example], epochs: float = 1) -> LayoutHead:
    """Each of `views` has the same pages in the same order. `epochs` scales each network's number of them."""
    torch.manual_seed(0)
    head, held = LayoutHead(), max(1, round(CALIBRATION_SHARE * len(views[0].frames)))
    for network, examples, loss, count, batch, rate in (
        (head.selector, [e for view in views for e in view.frames[held:]], selector_loss, 8, 48, 2e-3),
        (head.outliner, [e for view in views for e in view.outlines], outline_loss, 5, 32, 3e-3),
        (head.order, orders, order_loss, 14, 128, 3e-3),
        (head.speaker, [e for view in views for e in view.speakers], speaker_loss, 5, 128, 2e-3),
    ):
        fit(network, examples, loss, max(1, round(epochs * count)), batch, rate)
    calibrate(head.selector, [example for view in views for example in view.frames[:held]])
    return head
