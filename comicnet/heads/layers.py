"""A feature pyramid, and the detection layers on it. `fast` and `ssd` are both built from these."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import Conv2dNormActivation

from comicnet.heads.anchors import PYRAMID_LEVELS, Level

RARE = -4.0  # the logit with which every category starts, so that the first steps are not spent on the background


class _Norm(nn.BatchNorm2d):
    def forward(self, x: Tensor) -> Tensor:
        if self.training and x[:, 0].numel() == 1:  # the top level of one small page has no variance
            return functional.batch_norm(x, self.running_mean, self.running_var, self.weight, self.bias)
        return super().forward(x)


_block = partial(Conv2dNormActivation, norm_layer=_Norm)


def _linear(inputs: int, outputs: int) -> nn.Module:
    return _block(inputs, outputs, 1, activation_layer=None)


class FeaturePyramid(nn.Module):
    """Three cheap stages above stride 16, and a top-down path that gives small boxes their context."""

    levels = PYRAMID_LEVELS

    def __init__(self, trunk: nn.Module, channels_8: int, channels_16: int) -> None:
        super().__init__()
        self.trunk = trunk
        self.extras = nn.ModuleList(
            nn.Sequential(_block(inputs, 128, stride=2), _block(128, 128)) for inputs in (channels_16, 128, 128)
        )
        widths = [level.channels for level in self.levels]
        self.across = nn.ModuleList(map(_linear, (channels_8, channels_16, 128, 128, 128), widths))
        self.down = nn.ModuleList(map(_linear, widths[1:], widths[:-1]))
        self.mixes = nn.ModuleList(_block(width, width) for width in widths[:-1])

    def pyramid(self, at_8: Tensor, at_16: Tensor) -> list[Tensor]:
        """One feature map for each level, from the trunk's at strides 8 and 16."""
        rising = [at_8, at_16]
        for stage in self.extras:
            # In bfloat16 on a processor, a strided convolution of a map one cell wide gets NaN in its gradient.
            thin = self.training and min(rising[-1].shape[2:]) == 1 and rising[-1].is_cpu
            with torch.autocast("cpu", enabled=False) if thin else nullcontext():
                rising.append(stage(rising[-1].float() if thin else rising[-1]))
        maps = [self.across[-1](rising[-1])]
        for number in reversed(range(len(self.mixes))):
            own = self.across[number](rising[number])
            above = functional.interpolate(self.down[number](maps[0]), scale_factor=2.0)
            maps.insert(0, self.mixes[number]((own + above[:, :, : own.shape[2], : own.shape[3]]).relu_()))
        return maps


class DetectionLayers(nn.ModuleList):
    """For each anchor and fork, four offsets and `scores` logits. Of several, the first is the background's."""

    def __init__(self, levels: Sequence[Level], forks: int, scores: int = 1) -> None:
        super().__init__()
        self.forks, self.scores = forks, scores
        for level in levels:
            # The forks of a level share no weight. They are one convolution only because that is quicker.
            layer = nn.Conv2d(level.channels, len(level.shapes) * forks * (4 + scores), 3, padding=1)
            bound = math.sqrt(3 / (9 * level.channels))  # LeCun uniform
            nn.init.uniform_(layer.weight, -bound, bound)
            layer.get_parameter("bias").data.zero_().view(-1, 4 + scores)[:, 4 + (scores > 1) :] = RARE
            self.append(layer)

    def forward(self, maps: list[Tensor]) -> Tensor:
        """(batch, forks, anchors, 4 + scores)."""
        outputs = [layer(features).permute(0, 2, 3, 1).flatten(1) for layer, features in zip(self, maps, strict=True)]
        return torch.cat(outputs, 1).reshape(maps[0].shape[0], -1, self.forks, 4 + self.scores).transpose(1, 2)
