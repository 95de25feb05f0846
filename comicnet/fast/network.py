"""The network: a short trunk, recurrent sweeps along rows and columns, and its heads."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from comicnet.fast.blocks import conv_norm, doubled, extra_block
from comicnet.fast.box_branch import BoxBranch
from comicnet.fast.config import FastConfig
from comicnet.fast.trunks import TRUNKS
from comicnet.lstm import Lstm, lengthen_memory

MAPS = 5  # a frame's core, then its top, right, bottom and left sides
VOTES = 9  # four log distances to a frame's sides, their four angles, and the vote's quality


class AxialLstm(nn.Module):
    """Runs an LSTM both ways along each row and each column.

    That carries a border on behind a balloon, and measures the way to a frame's side, across the whole page. The mean
    of the page tells its habits: a single line is a border only where frames have no gutters.
    """

    def __init__(self, channels: int, hidden: int, dilation: int = 1) -> None:
        super().__init__()
        self.rows = Lstm(channels, hidden, bidirectional=True)
        self.columns = Lstm(channels, hidden, bidirectional=True)
        self.merge = conv_norm(4 * hidden, channels, 1)
        self.whole = nn.Conv2d(4 * hidden, channels, 1)
        self.mix = conv_norm(channels, channels, dilation=dilation)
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


class FrameNet(nn.Module):
    def __init__(self, config: FastConfig) -> None:
        super().__init__()
        self.trunk = TRUNKS[config.trunk](config.deep)
        wide_4, wide_8, wide_16 = self.trunk.channels
        sweeps = (AxialLstm(128, 64, dilation) for dilation in (1, 2, 1))
        self.context = nn.Sequential(conv_norm(wide_16, 128, 1), *sweeps)
        self.down_to_8, self.from_8 = conv_norm(128, 64, 1), conv_norm(wide_8, 64, 1)
        self.merged_8 = extra_block(64, config.deep)
        self.at_8 = AxialLstm(64, 32)
        self.down_to_4, self.from_4 = conv_norm(64, 32, 1), conv_norm(wide_4, 32, 1)
        self.at_4 = conv_norm(32, 32)
        self.map_head = nn.Conv2d(32, 4 * MAPS, 3, padding=1)
        self.vote_head = nn.Sequential(conv_norm(64, 96, 1), nn.ReLU(), nn.Conv2d(96, VOTES, 1))
        self.get_parameter("map_head.bias").data[4:] = -4  # sides are rare
        self.get_parameter("vote_head.2.weight").data *= 0.1
        self.boxes = BoxBranch(self.trunk.channels, config.box_head) if config.has_boxes else None

    def freeze_boxes(self) -> None:
        """Fix every weight and statistic on which the boxes depend."""
        for part in filter(None, (self.trunk, self.boxes)):
            part.requires_grad_(False)
            for norm in part.modules():
                if isinstance(norm, nn.BatchNorm2d):
                    norm.momentum = 0

    def forward(self, pages: Tensor) -> tuple[Tensor, ...]:
        """(batch, 3, h, w) from 0 to 255 -> maps (batch, MAPS, h/2, w/2) and votes (batch, VOTES, h/8, w/8).

        With the box branch, also its outputs.
        """
        at_4, at_8, at_16 = self.trunk(pages)
        x = self.context(at_16)
        x = self.at_8(self.merged_8((doubled(self.down_to_8(x)) + self.from_8(at_8)).relu_()))
        fine = self.at_4((doubled(self.down_to_4(x)) + self.from_4(at_4)).relu_()).relu_()
        boxes = self.boxes(at_4, at_8, at_16) if self.boxes else ()
        return functional.pixel_shuffle(self.map_head(fine), 2), self.vote_head(x), *boxes
