"""The detector: one set of detection layers for each category in the fork, and one for all in plain SSD."""

from torch import Tensor, nn

from comicnet.heads.layers import DetectionLayers
from comicnet.ssd.backbones import EXTRACTORS
from comicnet.ssd.config import SsdConfig
from comicpage.page import CATEGORIES


class Ssd(nn.Module):
    def __init__(self, config: SsdConfig) -> None:
        super().__init__()
        self.extractor = EXTRACTORS[config.backbone]()
        forks, scores = (len(CATEGORIES), 1) if config.fork else (1, 1 + len(CATEGORIES))
        self.detection = DetectionLayers(self.extractor.levels, forks, scores)
        self.anchors = self.extractor.anchors

    def forward(self, pages: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 3, h, w) from 0 to 255 -> offsets (batch, forks, anchors, 4) and logits (batch, forks, anchors, n).

        A fork has one logit. Plain SSD has the background's, and then one for each category.
        """
        outputs = self.detection(self.extractor(pages))
        return outputs[..., :4], outputs[..., 4:]
