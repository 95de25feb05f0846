"""The feature extractors, which the fork and plain SSD share."""

import math
from itertools import pairwise

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18
from torchvision.models.vgg import cfgs, make_layers
from torchvision.ops import Conv2dNormActivation

from comicnet.heads.anchors import Level, shapes_of
from comicnet.hub import pretrained_file

MEAN, DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)  # ImageNet's


def _normalised(pages: Tensor) -> Tensor:
    return (pages - pages.new_tensor(MEAN)[:, None, None]) / pages.new_tensor(DEVIATION)[:, None, None]


def _extra(inputs: int, middle: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, middle, 1), nn.ReLU(), nn.Conv2d(middle, 2 * middle, 3, stride, stride - 1), nn.ReLU()
    )


class Vgg(nn.Module):
    """SSD300's own: VGG-16 with its two dense layers made convolutions, and four more stages."""

    levels = tuple(
        Level(channels, step, shapes_of(size, *ratios) + shapes_of(math.sqrt(size * larger)))
        for channels, step, (size, larger), ratios in zip(
            (512, 1024, 512, 256, 256, 256),
            (8, 16, 32, 64, 100, 300),
            pairwise((30, 60, 111, 162, 213, 264, 315)),
            ((2,), (2, 3), (2, 3), (2, 3), (2,), (2,)),
            strict=True,
        )
    )

    def __init__(self) -> None:
        super().__init__()
        self.features = make_layers(cfgs["D"])
        self.features[16].ceil_mode = True  # 75 cells become 38
        self.features[30] = nn.MaxPool2d(3, 1, 1)
        self.scale = nn.Parameter(torch.full((512, 1, 1), 20.0))
        self.fc6, self.fc7 = nn.Conv2d(512, 1024, 3, padding=6, dilation=6), nn.Conv2d(1024, 1024, 1)
        self.extras = nn.ModuleList(_extra(*s) for s in ((1024, 256, 2), (512, 128, 2), (256, 128, 1), (256, 128, 1)))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)

    def load_imagenet(self) -> None:
        weights = load_file(pretrained_file("timm/vgg16.tv_in1k"))
        thinned = {
            "fc6.weight": weights["pre_logits.fc1.weight"][::4, :, ::3, ::3],
            "fc6.bias": weights["pre_logits.fc1.bias"][::4],
            "fc7.weight": weights["pre_logits.fc2.weight"][::4, ::4],
            "fc7.bias": weights["pre_logits.fc2.bias"][::4],
        }
        features = {f"features.{name}": weights[f"features.{name}"] for name in self.features.state_dict()}
        self.load_state_dict(self.state_dict() | features | thinned)

    def grids(self, width: int, height: int) -> list[tuple[int, int]]:
        return [(side, side) for side in (38, 19, 10, 5, 3, 1)]

    def forward(self, pages: Tensor) -> list[Tensor]:
        conv4 = self.features[:23](_normalised(pages))
        maps = [self.scale * functional.normalize(conv4), self.fc7(self.fc6(self.features[23:](conv4)).relu()).relu()]
        for extra in self.extras:
            maps.append(extra(maps[-1]))
        return maps


class Pyramid(nn.Module):
    """ResNet-18 up to stride 16, three cheap stages above it, and a way down that gives small boxes their context."""

    levels = tuple(
        Level(64 if step == 8 else 128, step, shapes_of(size, 3) + shapes_of(math.sqrt(size * larger), 1.8, 4.5))
        for step, (size, larger) in zip((8, 16, 32, 64, 128), pairwise((15, 34, 72, 140, 260, 440)), strict=True)
    )

    def __init__(self) -> None:
        super().__init__()
        self.trunk = resnet18()
        del self.trunk.layer4, self.trunk.fc
        for frozen in (self.trunk.conv1, self.trunk.bn1, self.trunk.layer1):  # edges are edges; it saves a quarter
            frozen.requires_grad_(False)
        self.extras = nn.ModuleList(
            nn.Sequential(Conv2dNormActivation(inputs, 128, stride=2), Conv2dNormActivation(128, 128))
            for inputs in (256, 128, 128)
        )
        widths = [level.channels for level in self.levels]
        self.across = nn.ModuleList(map(self._linear, (128, 256, 128, 128, 128), widths))
        self.down = nn.ModuleList(map(self._linear, widths[1:], widths[:-1]))
        self.mixes = nn.ModuleList(Conv2dNormActivation(width, width) for width in widths[:-1])

    @staticmethod
    def _linear(inputs: int, outputs: int) -> nn.Module:
        return Conv2dNormActivation(inputs, outputs, 1, activation_layer=None)

    def load_imagenet(self) -> None:
        weights = load_file(pretrained_file("timm/resnet18.a1_in1k"))
        self.trunk.load_state_dict({name: weights[name] for name in self.trunk.state_dict()})

    def grids(self, width: int, height: int) -> list[tuple[int, int]]:
        return [(math.ceil(height / level.step), math.ceil(width / level.step)) for level in self.levels]

    def forward(self, pages: Tensor) -> list[Tensor]:
        trunk = self.trunk
        rising = [trunk.layer2(trunk.layer1(trunk.bn1(trunk.maxpool(trunk.conv1(_normalised(pages)))).relu_()))]
        for composer in (trunk.layer3, *self.extras):
            rising.append(composer(rising[-1]))
        maps = [self.across[-1](rising[-1])]
        for number in reversed(range(len(self.mixes))):
            own = self.across[number](rising[number])
            above = functional.interpolate(self.down[number](maps[0]), scale_factor=2.0)
            maps.insert(0, self.mixes[number]((own + above[:, :, : own.shape[2], : own.shape[3]]).relu_()))
        return maps


EXTRACTORS: dict[str, type[Vgg | Pyramid]] = {"vgg16": Vgg, "resnet18": Pyramid}
