"""What the training loop needs of a model."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np

from comicnet.predictor import Predictor
from comicpage.datasets.labelled import Sample


class Batches(Protocol):
    def __call__(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """A batch of `size` pages that depends on nothing but `rng`."""


class Learner(Protocol):
    network: Any  # a torch module
    categories: tuple[str, ...]  # it learns from a page on which any of these is labelled
    metric: str  # the name of what `validate` returns

    def start_from(self, checkpoint: Path | None) -> None:
        """Load the first weights: a checkpoint's, or else the pretrained ones."""

    def batches(self, samples: list[Sample], cache: Path) -> Batches: ...

    def losses(self, network: Any, batch: dict[str, Any]) -> dict[str, Any]:
        """Named terms, whose sum is minimised. `network` is ours, wrapped for the device."""

    def validate(self, samples: list[Sample], cache: Path) -> float:
        """From 0 to 1; higher is better."""

    def predictor(self) -> Predictor: ...

    def save(self, stem: Path) -> None:
        """Write the checkpoint's files, each `stem` with a suffix."""
