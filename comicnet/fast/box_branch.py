"""The layers that find text, faces, bodies and balloons. They read only the trunk, and the frames need none of them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from comicnet.fast.blocks import Residual, conv_norm, doubled
from comicnet.fast.centres import CENTRE_LEVELS
from comicnet.fast.config import BOX_CATEGORIES
from comicnet.heads.layers import RARE, DetectionLayers, FeaturePyramid
from comicnet.layout.interface import SCRIPT_CHANNELS

FORKS = len(BOX_CATEGORIES)


class CentreLayers(nn.ModuleList):
    """Each cell gives one box and one score for each category, and what a script needs of the text that it lies in."""

    def __init__(self) -> None:
        super().__init__()
        # Offsets are in SSD's small units, in which they would be slow to learn.
        self.register_buffer("gains", torch.tensor([4.0, 4, 4, 4, 1]), persistent=False)
        for level in CENTRE_LEVELS:
            last = nn.Conv2d(96, 5 * FORKS + SCRIPT_CHANNELS, 1)
            last.weight.data *= 0.1
            last.get_parameter("bias").data.zero_()[4 : 5 * FORKS : 5] = RARE
            self.append(nn.Sequential(conv_norm(level.channels, 96), nn.ReLU(), last))

    def forward(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Detections (batch, forks, cells, 5), and scripts (batch, cells, SCRIPT_CHANNELS)."""
        outputs = [layer(features).flatten(2) for layer, features in zip(self, maps, strict=False)]
        detections, scripts = torch.cat(outputs, 2).split([5 * FORKS, SCRIPT_CHANNELS], 1)
        detections = detections.reshape(maps[0].shape[0], FORKS, 5, -1).transpose(2, 3)
        return detections * self.gains, scripts.transpose(1, 2)


class BoxBranch(FeaturePyramid):
    def __init__(self, channels: tuple[int, int, int], head: str) -> None:
        wide_4, wide_8, wide_16 = channels
        deeper = nn.Sequential(conv_norm(wide_16, 128, 1), nn.ReLU(), Residual(128, 128), Residual(128, 128))
        super().__init__(deeper, wide_8, 128)
        self.detection = DetectionLayers(self.levels, FORKS) if head == "anchors" else None
        self.centres = CentreLayers() if head == "centres" else None
        self.down_to_4, self.from_4 = conv_norm(64, 16, 1), conv_norm(wide_4, 16, 1)
        self.balloon_head = nn.Sequential(conv_norm(16, 16), nn.ReLU(), nn.Conv2d(16, 4, 1))
        self.get_parameter("balloon_head.2.bias").data[:] = RARE

    def forward(self, at_4: Tensor, at_8: Tensor, at_16: Tensor) -> tuple[Tensor, ...]:
        """Detections (batch, forks, anchors, 5) and balloons (batch, 1, h/2, w/2). From centres, scripts too."""
        levels = self.pyramid(at_8, self.trunk(at_16))
        fine = (doubled(self.down_to_4(levels[0])) + self.from_4(at_4)).relu_()
        detections, *scripts = self.centres(levels) if self.centres else (self.get_submodule("detection")(levels),)
        return detections, functional.pixel_shuffle(self.balloon_head(fine), 2), *scripts
