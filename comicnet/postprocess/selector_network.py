"""The selector's network, in torch. Finding frames runs its ONNX export."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from comicnet.postprocess.features import PAIR_FEATURES, POINT_FEATURES, SHAPE_FEATURES

WIDTH, EMBEDDING = 32, 16


def _mlp(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


class SelectorNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.point = _mlp(POINT_FEATURES, WIDTH, EMBEDDING)
        self.candidate = _mlp(2 * EMBEDDING + SHAPE_FEATURES, 2 * WIDTH, 1 + EMBEDDING)
        self.pair = _mlp(2 * EMBEDDING + PAIR_FEATURES, 2 * WIDTH, WIDTH, 1)

    def forward(self, points: Tensor, shapes: Tensor, pairs: Tensor, overlaps: Tensor) -> tuple[Tensor, Tensor]:
        """The arrays of `Candidates` -> a score for each candidate, and a penalty of 0 or more for each pair."""
        along = self.point(points)
        worst_stretch = nn.functional.avg_pool1d(along.transpose(1, 2), 4, 2).amax(2)
        own = self.candidate(torch.cat([along.mean(1), worst_stretch, shapes], 1))
        both = torch.cat([own[pairs[:, 0], 1:], own[pairs[:, 1], 1:], 2 * overlaps], 1)
        # The last term starts training from the rule that frames overlap little.
        return 4 * own[:, 0], 4 * nn.functional.softplus(self.pair(both)[:, 0] + 6 * overlaps[:, 1] - 2)
