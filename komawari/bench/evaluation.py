"""Runs a model over labelled pages, and scores each page."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from comicpage.datasets.labelled import Sample
from comicpage.metrics.boxes import Matches, match_boxes
from comicpage.metrics.frames import PageScore, PointScore, score_centres, score_page
from comicpage.page import Frame, Page
from comicpage.runtime.progress import progress
from komawari.bench.baselines import load_model_or_baseline
from komawari.bench.cost import Cost


@dataclass
class Outcome:
    """One model on one page."""

    sample: Sample
    found: Page  # at the model's own score threshold
    ranked: Page  # with every detection that has a score
    frames: PageScore | None  # None where frames are not labelled, or not claimed
    points: list[PointScore]
    matches: dict[str, Matches]
    script: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, sample: Sample, found: Page, ranked: Page, query: Callable[[float, float], Frame | None]) -> "Outcome":
        truth = sample.page
        framed = "frame" in truth.labelled and "frame" in found.labelled
        frames, points = (score_page(truth, found), score_centres(truth, query)) if framed else (None, [])
        return cls(sample, found, ranked, frames, points, match_boxes(truth, ranked))


def measure(name: str, samples: list[Sample]) -> tuple[list[Outcome], dict[str, float | None]]:
    """Each page's outcome, and the cost."""
    model, cost = load_model_or_baseline(name), Cost()
    model.prepare(samples[0].pixels())  # the first page also pays for loading
    outcomes = []
    with progress(name, len(samples)) as advance:
        for sample in samples:
            started, clock = time.process_time(), time.perf_counter()
            prepared = model.prepare(sample.pixels())
            cost.preparing.append(time.perf_counter() - clock)
            found = prepared.page(sample.page.direction)
            cost.processor.append(time.process_time() - started)
            cost.time_decoding(sample.content())
            clock = time.perf_counter()
            prepared.query(found.width / 3, found.height / 3)
            cost.querying.append(time.perf_counter() - clock)
            outcomes.append(Outcome.of(sample, found, prepared.page(found.direction, min_score=0), prepared.query))
            advance(1)
    return outcomes, cost.metrics()
