"""Finds the pages of a set that another tool's names and numbers stand for."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

import numpy as np

from comicpage.datasets.labelled import Sample
from comicpage.errors import require
from comicpage.geometry import box_iou
from comicpage.metrics.boxes import HIT_FROM


class PageIndex:
    """Answers with a page's place among the samples. `book` narrows the search, if the set has one of that name."""

    def __init__(self, samples: list[Sample]) -> None:
        self.samples, self.books = samples, {sample.folder.name for sample in samples}
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        self._by_number: dict[int, list[int]] = defaultdict(list)
        for place, sample in enumerate(samples):
            self._by_stem[sample.path.stem].append(place)
            if sample.path.stem.isdecimal():
                self._by_number[int(sample.path.stem)].append(place)

    def named(self, name: str, book: str, source: Path) -> int | None:
        """Its suffix may differ, as that of a YOLO file or of a converted image does. Its folders settle ties."""
        path = PurePosixPath(name.replace("\\", "/"))
        places = self._within(book, self._by_stem[path.stem])
        fits = [self._fit(path, self.samples[place].path.absolute()) for place in places]
        return self._only([place for place, fit in zip(places, fits, strict=True) if fit == max(fits)], name, source)

    def with_stem(self, stem: int | str, book: str) -> int | None:
        """A stem of digits may be given as a number, without its leading zeros."""
        places = self._within(book, self._by_number[stem] if isinstance(stem, int) else self._by_stem[stem])
        return places[0] if len(places) == 1 else None

    def _within(self, book: str, places: list[int]) -> list[int]:
        return [place for place in places if book not in self.books or self.samples[place].folder.name == book]

    @staticmethod
    def _fit(given: PurePosixPath, own: Path) -> tuple[int, bool]:
        theirs, ours = (
            [p for p in path.parent.parts if p.lower() not in ("images", "labels")] for path in (given, own)
        )
        shared = (length for length in range(1, len(theirs) + 1) if theirs[-length:] == ours[-length:])
        return max(shared, default=0), given.suffix == own.suffix

    @staticmethod
    def _only(places: list[int], name: str, source: Path) -> int | None:
        cause = f"{name} fits several pages; give its folder too, or name the file after its book"
        require(len(places) < 2, f"{source}: {cause}")
        return places[0] if places else None


def boxes_met(true: np.ndarray, found: np.ndarray) -> int:
    """How many of the true bounds (n, 4) some found box lies on."""
    return int((box_iou(true, found).max(1, initial=0) >= HIT_FROM).sum())
