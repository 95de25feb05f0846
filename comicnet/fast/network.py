"""The network: a short ResNet trunk, recurrent sweeps along rows and columns, and its heads."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from comicnet.fast.config import BOX_CATEGORIES
from comicnet.heads.layers import RARE, DetectionLayers, FeaturePyramid
from comicnet.hub import pretrained_file
from comicnet.lstm import Lstm, lengthen_memory

TRUNK = "timm/resnet18.a1_in1k"
MAPS = 5  # a frame's core, then its top, right, bottom and left sides
VOTES = 9  # four log distances to a frame's sides, their four angles, and the vote's quality


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2 * dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    """ResNet's basic block, under its usual names, so that ImageNet weights load."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1 = _conv(inputs, outputs, stride=stride)
        self.conv2, self.bn2 = _conv(outputs, outputs)
        self.downsample = _conv(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)).relu_()


def _extra_block(channels: int, wanted: bool) -> nn.Module:
    """It starts as the identity, so that it can be added to a trained network."""
    if not wanted:
        return nn.Identity()
    block = Residual(channels, channels)
    block.get_parameter("bn2.weight").data.zero_()
    return block


class AxialLstm(nn.Module):
    """Runs an LSTM both ways along each row and each column.

    That carries a border on behind a balloon, and measures the way to a frame's side, across the whole page. The mean
    of the page tells its habits: a single line is a border only where frames have no gutters.
    """

    def __init__(self, channels: int, hidden: int, dilation: int = 1) -> None:
        super().__init__()
        self.rows = Lstm(channels, hidden, bidirectional=True)
        self.columns = Lstm(channels, hidden, bidirectional=True)
        self.merge = _conv(4 * hidden, channels, 1)
        self.whole = nn.Conv2d(4 * hidden, channels, 1)
        self.mix = _conv(channels, channels, dilation=dilation)
        self.whole.weight.data.zero_()
        lengthen_memory(self)

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        rows = self.rows(x.permute(3, 0, 2, 1).reshape(width, -1, channels))
        columns = self.columns(x.permute(2, 0, 3, 1).reshape(height, -1, channels))
        rows = rows.reshape(width, batch, height, -1).permute(1, 2, 0, 3)
        columns = columns.reshape(height, batch, width, -1).permute(1, 0, 2, 3)
        swept = torch.cat([rows, columns], 3)
        x = x + self.merge(swept.permute(0, 3, 1, 2)) + self.whole(swept.mean((1, 2))[..., None, None])
        return x + self.mix(x.relu())


class BoxBranch(FeaturePyramid):
    """Text, faces, bodies and balloons. It reads only the trunk, and the frames' layers read nothing of it."""

    def __init__(self) -> None:
        super().__init__(nn.Sequential(_conv(256, 128, 1), nn.ReLU(), Residual(128, 128), Residual(128, 128)), 128, 128)
        self.detection = DetectionLayers(self.levels, len(BOX_CATEGORIES))
        self.down_to_4, self.from_4 = _conv(64, 16, 1), _conv(64, 16, 1)
        self.balloon_head = nn.Sequential(_conv(16, 16), nn.ReLU(), nn.Conv2d(16, 4, 1))
        self.get_parameter("balloon_head.2.bias").data[:] = RARE

    def forward(self, at_4: Tensor, at_8: Tensor, at_16: Tensor) -> tuple[Tensor, Tensor]:
        levels = self.pyramid(at_8, self.trunk(at_16))
        fine = (_doubled(self.down_to_4(levels[0])) + self.from_4(at_4)).relu_()
        return self.detection(levels), functional.pixel_shuffle(self.balloon_head(fine), 2)


class FrameNet(nn.Module):
    def __init__(self, boxes: bool = False, deep: bool = False) -> None:
        super().__init__()
        self.conv1, self.bn1 = _conv(3, 64, 7, 2)
        self.layer1 = nn.Sequential(Residual(64, 64))
        self.layer2 = nn.Sequential(Residual(64, 128, 2), Residual(128, 128))
        self.layer3 = nn.Sequential(Residual(128, 256, 2), _extra_block(256, deep))
        self.context = nn.Sequential(_conv(256, 128, 1), AxialLstm(128, 64), AxialLstm(128, 64, 2), AxialLstm(128, 64))
        self.down_to_8, self.from_8 = _conv(128, 64, 1), _conv(128, 64, 1)
        self.merged_8 = _extra_block(64, deep)
        self.at_8 = AxialLstm(64, 32)
        self.down_to_4, self.from_4 = _conv(64, 32, 1), _conv(64, 32, 1)
        self.at_4 = _conv(32, 32)
        self.map_head = nn.Conv2d(32, 4 * MAPS, 3, padding=1)
        self.vote_head = nn.Sequential(_conv(64, 96, 1), nn.ReLU(), nn.Conv2d(96, VOTES, 1))
        self.get_parameter("map_head.bias").data[4:] = -4  # sides are rare
        self.get_parameter("vote_head.2.weight").data *= 0.1
        self.boxes = BoxBranch() if boxes else None

    def load_imagenet(self) -> None:
        from safetensors.torch import load_file

        own = self.state_dict()
        self.load_state_dict({k: v for k, v in load_file(pretrained_file(TRUNK)).items() if k in own}, strict=False)

    def freeze_boxes(self) -> None:
        """Fix every weight and statistic on which the boxes depend."""
        for part in filter(None, (self.conv1, self.bn1, self.layer1, self.layer2, self.layer3, self.boxes)):
            part.requires_grad_(False)
            for norm in part.modules():
                if isinstance(norm, nn.BatchNorm2d):
                    norm.momentum = 0

    def forward(self, pages: Tensor) -> tuple[Tensor, ...]:
        """(batch, 3, h, w) from 0 to 255 -> maps (batch, MAPS, h/2, w/2) and votes (batch, VOTES, h/8, w/8).

        With the box branch, also detections (batch, forks, anchors, 5) and balloons (batch, 1, h/2, w/2).
        """
        x = self.bn1(functional.max_pool2d(self.conv1((pages - 115) / 58), 3, 2, 1)).relu_()
        at_4 = self.layer1(x)
        at_8 = self.layer2(at_4)
        at_16 = self.layer3(at_8)
        x = self.context(at_16)
        x = self.at_8(self.merged_8((_doubled(self.down_to_8(x)) + self.from_8(at_8)).relu_()))
        fine = self.at_4((_doubled(self.down_to_4(x)) + self.from_4(at_4)).relu_()).relu_()
        boxes = self.boxes(at_4, at_8, at_16) if self.boxes else ()
        return functional.pixel_shuffle(self.map_head(fine), 2), self.vote_head(x), *boxes


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="nearest")
