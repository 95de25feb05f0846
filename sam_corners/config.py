"""The model's options."""

from dataclasses import dataclass

from comicpage.errors import require

NAME = "sam"
ENCODERS = {"vit_b": "facebook/sam-vit-base", "vit_l": "facebook/sam-vit-large", "vit_h": "facebook/sam-vit-huge"}
PATCH = 16
HEAT_STRIDE = 8
MAP_STRIDE = 2


@dataclass
class SamConfig:
    encoder: str = "vit_b"
    width: int = 448
    height: int = 448
    head: str = "heatmap"
    loss: str = "l1"
    canonical_order: bool = True
    prompts: int = 5

    def __post_init__(self) -> None:
        require(self.encoder in ENCODERS, f"model.encoder must be one of {', '.join(ENCODERS)}")
        require(self.head in ("heatmap", "mlp"), "model.head must be heatmap or mlp")
        require(self.loss in ("l1", "l2"), "model.loss must be l1 or l2")
        require(self.prompts >= 1, "model.prompts must be 1 or more")
        require(
            all(side % PATCH == 0 and 64 <= side <= 1024 for side in self.size),
            f"model.width and model.height must be multiples of {PATCH} from 64 to 1024",
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height
