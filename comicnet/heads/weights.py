"""The weight of each category in the forked loss, as options of a model. Nothing here imports torch."""

import math
from dataclasses import dataclass

from comicpage.errors import require
from comicpage.page import CATEGORIES


@dataclass(kw_only=True)
class ForkWeights:
    """The defaults are Ogawa et al.'s. A model that has a fork for frames adds `frame_weight`."""

    text_weight: float = 0.2
    face_weight: float = 0.4
    body_weight: float = 0.2

    def __post_init__(self) -> None:
        for category, weight in self.weights.items():
            require(0 <= weight < math.inf, f"model.{category}_weight must be 0 or more")

    @property
    def weights(self) -> dict[str, float]:
        """By category, in the order of the forks."""
        return {name: getattr(self, f"{name}_weight") for name in CATEGORIES if hasattr(self, f"{name}_weight")}
