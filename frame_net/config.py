"""The model's options, and the size at which it sees a page."""

import math
from dataclasses import dataclass

from comicpage.errors import require

NAME = "fast"
GRAIN = 16  # each side of the input is a multiple of this
MAP_STRIDE = 2
VOTE_STRIDE = 8
UNIT_DISTANCE = 40.0  # input pixels to a side when a vote says 0
LONGEST_ASPECT = 2.4  # of a tall page that is seen whole; a strip may be twice as long


@dataclass
class FastConfig:
    pixels: int = 120_000  # the area of the input
    pretrained: bool = True  # start the trunk from ImageNet

    def __post_init__(self) -> None:
        require(4096 <= self.pixels <= 4_000_000, "model.pixels must be from 4,096 to 4,000,000")

    def tile_size(self, width: float, height: float) -> tuple[int, int]:
        """The width and height of the input: the page's shape, or that of one tile of a long page."""
        aspect = min(max(height / width, 0.5 / LONGEST_ASPECT), LONGEST_ASPECT)
        across = math.sqrt(self.pixels / aspect)
        return to_grain(across), to_grain(across * aspect)


def to_grain(length: float) -> int:
    return GRAIN * max(1, round(length / GRAIN))
