"""What the training loop needs of a model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from comicnet.predictor import Predictor, PreparedPage
from comicpage.datasets.labelled import Sample

DIFFICULTY = "difficulty"  # among the losses, and none itself: how wrong the model is on each page, from 0 to 1


def collate(items: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {key: np.stack([item[key] for item in items]) for key in items[0]}


class Batches(Protocol):
    def __call__(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """A batch of `size` pages that depends on nothing but `rng`."""


class Learner(Protocol):
    network: Any  # a torch module
    categories: tuple[str, ...]  # it learns from a page on which any of these is labelled
    metric: str  # by which it is validated, unless the user names another
    has_untrained_parts: bool = False  # that the checkpoint which it starts from lacks

    def start_from(self, checkpoint: Path | None) -> None:
        """Load the first weights: a checkpoint's, or else the pretrained ones."""

    def adapt_to(self, labelled: set[str]) -> None:
        """Be told, before the first step, the categories that the run's pages label."""

    def batches(self, samples: Sequence[Sample], cache: Path | None) -> Batches:
        """`cache` is a folder for what is worth keeping of each page, or None if the pages will not come again."""

    def losses(self, network: Any, batch: dict[str, Any]) -> dict[str, Any]:
        """Named terms, whose sum is minimised. `network` is ours, wrapped for the device."""

    def prepare(self, samples: list[Sample], cache: Path, boxes: bool) -> Iterator[PreparedPage]:
        """Each page as the network sees it now, for validation. Without `boxes`, only frames are asked for."""

    def predictor(self) -> Predictor: ...

    def save(self, stem: Path, samples: list[Sample]) -> None:
        """Write the checkpoint's files, each `stem` with a suffix. The pages are for calibrating an export."""
