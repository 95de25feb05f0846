"""The figures by which steps and runs can be ranked. Each is from 0 to 1, and `bench` gives the same."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from comicnet.learner import Learner
from comicnet.predictor import PreparedPage
from comicpage.datasets.labelled import Sample
from comicpage.metrics.boxes import curves_of, match_boxes
from comicpage.metrics.frames import mean, page_metrics, score_centres, score_page
from comicpage.page import Page

Pairs = Iterable[tuple[Page, PreparedPage]]


def _of_whole_pages(name: str, pairs: Pairs) -> float | None:
    return page_metrics([score_page(truth, prepared.page(truth.direction)) for truth, prepared in pairs])[name]


def _point_iou(pairs: Pairs) -> float | None:
    return mean([score.iou for truth, prepared in pairs for score in score_centres(truth, prepared.query)])


def _mean_average_precision(pairs: Pairs) -> float | None:
    curves = curves_of([match_boxes(truth, prepared.found(0)) for truth, prepared in pairs])
    return mean([curve.average_precision() for curve in curves.values()])


def validate(learner: Learner, samples: list[Sample], cache: Path) -> float:
    """The learner's metric, over the pages that label what it judges."""
    metric = learner.metric
    special: dict[str, Callable[[Pairs], float | None]] = {"point_IoU": _point_iou, "mAP": _mean_average_precision}
    samples = scorable(samples, metric)
    pairs = zip((sample.page for sample in samples), learner.prepare(samples, cache, metric == "mAP"), strict=True)
    return special.get(metric, partial(_of_whole_pages, metric))(pairs) or 0.0


def scorable(samples: list[Sample], metric: str) -> list[Sample]:
    return [sample for sample in samples if metric == "mAP" or "frame" in sample.page.labelled]
