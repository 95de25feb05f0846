"""Precision and recall of boxes at IoU 0.5, by PASCAL VOC's rules. A frame counts as its bounding box."""

from dataclasses import dataclass

import numpy as np

from comicpage.geometry import box_areas, box_iou, box_overlap
from comicpage.page import CATEGORIES, Page

HIT_FROM = 0.5
IGNORED_FROM = 0.5  # the share of a box that lies in one region with unboxed people


@dataclass
class Matches:
    """The detections of one category on one page."""

    scores: np.ndarray
    hits: np.ndarray
    true: int


def boxes_of(page: Page, category: str) -> tuple[np.ndarray, np.ndarray]:
    """Bounds (n, 4), and scores."""
    items = page.frames if category == "frame" else [box for box in page.boxes if box.category == category]
    return np.reshape([item.bounds for item in items], (-1, 4)), np.array([item.score for item in items])


def is_ignored(bounds: np.ndarray, truth: Page, category: str) -> np.ndarray:
    """For each of the bounds (n, 4), whether it lies mostly in a region where such things may have no label."""
    regions = np.reshape(truth.ignored(category), (-1, 4))
    return box_overlap(bounds, regions).max(1, initial=0) > IGNORED_FROM * box_areas(bounds)


def match_boxes(truth: Page, found: Page) -> dict[str, Matches]:
    """For each category that is labelled on the page, and that whatever made `found` claims to find."""
    matches = {}
    for category in (category for category in CATEGORIES if category in truth.labelled and category in found.labelled):
        (true, _), (bounds, scores) = boxes_of(truth, category), boxes_of(found, category)
        ranks = np.argsort(-scores, kind="stable")
        bounds, scores = bounds[ranks], scores[ranks]
        ious = box_iou(bounds, true)
        hits = np.zeros(len(bounds), bool)
        if len(true):
            near = np.flatnonzero(ious.max(1) >= HIT_FROM)
            hits[near[np.unique(ious[near].argmax(1), return_index=True)[1]]] = True
        counted = hits | ~is_ignored(bounds, truth, category)
        matches[category] = Matches(scores[counted], hits[counted], len(true))
    return matches


@dataclass
class Curve:
    """One entry for each detection, best first: the figures if it were the last to be kept."""

    scores: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @classmethod
    def of(cls, pages: list[Matches]) -> "Curve":
        scores = np.concatenate([page.scores for page in pages])
        ranks = np.argsort(-scores, kind="stable")
        hits = np.concatenate([page.hits for page in pages])[ranks].cumsum()
        return cls(scores[ranks], hits / np.arange(1, len(hits) + 1), hits / max(sum(page.true for page in pages), 1))

    def average_precision(self) -> float:
        return float(np.maximum.accumulate(self.precision[::-1])[::-1] @ np.diff(self.recall, prepend=0))

    def best_cut(self) -> dict[str, float]:
        """Recall, precision and F at the threshold with the best F. Equal scores stand or fall together."""
        if not len(self.scores):
            return {"recall": 0.0, "precision": 0.0, "F": 0.0, "threshold": 0.0}
        f = 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-9)
        best = np.where(np.diff(self.scores, append=-np.inf) < 0, f, -1).argmax()
        metrics = {"recall": self.recall, "precision": self.precision, "F": f, "threshold": self.scores}
        return {name: float(values[best]) for name, values in metrics.items()}


def curves_of(pages: list[dict[str, Matches]]) -> dict[str, Curve]:
    """For each category of which some page holds a true box."""
    by_category = {category: [page[category] for page in pages if category in page] for category in CATEGORIES}
    return {category: Curve.of(found) for category, found in by_category.items() if any(m.true for m in found)}
