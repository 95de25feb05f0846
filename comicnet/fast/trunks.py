"""The feature extractors. Each takes pages (batch, 3, h, w) from 0 to 255 to features at strides 4, 8 and 16."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from comicnet.fast.blocks import Residual, conv_norm, extra_block
from comicnet.hub import pretrained_file


class Trunk(nn.Module):
    channels: tuple[int, int, int]
    repository: str  # of ImageNet weights, whose names its layers bear

    def load_imagenet(self) -> None:
        self.load_state_dict(load_file(pretrained_file(self.repository)), strict=False)

    def forward(self, pages: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.features((pages - 115) / 58)

    def features(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        raise NotImplementedError


class Float32Conv(nn.Conv2d):
    """On a processor, the backward pass of a 5x5 depthwise convolution is up to nine times slower in bfloat16."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


class MobileNet(Trunk):
    """MobileNetV4-small. Its first stages are two layers deep, so a block after each gives small things context."""

    channels, repository = (32, 64, 192), "timm/mobilenetv4_conv_small.e2400_r224_in1k"

    def __init__(self, deep: bool) -> None:
        from timm.models.mobilenetv3 import mobilenetv4_conv_small

        super().__init__()
        whole = mobilenetv4_conv_small()
        self.conv_stem, self.bn1, self.blocks = whole.conv_stem, whole.bn1, whole.blocks[:3]
        for layer in self.blocks.modules():
            if isinstance(layer, nn.Conv2d) and layer.kernel_size == (5, 5):
                layer.__class__ = Float32Conv
        self.adapter_8 = extra_block(64, deep)
        self.adapter_16 = conv_norm(96, 192)

    def features(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        at_4 = self.blocks[0](self.bn1(self.conv_stem(x)))
        at_8 = self.adapter_8(self.blocks[1](at_4))
        return at_4, at_8, self.adapter_16(self.blocks[2](at_8)).relu_()


class ResNet(Trunk):
    """ResNet-18, less a block or two. It costs five times as much."""

    channels, repository = (64, 128, 256), "timm/resnet18.a1_in1k"

    def __init__(self, deep: bool) -> None:
        super().__init__()
        self.conv1, self.bn1 = conv_norm(3, 64, 7, 2)
        self.layer1 = nn.Sequential(Residual(64, 64))
        self.layer2 = nn.Sequential(Residual(64, 128, 2), Residual(128, 128))
        self.layer3 = nn.Sequential(Residual(128, 256, 2), extra_block(256, deep))

    def features(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        at_4 = self.layer1(self.bn1(functional.max_pool2d(self.conv1(x), 3, 2, 1)).relu_())
        at_8 = self.layer2(at_4)
        return at_4, at_8, self.layer3(at_8)


TRUNKS: dict[str, type[MobileNet | ResNet]] = {"mobilenetv4": MobileNet, "resnet18": ResNet}
