"""The pages of a run, and the batch of each step."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import numpy as np
from torch.utils.data import Dataset

from comicnet.learner import Batches
from comicpage.datasets.labelled import Sample, read_labelled
from comicpage.errors import KomawariError, require
from comicpage.formats.classes import parse_classes
from komawari.generating import generate
from komawari.jobs.options import GENERATED, GenerateOptions, PageOptions, TrainOptions
from komawari.training.stream import Difficulties, PageStream

MIX_HELD_OUT = 30


@dataclass
class Split:
    training: list[Sample]
    validation: list[Sample]
    whole: list[Sample]  # what was read as `data`, in its order

    @classmethod
    def of(cls, samples: list[Sample], most: int) -> "Split":
        require(len(samples) > 1, f"{samples[0].folder}: training needs two pages or more, one of them to validate on")
        count = min(most, max(1, len(samples) // 5))
        held = set(np.linspace(0, len(samples) - 1, count).round().astype(int).tolist())
        return cls([s for i, s in enumerate(samples) if i not in held], [samples[i] for i in sorted(held)], samples)


def fingerprint(samples: list[Sample]) -> str:
    digest = hashlib.sha256()
    for page in (sample.page for sample in samples):
        boxes = [(box.category, box.bounds) for box in page.boxes]
        digest.update(ascii((page.name, page.labelled, boxes)).encode())
        digest.update(b"".join(frame.corners.tobytes() for frame in page.frames))
    return digest.hexdigest()[:16]


def _read(
    root: Path, options: TrainOptions, categories: tuple[str, ...], most: int | None = None, volumes: str | None = None
) -> list[Sample]:
    return read_labelled(root, categories, most, volumes or options.volumes, parse_classes(options.classes))


def own_pages(options: TrainOptions, categories: tuple[str, ...], stream: PageStream | None) -> Split:
    """With a stream, the training part is empty."""
    given = _read(Path(options.validation), options, categories, volumes="all") if options.validation else None
    if stream:
        return Split([], given or [stream.sample(number) for number in range(options.validation_pages)], [])
    samples = _read(Path(options.data), options, categories)
    return Split(samples, given, samples) if given else Split.of(samples, options.validation_pages)


def mixed_in(options: TrainOptions, categories: tuple[str, ...]) -> Split | None:
    """The pages that keep a model from forgetting."""
    if options.mix is None:
        return None
    folder = Path(options.mix)
    if options.mix == GENERATED:
        folder = Path(options.out, GENERATED)
        if not Path(options.out, "resume.pt").exists():  # once under way, a run keeps the pages that it began with
            shutil.rmtree(folder, ignore_errors=True)
            pages = {option.name: getattr(options, option.name) for option in fields(PageOptions)}
            sizes = {
                "count": options.mix_pages,
                "shard_size": options.mix_pages,
                "validation_count": 0,
                "test_count": 0,
            }
            generate(GenerateOptions(**pages, **sizes, out=str(folder), format="labelled", workers=1, engine="local"))
    return Split.of(_read(folder, options, categories, options.mix_pages), MIX_HELD_OUT)


Order = tuple[int, list[int], list[int]]  # a step, and the numbers of its fresh and of its replayed generated pages


@dataclass
class Steps(Dataset):
    """A step's batch depends only on the seed, the step, the device's rank and the errors of earlier steps."""

    batches_of: Callable[[list[Sample]], Batches]
    own: Batches | PageStream
    mix: Batches | None
    options: TrainOptions
    rank: int

    def orders(self, start: int, history: Difficulties) -> Iterator[Order]:
        """Made in the training process, which alone knows `history`."""
        for step in range(start, self.options.steps):
            if isinstance(self.own, PageStream) and not self._mixes(step):
                batch = step * self.options.devices + self.rank
                yield step, *self.own.choose(batch, step, self.options.batch_size, history)
            else:
                yield step, [], []

    def __getitem__(self, order: Order) -> tuple[dict[str, np.ndarray], list[int]] | KomawariError:
        """The batch, and the numbers of the fresh generated pages with which it starts."""
        cv2.setNumThreads(0)  # OpenCV's thread pool does not survive a fork
        step, fresh, replayed = order
        try:
            batches = self.mix if self.mix and self._mixes(step) else self.own
            if isinstance(batches, PageStream):
                batches = self.batches_of([batches.sample(number) for number in fresh + replayed])
            return batches(self.options.batch_size, np.random.default_rng([self.options.seed, step, self.rank])), fresh
        except KomawariError as error:  # raised in a worker, it would come back with a traceback in its message
            return error

    def _mixes(self, step: int) -> bool:
        return bool(self.mix) and int((step + 1) * self.options.mix_share) > int(step * self.options.mix_share)
