"""Scores the candidates in each other's light, moves their sides, and picks the page's frames."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from comicnet.layout import ops
from comicnet.layout.candidates import SAMPLES
from comicnet.layout.features import (
    MEAN_CORE,
    OWN_LEVEL,
    PAIR_FEATURES,
    POINT_FEATURES,
    SHAPE_FEATURES,
    SIDE_FEATURES,
    Features,
)

WIDTH, HEADS, LAYERS = 96, 4, 3
POINT_WIDTH, SIDE_WIDTH, PAIR_WIDTH = 16, 48, 24
LIKELY_FROM = 0.35  # the chance of a candidate that is taken unless a better one contradicts it
POSSIBLE_FROM, LEAST_CORE = 0.05, 0.6  # the chance and the mean core of one that is taken if it fills a hole
FILLED_FROM = 0.35  # the share of that one in a better one, from which there is no hole
OVERLAPPING = 0.12  # the share of the smaller of two candidates, from which they may exclude each other
TWINS_FROM = 0.8  # the IoU of two candidates for one frame
UNSEEN_BELOW, NOTCHED_BELOW = 0.15, 0.96  # the mean of the map along a side, and of the core
SIGNS = 9


def mlp(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


class Verdicts(NamedTuple):
    """Logits, but for `moves`. Each has a batch axis first."""

    frames: Tensor  # (n): that a candidate is the one for a frame
    exact: Tensor  # (n): that, once moved, it fits the frame closely
    shaped: Tensor  # (n): that its frame is no quadrilateral
    moves: Tensor  # (n, 4, 2): of both ends of each side, outwards, in `move_units`
    together: Tensor  # (n, n): that both of two overlapping candidates are frames, if one is


class Attention(nn.Module):
    """A transformer layer in which each pair's geometry biases the attention, and is part of the message."""

    def __init__(self) -> None:
        super().__init__()
        self.before, self.between = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.projections, self.bias = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(PAIR_WIDTH, HEADS)
        self.merge = nn.Linear(WIDTH + HEADS * PAIR_WIDTH, WIDTH)
        self.feed_forward = mlp(WIDTH, 2 * WIDTH, WIDTH)

    def forward(self, x: Tensor, pairs: Tensor) -> Tensor:
        parts = self.projections(self.before(x)).reshape(x.shape[0], -1, 3 * HEADS, WIDTH // HEADS).transpose(1, 2)
        queries, keys, values = parts.split(HEADS, 1)
        logits = queries @ keys.transpose(2, 3) * (WIDTH // HEADS) ** -0.5 + 3 * self.bias(pairs).permute(0, 3, 1, 2)
        weights = logits.softmax(3)
        messages = torch.cat([(weights @ values).transpose(1, 2), weights.transpose(1, 2) @ pairs], 3)
        x = x + self.merge(messages.flatten(2))
        return x + self.feed_forward(self.between(x))


class Selector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.point, self.dropout = nn.Linear(POINT_FEATURES, POINT_WIDTH), nn.Dropout(0.1)
        self.side = mlp((SAMPLES + 2) * POINT_WIDTH + SIDE_FEATURES, SIDE_WIDTH, SIDE_WIDTH)
        self.candidate = mlp(4 * SIDE_WIDTH + SHAPE_FEATURES, WIDTH, WIDTH)
        self.pair = mlp(PAIR_FEATURES, PAIR_WIDTH, PAIR_WIDTH)
        self.layers = nn.ModuleList(Attention() for _ in range(LAYERS))
        self.norm, self.heads = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 + 4 * 16 + 2 * PAIR_WIDTH)
        self.move, self.together = mlp(SIDE_WIDTH + 16, 48, 2), mlp(PAIR_WIDTH, PAIR_WIDTH, 1)
        self.get_parameter("move.2.weight").data *= 0.1
        self.confidence = nn.Linear(SIGNS, 1)

    def forward(self, features: Features) -> Verdicts:
        """`features` have a batch axis first."""
        points = self.point(features.points).relu()
        sides = self.side(torch.cat([points.flatten(3), points.mean(3), points.amax(3), features.sides], 3))
        x = self.candidate(self.dropout(torch.cat([sides.flatten(2), features.shapes], 2)))
        pairs = self.pair(features.pairs)
        for layer in self.layers:
            x = layer(x, pairs)
        logits, hints, first, second = self.heads(self.norm(x)).split([3, 4 * 16, PAIR_WIDTH, PAIR_WIDTH], 2)
        moves = self.move(torch.cat([sides, hints.reshape(x.shape[0], -1, 4, 16)], 3))
        together = self.together((pairs + first[:, :, None] + second[:, None]).relu())[..., 0]
        return Verdicts(*(2 * logits).unbind(2), moves, together + together.transpose(1, 2))  # type: ignore[call-arg]


def move_units(quads: Tensor) -> Tensor:
    """(..., 4, 1), in map pixels."""
    return 1 + 0.01 * ops.extents_of(ops.lengths_and_normals(quads)[0])[..., None]


def select(verdicts: Verdicts, features: Features) -> tuple[Tensor, Tensor]:
    """For one page: which candidates are its frames, and the signs from which its confidence is worked out."""
    chances = verdicts.frames.sigmoid()
    twins = features.pairs[..., 3] > TWINS_FROM
    overlaps, likely = features.pairs[..., 0], chances > LIKELY_FROM
    conflicts = (
        twins
        | ((verdicts.together < 0) & (overlaps > OVERLAPPING))
        | (~likely & (features.pairs[..., 2] > FILLED_FROM))
    )
    # To a reader, a part of the page that is skipped is worse than a doubtful frame.
    wanted = likely | ((chances > POSSIBLE_FROM) & (features.shapes[:, MEAN_CORE] > LEAST_CORE))
    chosen = ops.suppressed_greedily(wanted, chances, conflicts)
    taken, twins = chosen.float(), twins.float()
    # A candidate and its twins share a frame's chance between them.
    doubts, rivals = taken * (1 - twins @ chances).relu(), chances * (taken @ twins < 0.5)
    loose = taken * (-verdicts.exact).sigmoid()
    signs = [(part + 0.01).log() for doubt in (doubts, rivals, loose) for part in (doubt.sum(), doubt.amax(0))]
    signs += [(taken.sum() + 1).log(), taken.amax(0), (torch.ones_like(taken).sum() / (taken.sum() + 1)).log()]
    return chosen, torch.stack(signs)


def shaped_logits(verdicts: Verdicts, features: Features) -> Tensor:
    """A notch is too rare to be learnt well. It shows as a side that no map has, around a core with a part missing."""
    unseen = features.points[..., OWN_LEVEL].mean(2).amin(1) < UNSEEN_BELOW
    return torch.where(unseen & (features.shapes[:, MEAN_CORE] < NOTCHED_BELOW), 1, verdicts.shaped)
