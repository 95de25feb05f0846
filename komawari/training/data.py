"""The pages of a run, and the batch of each step."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from torch.utils.data import Dataset

from comicnet.learner import Batches
from comicpage.datasets.labelled import Sample, read_labelled
from comicpage.errors import KomawariError, require
from komawari.jobs.options import GENERATED, TrainOptions
from komawari.jobs.overrides import compose

MIX_HELD_OUT = 30


@dataclass
class Split:
    training: list[Sample]
    validation: list[Sample]

    @classmethod
    def of(cls, samples: list[Sample], most: int) -> "Split":
        require(len(samples) > 1, f"{samples[0].folder}: training needs two pages or more, one of them to validate on")
        count = min(most, max(1, len(samples) // 5))
        held = set(np.linspace(0, len(samples) - 1, count).round().astype(int).tolist())
        return cls([s for i, s in enumerate(samples) if i not in held], [samples[i] for i in sorted(held)])


def fingerprint(samples: list[Sample]) -> str:
    digest = hashlib.sha256()
    for page in (sample.page for sample in samples):
        boxes = [(box.category, box.bounds) for box in page.boxes]
        digest.update(ascii((page.name, page.labelled, boxes)).encode())
        digest.update(b"".join(frame.corners.tobytes() for frame in page.frames))
    return digest.hexdigest()[:16]


def mixed_in(options: TrainOptions, categories: tuple[str, ...]) -> Split | None:
    """The pages that keep a model from forgetting."""
    if options.mix is None:
        return None
    folder = Path(options.mix)
    if options.mix == GENERATED:
        from komawari.generating import generate

        folder = Path(options.out, GENERATED)
        generate(compose("generate", [f"out={folder}", f"count={options.mix_pages}", f"seed={options.seed}"]))
    return Split.of(read_labelled(folder, categories, options.mix_pages, options.volumes), MIX_HELD_OUT)


@dataclass
class Steps(Dataset):
    """A step's batch depends only on the seed, the step and the device's rank."""

    own: Batches
    mix: Batches | None
    options: TrainOptions
    rank: int

    def __getitem__(self, step: int) -> dict[str, np.ndarray] | KomawariError:
        cv2.setNumThreads(0)  # OpenCV's thread pool does not survive a fork
        share = self.options.mix_share
        batches = self.mix if self.mix and int((step + 1) * share) > int(step * share) else self.own
        try:
            return batches(self.options.batch_size, np.random.default_rng([self.options.seed, step, self.rank]))
        except KomawariError as error:  # raised in a worker, it would come back with a traceback in its message
            return error
