"""The model's options."""

from dataclasses import dataclass

from comicpage.errors import require

NAME = "fast"
MAP_STRIDE = 2
VOTE_STRIDE = 8
UNIT_DISTANCE = 40.0  # input pixels to a side when a vote says 0


@dataclass
class FastConfig:
    pixels: int = 120_000  # the area of the input
    pretrained: bool = True  # start the trunk from ImageNet

    def __post_init__(self) -> None:
        require(4096 <= self.pixels <= 4_000_000, "model.pixels must be from 4,096 to 4,000,000")
