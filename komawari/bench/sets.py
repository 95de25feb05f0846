"""A labelled set to score on: its pages, and what else its files of labels say about them."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from comicpage.datasets.labelled import Sample, read_labelled
from comicpage.formats.classes import Classes
from comicpage.formats.labels import LabelFile, Labels
from comicpage.formats.reading import read_labels
from comicpage.metrics.script import SpeakerPoints
from comicpage.page import CATEGORIES
from komawari.generating import part_of


@dataclass
class LabelledSet:
    file: LabelFile
    samples: list[Sample]

    @classmethod
    def read(cls, data: Path, limit: int | None, volumes: str, classes: Classes) -> "LabelledSet":
        """A set that was generated in parts stands for its test part."""
        root = part_of(data, "test") or part_of(data, "validation") or data
        samples = read_labelled(root, CATEGORIES, limit, volumes, classes)
        return cls(LabelFile(root, volumes=volumes, classes=classes), samples)

    @cached_property
    def _books(self) -> dict[Path, Labels]:
        """By the path of each image."""
        books: dict[Path, Labels] = {}
        with ExitStack() as self.file.stack:
            for labels in read_labels(self.file):
                books |= {labels.images / page.name: labels for page in labels.pages}
                if self.samples[-1].path in books:
                    break
        return books

    def book_of(self, sample: Sample) -> Labels:
        return self._books[sample.path]

    def split_of(self, sample: Sample) -> str | None:
        return self.book_of(sample).splits.get(sample.page.name)

    def speakers_of(self, sample: Sample) -> SpeakerPoints:
        has_kinds = any(box.kind for box in sample.page.boxes)  # or the labels need no second reading
        return self.book_of(sample).speakers.get(sample.page.name, {}) if has_kinds else {}
