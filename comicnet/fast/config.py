"""The model's options."""

from dataclasses import dataclass, field

from comicnet.heads.weights import ForkWeights
from comicpage.errors import require
from comicpage.page import CATEGORIES

NAME = "fast"
OUTPUTS = ("maps", "votes", "detections", "balloons", "scripts")  # of the network; it may lack the last three, or one
BOX_CATEGORIES = CATEGORIES[1:]  # one fork of the detection layers for each
BALLOON_RIM = 0.75  # map pixels that the balloon map stays inside an outline, which keeps two balloons apart
TRUNKS = ("mobilenetv4", "resnet18")


@dataclass
class FastConfig(ForkWeights):
    pixels: int = 120_000  # the area of the input
    trunk: str = "mobilenetv4"  # one of TRUNKS
    box_head: str = "centres"  # or "anchors", as in SSD, which gives texts no kind
    deep: bool = False  # two more residual blocks
    pretrained: bool = True  # start the trunk from ImageNet
    categories: list[str] = field(default_factory=lambda: ["frame"])  # what it has learnt to find

    def __post_init__(self) -> None:
        super().__post_init__()
        require(4096 <= self.pixels <= 4_000_000, "model.pixels must be from 4,096 to 4,000,000")
        require(self.trunk in TRUNKS, f"model.trunk must be {' or '.join(TRUNKS)}")
        require(self.box_head in ("centres", "anchors"), "model.box_head must be centres or anchors")
        require(
            "frame" in self.categories and set(self.categories) <= set(CATEGORIES),
            "model.categories must hold frame, and may hold text, face and body",
        )

    @property
    def has_boxes(self) -> bool:
        return set(self.categories) != {"frame"}
