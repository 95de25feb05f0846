"""The pages of a run, and the batch of each step."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from torch.utils.data import Dataset

from comicnet.learner import Batches
from comicpage.datasets.labelled import Sample, iter_labelled
from comicpage.datasets.spool import Spool
from comicpage.errors import KomawariError, require
from comicpage.formats.classes import parse_classes
from comicpage.page import CATEGORIES
from komawari.generating import generate, part_of
from komawari.jobs.options import GENERATED, GenerateOptions, PageOptions, TrainOptions
from komawari.training.stream import Difficulties, PageStream

MIX_HELD_OUT = 30


@dataclass
class Summary:
    """What a run needs to know of all its pages, gathered as they pass."""

    labelled: set[str] = field(default_factory=set)
    _digest: Any = field(default_factory=hashlib.sha256)

    def add(self, sample: Sample) -> Sample:
        page = sample.page
        self.labelled.update(page.labelled)
        boxes = [(box.category, box.bounds) for box in page.boxes]
        self._digest.update(ascii((page.name, page.labelled, boxes)).encode())
        self._digest.update(b"".join(frame.corners.tobytes() for frame in page.frames))
        return sample

    @property
    def fingerprint(self) -> str:
        return self._digest.hexdigest()[:16]


def fingerprint(samples: list[Sample]) -> str:
    summary = Summary()
    for sample in samples:
        summary.add(sample)
    return summary.fingerprint


@dataclass
class Split:
    training: Sequence[Sample]
    validation: list[Sample]
    labelled: set[str]  # the categories that some training page labels
    fingerprint: str = ""  # of the pages that were read, before any were held out

    @classmethod
    def of(cls, samples: Iterable[Sample], spool: Path, most_held_out: int) -> "Split":
        summary = Summary()
        whole = Spool.of(map(summary.add, samples), spool)
        if not most_held_out:
            return cls(whole, [], summary.labelled, summary.fingerprint)
        require(len(whole) > 1, f"{whole[0].folder}: training needs two pages or more, one of them to validate on")
        count = min(most_held_out, max(1, len(whole) // 5))
        held = np.unique(np.linspace(0, len(whole) - 1, count).round().astype(int)).tolist()
        training = whole.without(held)
        labelled: set[str] = set()
        for sample in training:  # nearly always, the first page settles it
            labelled.update(sample.page.labelled)
            if labelled == summary.labelled:
                break
        return cls(training, [whole[number] for number in held], labelled, summary.fingerprint)


def _read(
    root: Path, options: TrainOptions, categories: tuple[str, ...], most: int | None = None, volumes: str | None = None
) -> Iterator[Sample]:
    return iter_labelled(root, categories, most, volumes or options.volumes, parse_classes(options.classes))


def with_parts(options: TrainOptions) -> TrainOptions:
    """A set that was generated in parts stands for the part that is meant, so that no test page is trained on."""

    def part(folder: str | None, name: str) -> str | None:
        found = folder and part_of(Path(folder), name)
        return str(found) if found else None

    validation = part(options.validation or options.data, "validation") or part(options.validation, "test")
    data, mix = part(options.data, "train") or options.data, part(options.mix, "train") or options.mix
    return replace(options, data=data, validation=validation or options.validation, mix=mix)


def own_pages(options: TrainOptions, categories: tuple[str, ...], stream: PageStream | None, scratch: Path) -> Split:
    """With a stream, the training part is empty."""
    given = list(_read(Path(options.validation), options, categories, volumes="all")) if options.validation else None
    if stream:
        return Split([], given or list(map(stream.sample, range(options.validation_pages))), set(CATEGORIES))
    samples = _read(Path(options.data), options, categories)
    split = Split.of(samples, scratch / "data", 0 if given else options.validation_pages)
    return replace(split, validation=given or split.validation)


def mixed_in(options: TrainOptions, categories: tuple[str, ...], scratch: Path) -> Split | None:
    """The pages that keep a model from forgetting."""
    if options.mix is None:
        return None
    folder = Path(options.mix)
    if options.mix == GENERATED:
        folder = Path(options.out, GENERATED)
        if not Path(options.out, "resume.pt").exists():  # once under way, a run keeps the pages that it began with
            shutil.rmtree(folder, ignore_errors=True)
            pages = {option.name: getattr(options, option.name) for option in fields(PageOptions)}
            pages |= {
                "count": options.mix_pages,
                "shard_size": options.mix_pages,
                "validation_count": 0,
                "test_count": 0,
            }
            generate(GenerateOptions(**pages, out=str(folder), format="labelled", workers=1, engine="local"))
    return Split.of(_read(folder, options, categories, options.mix_pages), scratch / "mix", MIX_HELD_OUT)


Order = tuple[int, list[int], list[int]]  # a draw, and the numbers of its fresh and of its replayed generated pages


@dataclass
class Steps(Dataset):
    """A batch depends only on the seed, the number of its draw, the device's rank and the errors on earlier ones."""

    batches_of: Callable[[list[Sample]], Batches]
    own: Batches | PageStream
    mix: Batches | None
    options: TrainOptions
    rank: int

    def orders(self, draws: range, history: Difficulties) -> Iterator[Order]:
        """Made in the training process, which alone knows `history`."""
        for draw in draws:
            if isinstance(self.own, PageStream) and not self._mixes(draw):
                batch = draw * self.options.devices + self.rank
                yield draw, *self.own.choose(batch, draw, self.options.batch_size, history)
            else:
                yield draw, [], []

    def __getitem__(self, order: Order) -> tuple[dict[str, np.ndarray], list[int]] | KomawariError:
        """The batch, and the numbers of the fresh generated pages with which it starts."""
        cv2.setNumThreads(0)  # OpenCV's thread pool does not survive a fork
        draw, fresh, replayed = order
        try:
            batches = self.mix if self.mix and self._mixes(draw) else self.own
            if isinstance(batches, PageStream):
                batches = self.batches_of([batches.sample(number) for number in fresh + replayed])
            return batches(self.options.batch_size, np.random.default_rng([self.options.seed, draw, self.rank])), fresh
        except KomawariError as error:  # raised in a worker, it would come back with a traceback in its message
            return error

    def _mixes(self, draw: int) -> bool:
        return bool(self.mix) and int((draw + 1) * self.options.mix_share) > int(draw * self.options.mix_share)
