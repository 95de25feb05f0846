"""The model's options."""

from dataclasses import dataclass

from comicnet.tiling import Tiling
from comicpage.errors import require

NAME = "sam"
ENCODERS = {"vit_b": "facebook/sam-vit-base", "vit_l": "facebook/sam-vit-large", "vit_h": "facebook/sam-vit-huge"}
ENCODER_WIDTHS = {"vit_b": 768, "vit_l": 1024, "vit_h": 1280}
TAPS = (0, 2)  # of the encoder's four global blocks: those whose outputs the large neck reads too
PATCH = 16
HEAT_STRIDE = 8
MAP_STRIDE = 2
SQUASHED_SIDE = 448


@dataclass
class SamConfig:
    """conf/model/sam.yaml explains the options."""

    encoder: str = "vit_b"
    width: int = 0  # with both 0, a page keeps its shape
    height: int = 0
    pixels: int = SQUASHED_SIDE**2  # the area of the input, where a page keeps its shape
    neck: str = "large"
    head: str = "heatmap"
    loss: str = "l1"
    canonical_order: bool = True
    prompts: int = 5

    def __post_init__(self) -> None:
        require(self.encoder in ENCODERS, f"model.encoder must be one of {', '.join(ENCODERS)}")
        require(self.neck in ("small", "large"), "model.neck must be small or large")
        require(self.head in ("heatmap", "mlp"), "model.head must be heatmap or mlp")
        require(self.loss in ("l1", "l2"), "model.loss must be l1 or l2")
        require(self.prompts >= 1, "model.prompts must be 1 or more")
        require(64**2 <= self.pixels <= 1024**2, "model.pixels must be from 4,096 to 1,048,576")
        require(
            all(side % PATCH == 0 and 64 <= side <= 1024 for side in self.squashed_to or ()),
            f"model.width and model.height must be multiples of {PATCH} from 64 to 1024, or 0 to keep a page's shape",
        )

    @property
    def squashed_to(self) -> tuple[int, int] | None:
        return (self.width or SQUASHED_SIDE, self.height or SQUASHED_SIDE) if self.width or self.height else None

    @property
    def tapped_channels(self) -> int:
        return len(TAPS) * ENCODER_WIDTHS[self.encoder] if self.neck == "large" else 0

    def tiling(self, width: int, height: int) -> Tiling:
        return Tiling.whole(self.squashed_to) if self.squashed_to else Tiling.of(self.pixels, width, height)
