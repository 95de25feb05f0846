"""Labelled pages that wait on disk and are read one at a time, so that a set of any size takes next to no memory."""

import pickle
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from comicpage.datasets.labelled import Sample


@dataclass(eq=False)
class Spool(Sequence[Sample]):
    """Samples pickled into a scratch file. It keeps no file open, so other processes can use a copy of it."""

    path: Path
    starts: np.ndarray  # of each sample in the file
    sizes: np.ndarray  # (n, 2): each page's width and height

    @classmethod
    def of(cls, samples: Iterable[Sample], path: Path) -> "Spool":
        starts, sizes = array("q"), array("i")
        with path.open("wb") as file:
            for sample in samples:
                starts.append(file.tell())
                sizes.extend((sample.page.width, sample.page.height))
                pickle.dump(sample, file, pickle.HIGHEST_PROTOCOL)
        return cls(path.absolute(), np.array(starts), np.array(sizes).reshape(-1, 2))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, number: Any) -> Any:
        with self.path.open("rb") as file:
            file.seek(self.starts[number])
            return pickle.load(file)

    def without(self, numbers: list[int]) -> "Spool":
        return replace(self, starts=np.delete(self.starts, numbers), sizes=np.delete(self.sizes, numbers, axis=0))


def page_sizes(samples: Sequence[Sample]) -> np.ndarray:
    """(n, 2): widths and heights. A spool knows them without reading its pages."""
    if isinstance(samples, Spool):
        return samples.sizes
    return np.array([(sample.page.width, sample.page.height) for sample in samples])
