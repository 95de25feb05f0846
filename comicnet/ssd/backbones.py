"""The feature extractors, which the fork and plain SSD share."""

import math
from itertools import pairwise

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import ResNet, resnet18
from torchvision.models.vgg import cfgs, make_layers

from comicnet.heads.anchors import Level, lay_anchors, pyramid_anchors, shapes_of
from comicnet.heads.layers import FeaturePyramid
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

    def anchors(self, width: int, height: int) -> np.ndarray:
        return lay_anchors(self.levels, [(side, side) for side in (38, 19, 10, 5, 3, 1)])

    def forward(self, pages: Tensor) -> list[Tensor]:
        conv4 = self.features[:23](_normalised(pages))
        maps = [self.scale * functional.normalize(conv4), self.fc7(self.fc6(self.features[23:](conv4)).relu()).relu()]
        for extra in self.extras:
            maps.append(extra(maps[-1]))
        return maps


class Pyramid(FeaturePyramid):
    """ResNet-18 up to stride 16, under a feature pyramid."""

    trunk: ResNet

    def __init__(self) -> None:
        trunk = resnet18()
        del trunk.layer4, trunk.fc
        for frozen in (trunk.conv1, trunk.bn1, trunk.layer1):  # edges are edges; it saves a quarter
            frozen.requires_grad_(False)
        super().__init__(trunk, 128, 256)

    def load_imagenet(self) -> None:
        weights = load_file(pretrained_file("timm/resnet18.a1_in1k"))
        self.trunk.load_state_dict({name: weights[name] for name in self.trunk.state_dict()})

    def anchors(self, width: int, height: int) -> np.ndarray:
        return pyramid_anchors(width, height)

    def forward(self, pages: Tensor) -> list[Tensor]:
        trunk = self.trunk
        at_8 = trunk.layer2(trunk.layer1(trunk.bn1(trunk.maxpool(trunk.conv1(_normalised(pages)))).relu_()))
        return self.pyramid(at_8, trunk.layer3(at_8))


EXTRACTORS: dict[str, type[Vgg | Pyramid]] = {"vgg16": Vgg, "resnet18": Pyramid}
