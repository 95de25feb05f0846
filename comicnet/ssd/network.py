"""The detection layers: one set for each category in the fork, and one for all in plain SSD."""

import math

import torch
from torch import Tensor, nn

from comicnet.heads.anchors import lay_anchors
from comicnet.ssd.backbones import EXTRACTORS
from comicnet.ssd.config import SsdConfig
from comicpage.page import CATEGORIES

RARE = -4.0  # the logit with which every category starts, so that the first steps are not spent on the background


class Ssd(nn.Module):
    def __init__(self, config: SsdConfig) -> None:
        super().__init__()
        self.fork = config.fork
        self.extractor = EXTRACTORS[config.backbone]()
        # The forks of a level share no weight. They are one convolution only because that is quicker.
        self.forks, self.scores = (len(CATEGORIES), 1) if self.fork else (1, 1 + len(CATEGORIES))
        self.detection = nn.ModuleList()
        for level in self.extractor.levels:
            layer = nn.Conv2d(level.channels, len(level.shapes) * self.forks * (4 + self.scores), 3, padding=1)
            bound = math.sqrt(3 / (9 * level.channels))  # LeCun uniform
            nn.init.uniform_(layer.weight, -bound, bound)
            biases = layer.get_parameter("bias").data.zero_().view(-1, 4 + self.scores)
            biases[:, -1 if self.fork else 5 :] = RARE
            self.detection.append(layer)

    def anchors(self, width: int, height: int) -> Tensor:
        return lay_anchors(self.extractor.levels, self.extractor.grids(width, height))

    def forward(self, pages: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 3, h, w) from 0 to 255 -> offsets (batch, forks, anchors, 4) and logits (batch, forks, anchors, n).

        A fork has one logit. Plain SSD has the background's, and then one for each category.
        """
        outputs = [
            layer(features).permute(0, 2, 3, 1).reshape(len(pages), -1, self.forks, 4 + self.scores)
            for layer, features in zip(self.detection, self.extractor(pages), strict=True)
        ]
        joined = torch.cat(outputs, 1).transpose(1, 2)
        return joined[..., :4], joined[..., 4:]
