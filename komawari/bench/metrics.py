"""The metrics of a model on a set, with their bootstrap intervals."""

import contextlib
import io
from collections import defaultdict
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from comicpage.metrics.boxes import boxes_of, curves_of
from comicpage.metrics.frames import mean, page_metrics, point_metrics, recall_by_tag
from comicpage.metrics.script import script_metrics
from comicpage.page import CATEGORIES
from komawari.bench.evaluation import Outcome

RESAMPLES = 400
TITLES = {
    "page": "Whole pages",
    "recall@0.8": "Recall at IoU 0.8, by tag",
    "point": "A point at each frame's centroid",
    "AP50": "PASCAL VOC average precision of boxes",
    "COCO_AP": "COCO average precision of boxes, IoU 0.5 to 0.95",
    "script": "Speech and captions: found, in order, of the right kind, and with the right speaker",
    "cost": "Time for a page, and memory",
}

Groups = dict[str, dict[str, float | None]]


def metrics_of(outcomes: list[Outcome]) -> dict[str, Any]:
    books = defaultdict(list)
    for outcome in outcomes:
        books[outcome.sample.folder.as_posix()].append(outcome)
    curves = curves_of([outcome.matches for outcome in outcomes])
    whole = _with_intervals(outcomes)
    return whole | {
        "COCO_AP": _with_mean({category: _coco_precision(outcomes, category) for category in curves}, outcomes),
        "best_F": {category: curve.best_cut() for category, curve in curves.items()},
        "books": {name: _with_intervals(pages) if len(books) > 1 else whole for name, pages in books.items()},
        "wrong_pages": [o.sample.path.as_posix() for o in outcomes if o.frames and not o.frames.right],
    }


def _with_mean(values: dict[str, float], outcomes: list[Outcome]) -> dict[str, float | None]:
    """A category that is labelled, and that the model does not claim, has no value and no part in the mean."""
    unclaimed = {c for outcome in outcomes for c in outcome.sample.page.labelled if c not in outcome.matches}
    shown = {category: values.get(category) for category in CATEGORIES if category in values or category in unclaimed}
    return shown | {"mAP": mean(list(values.values()))}


def _groups(outcomes: list[Outcome]) -> Groups:
    pages = [outcome.frames for outcome in outcomes if outcome.frames]
    curves = curves_of([outcome.matches for outcome in outcomes])
    return {
        "page": page_metrics(pages) if pages else {},
        "recall@0.8": recall_by_tag(pages),
        "point": point_metrics([point for outcome in outcomes for point in outcome.points]),
        "AP50": _with_mean({category: curve.average_precision() for category, curve in curves.items()}, outcomes),
        "script": script_metrics([outcome.script for outcome in outcomes]),
    }


def _with_intervals(outcomes: list[Outcome]) -> dict[str, Any]:
    """An interval holds 95% of the values over bootstrap resamples of the pages."""
    groups, rng = _groups(outcomes), np.random.default_rng(0)
    draws = [
        _groups([outcomes[number] for number in rng.integers(len(outcomes), size=len(outcomes))])
        for _ in range(RESAMPLES)
    ]

    def interval(group: str, name: str) -> list[float] | None:
        values = [value for draw in draws if (value := draw[group].get(name)) is not None]
        return np.percentile(values, (2.5, 97.5)).tolist() if values else None

    intervals = {group: {name: interval(group, name) for name in names} for group, names in groups.items()}
    return {"pages": len(outcomes), **groups, "intervals": intervals}


def _coco_precision(outcomes: list[Outcome], category: str) -> float:
    """Over the pages on which the category is labelled. A region with unboxed people counts as a crowd."""
    true: list[dict[str, Any]] = []
    found: list[dict[str, Any]] = []
    pages = [outcome for outcome in outcomes if category in outcome.matches]
    for image, outcome in enumerate(pages, 1):
        crowds = outcome.sample.page.ignored(category)
        for records, bounds, scores, crowd in (
            (true, *boxes_of(outcome.sample.page, category), 0),
            (true, crowds, [1] * len(crowds), 1),
            (found, *boxes_of(outcome.ranked, category), 0),
        ):
            for (x0, y0, x1, y1), score in zip(bounds, scores, strict=True):
                shape = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "iscrowd": crowd}
                records.append({"id": len(records) + 1, "image_id": image, "category_id": 1, "score": score, **shape})
    with contextlib.redirect_stdout(io.StringIO()):
        sets = [COCO(), COCO()]
        for coco, records in zip(sets, (true, found), strict=True):
            images = [{"id": image} for image in range(1, len(pages) + 1)]
            coco.dataset = {"images": images, "categories": [{"id": 1}], "annotations": records}
            coco.createIndex()
        evaluation = COCOeval(*sets, "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return float(evaluation.stats[0])
