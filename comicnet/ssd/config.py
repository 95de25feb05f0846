"""The detector's options."""

from dataclasses import dataclass

from comicnet.heads.weights import ForkWeights
from comicpage.errors import require

NAME = "ssd"
PAPER_SIDE = 300


@dataclass
class SsdConfig(ForkWeights):
    backbone: str = "resnet18"
    fork: bool = True
    pixels: int = 160_000  # the area of resnet18's input; vgg16 always sees 300x300
    augmentation: str = "pages"
    pretrained: bool = True
    frame_weight: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.backbone in ("resnet18", "vgg16"), "model.backbone must be resnet18 or vgg16")
        require(self.augmentation in ("pages", "ssd"), "model.augmentation must be pages or ssd")
        require(16_384 <= self.pixels <= 4_000_000, "model.pixels must be from 16,384 to 4,000,000")
