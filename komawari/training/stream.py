"""Generated pages for each step, drawn as the run goes. Recent pages that the model got wrong come back."""

from collections import OrderedDict
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np

from comicnet.transforms import aspect_bucket
from comicpage.datasets.labelled import Sample
from procgen.encoding import PageEncoder

PAGES_PER_BATCH = 10**6  # page numbers that are set aside for each draw of each device
# In draws. The lag is longer than any loader reads ahead, so that a batch does not depend on the number of workers.
REPLAY_LAG, REPLAY_WINDOW = 80, 300
# Workers take draws in turn. If their number divides this, a replayed page is in the cache of the one that needs it.
REPLAY_STRIDE = 12
EASY_WEIGHT = 0.04  # the chance that a page with no fault is replayed, against 1 for one that is all wrong
CACHED_PAGES = 1500

Difficulties = dict[int, list[tuple[int, float]]]  # by draw: each fresh page's number, and how wrong the model was


@dataclass
class PageStream:
    encoder: PageEncoder
    replay: float  # the share of a batch
    _cache: OrderedDict[int, Sample] = field(default_factory=OrderedDict)

    def sample(self, number: int) -> Sample:
        if number not in self._cache:
            jpeg, page = self.encoder.page(number)
            self._cache[number] = Sample(Path("generated"), Path(page.name), page, partial(bytes, jpeg))
            if len(self._cache) > CACHED_PAGES:
                self._cache.popitem(last=False)
        return self._cache[number]

    def choose(self, batch: int, draw: int, size: int, history: Difficulties) -> tuple[list[int], list[int]]:
        """The numbers of the fresh and of the replayed pages of a batch, all of about one shape.

        `batch` counts the batches of all devices. Numbers below PAGES_PER_BATCH are left for validation.
        """
        numbers = count((batch + 1) * PAGES_PER_BATCH)
        bucket = self._bucket((batch + 1) * PAGES_PER_BATCH)
        draws = range(draw - REPLAY_WINDOW, draw - REPLAY_LAG, REPLAY_STRIDE)
        past = [
            page for n in draws if (pages := history.get(n)) and self._bucket(pages[0][0]) == bucket for page in pages
        ]
        replayed = []
        if wanted := min(int(self.replay * size), len(past) // 4):
            weights = np.array([difficulty for _, difficulty in past]) + EASY_WEIGHT
            rows = np.random.default_rng(batch).choice(len(past), wanted, replace=False, p=weights / weights.sum())
            replayed = [past[row][0] for row in rows]
        return list(islice((n for n in numbers if self._bucket(n) == bucket), size - wanted)), replayed

    def _bucket(self, number: int) -> int:
        return aspect_bucket(*self.encoder.generator.size(number))
