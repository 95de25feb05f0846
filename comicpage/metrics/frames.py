"""How well found frames match the true ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from comicpage.geometry import best_quad, iou, iou_matrix
from comicpage.page import Frame, Page

PAIRED_FROM, RIGHT_FROM = 0.5, 0.8


@dataclass
class PageScore:
    truth: Page
    found: int
    ious: np.ndarray  # one for each true frame, 0 where it has no partner
    in_order: bool
    corner_errors: list[float]  # as shares of the page's diagonal

    @property
    def read(self) -> bool:
        """Right, but for how far each frame extends."""
        return self.found == len(self.ious) and bool((self.ious >= PAIRED_FROM).all()) and self.in_order

    @property
    def right(self) -> bool:
        return self.read and bool((self.ious >= RIGHT_FROM).all())


def score_page(truth: Page, found: Page) -> PageScore:
    """Pair the frames one to one, for the greatest total IoU."""
    overlap = iou_matrix([frame.shape for frame in truth.frames], [frame.shape for frame in found.frames])
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    paired = overlap[rows, columns] >= PAIRED_FROM
    rows, columns = rows[paired], columns[paired]
    ious = np.zeros(len(truth.frames))
    ious[rows] = overlap[rows, columns]
    errors: list[float] = []
    for row, column in zip(rows, columns, strict=True):
        gaps = np.linalg.norm(truth.frames[row].corners[:, None] - found.frames[column].corners, axis=2)
        errors.extend(gaps.min(1) / np.hypot(truth.width, truth.height))
    return PageScore(truth, len(found.frames), ious, bool((np.diff(columns) > 0).all()), errors)


def f1(scores: list[PageScore], threshold: float) -> float:
    """Over all pages, with a pair counting from IoU `threshold`. With no frames nothing was shown to be found: 0."""
    frames = sum(len(score.ious) + score.found for score in scores)
    return 2 * sum(int((score.ious >= threshold).sum()) for score in scores) / frames if frames else 0.0


def page_metrics(scores: list[PageScore]) -> dict[str, float | None]:
    """F1, mean IoU, the median corner error in % of the diagonal, and the shares of pages that are right."""
    errors = [error for score in scores for error in score.corner_errors]
    return {
        "F1@0.5": f1(scores, 0.5),
        "F1@0.9": f1(scores, 0.9),
        "IoU": mean([value for score in scores for value in score.ious]),
        "corner%": 100 * float(np.median(errors)) if errors else None,
        "pages_right": mean([score.right for score in scores]),
        "pages_read": mean([score.read for score in scores]),
    }


def recall_by_tag(scores: list[PageScore]) -> dict[str, float | None]:
    """For each tag, the share of its true frames that were found at IoU `RIGHT_FROM` or more."""
    hits: dict[str, list[float]] = {}
    for score in scores:
        for frame, value in zip(score.truth.frames, score.ious, strict=True):
            for tag in frame.tags:
                hits.setdefault(tag, []).append(value >= RIGHT_FROM)
    return {tag: mean(hits[tag]) for tag in sorted(hits)}


@dataclass
class PointScore:
    iou: float
    gaps: np.ndarray | None  # (4, 2) between matched corners, where the page's longer side is 2; None with no answer


def score_point(truth: Frame, answer: Frame | None, longer_side: int) -> PointScore:
    if answer is None:
        return PointScore(0.0, None)
    gaps = np.abs(best_quad(truth.corners)[:, None] - best_quad(answer.corners)) * 2 / longer_side
    return PointScore(iou(truth.shape, answer.shape), gaps[linear_sum_assignment(gaps.sum(2))])


def score_centres(truth: Page, query: Callable[[float, float], Frame | None]) -> list[PointScore]:
    """The published protocol: prompt at each true frame's centroid."""
    size = (truth.width, truth.height)
    points = [np.clip(frame.shape.centroid.coords[0], 0, size) for frame in truth.frames]
    return [score_point(f, query(*point), max(size)) for f, point in zip(truth.frames, points, strict=True)]


def point_metrics(scores: list[PointScore]) -> dict[str, float | None]:
    """A null answer has no IoU and no correct corner, and is left out of L1."""
    gaps = np.reshape([score.gaps for score in scores if score.gaps is not None], (-1, 2))
    misses = np.linalg.norm(gaps, axis=1) / np.hypot(2, 2)
    return {
        "IoU": mean([score.iou for score in scores]),
        **{f"PCK@{r}": float((misses <= r).sum() / (4 * len(scores))) if scores else None for r in (0.1, 0.01)},
        "L1": mean(gaps.sum(1).tolist()),
        "null": mean([score.gaps is None for score in scores]),
    }


def mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None
