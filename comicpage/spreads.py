"""Finds the fold between two facing pages, from their frames' polygons.

A fold is a gap that runs from top to bottom between two groups of frames of about one width. Gutters do that too, so
the gap must also be wider than the others, or part rows that do not line up.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from comicpage.geometry import bounds_of, next_corners

X, Y = 0, 1
# Widths over heights, of the image or of the frames' hull.
UPRIGHT_PAGES, SQUARE_PAGES, WIDE_PAGES = (1.15, 1.75), (1.15, 2.2), (1.1, 3.3)
OVERSTEP = 0.015  # of the width: how far frames may reach over a fold
ALIKE_FROM, UNEVEN_FROM = 0.85, 0.6  # the narrower page's width over the other's
WIDE_FROM = 1.6  # times the other gutters
UPRIGHT_FROM = 1.8  # the same on an upright image, which is seldom a spread
LEAST_GUTTER = 0.004  # of the width
IN_LINE = 0.012  # of the height
ROWS_OVERLAP = 0.06  # of a frame's height
MOST_SKEW = 0.09  # radians
SIDEWAYS_CONFIDENCE = 0.5  # at most: frames do not tell which way a spread was turned, and so where it starts


@dataclass
class _Parting:
    """The bounds (n, 4) of the frames to the left and to the right of a gap."""

    left: np.ndarray
    right: np.ndarray

    def __post_init__(self) -> None:
        self.end, self.start = self.left[:, 2].max(), self.right[:, 0].min()
        self.gap = self.start - self.end
        self.width, self.height = np.ptp(np.vstack([self.left, self.right]).reshape(-1, 2), axis=0)
        widths = self.end - self.left[:, 0].min(), self.right[:, 2].max() - self.start
        self.balance = min(widths) / max(*widths, 1e-6)
        self.rows = _rows(self.left), _rows(self.right)

    def gutter(self, axis: int) -> float | None:
        """The median gap between neighbours on one side of the parting; None if no frame has one along that axis."""
        gaps = [*_gaps(self.left, axis), *_gaps(self.right, axis)]
        return float(np.median(gaps)) if gaps else None

    def exceeds(self, factor: float, *gutters: float | None) -> bool:
        return self.gap >= factor * max(gutter or 0 for gutter in gutters) + LEAST_GUTTER * self.width

    def has_aspect(self, aspects: tuple[float, float]) -> bool:
        return aspects[0] * self.height < self.width < aspects[1] * self.height

    @property
    def rows_line_up(self) -> bool:
        left, right = self.rows
        return len(left) == len(right) > 1 and np.abs(left - right).max() < IN_LINE * self.height

    @property
    def has_rows(self) -> bool:
        return min(map(len, self.rows)) > 1


def left_page(outlines: Sequence[np.ndarray], width: float, height: float) -> np.ndarray | None:
    """Which frames lie on the left of two facing pages; None if the image shows one page."""
    folds = [(parting.gap, left) for parting, left in _partings(outlines) if _is_fold(parting, width, height)]
    return max(folds, key=lambda fold: fold[0])[1] if folds else None


def is_sideways_spread(outlines: Sequence[np.ndarray]) -> bool:
    """Whether the frames are those of facing pages that were turned by a quarter, to fit among upright ones."""
    return any(
        parting.has_aspect(SQUARE_PAGES)
        and parting.balance >= ALIKE_FROM
        and parting.has_rows
        and len(outlines) > 4
        and parting.gutter(X) is not None
        and parting.exceeds(UPRIGHT_FROM, parting.gutter(X), parting.gutter(Y))
        for parting, _ in _partings([outline[:, ::-1] for outline in outlines])
    )


def _is_fold(parting: _Parting, width: float, height: float) -> bool:
    if parting.balance < UNEVEN_FROM and not _is_central(parting, width, height):
        return False
    upright, level = parting.gutter(X), parting.gutter(Y)
    if _is_central(parting, width, height):  # a strip of two rows may have this shape too
        return not parting.rows_line_up or parting.exceeds(WIDE_FROM, level)
    if parting.has_aspect(WIDE_PAGES) and parting.exceeds(WIDE_FROM, upright, level):
        two_by_two = upright is None and parting.rows_line_up and len(parting.rows[0]) == 2
        return not two_by_two or parting.has_aspect(UPRIGHT_PAGES)
    if parting.balance < ALIKE_FROM or not parting.has_rows:
        return False
    if parting.has_aspect(SQUARE_PAGES):
        return not parting.rows_line_up and min(len(parting.left), len(parting.right)) > 2
    # Squeezed into the shape of one page.
    return upright is not None and parting.exceeds(UPRIGHT_FROM, upright) and parting.exceeds(0.8, level)


def _is_central(parting: _Parting, width: float, height: float) -> bool:
    """Whether it lies in the middle of an image that has the shape of two upright pages."""
    in_the_middle = parting.end < (0.5 + OVERSTEP) * width and parting.start > (0.5 - OVERSTEP) * width
    return in_the_middle and UPRIGHT_PAGES[0] < width / height < UPRIGHT_PAGES[1]


def _partings(outlines: Sequence[np.ndarray]) -> list[tuple[_Parting, np.ndarray]]:
    """Each gap from top to bottom that is not near a side, and which frames lie to its left."""
    if len(outlines) < 3:
        return []
    bounds = np.array([bounds_of(outline) for outline in _deskewed(outlines)])
    centres = bounds[:, 0] + bounds[:, 2]
    ranked = bounds[centres.argsort()]
    ends, starts = np.maximum.accumulate(ranked[:, 2]), np.minimum.accumulate(ranked[::-1, 0])[::-1]
    clear = ends[:-1] - starts[1:] < 2 * OVERSTEP * (ends[-1] - starts[0])
    lefts = (centres <= centre for centre in np.sort(centres)[:-1][clear] if centre < centres.max())
    return [(_Parting(bounds[left], bounds[~left]), left) for left in lefts]


def _deskewed(outlines: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Turned about their centre until most sides are level or upright, for a book that lay askew on the scanner."""
    corners = np.vstack(outlines)
    run, rise = (np.vstack([next_corners(outline) for outline in outlines]) - corners).T
    skew = np.median((np.arctan2(rise, run) + np.pi / 4) % (np.pi / 2) - np.pi / 4)
    if abs(skew) > MOST_SKEW:
        return list(outlines)
    centre, turn = corners.mean(0), np.array([[np.cos(skew), -np.sin(skew)], [np.sin(skew), np.cos(skew)]])
    return [(outline - centre) @ turn + centre for outline in outlines]


def _rows(bounds: np.ndarray) -> np.ndarray:
    """(n, 2) tops and bottoms of the bands that frames cover."""
    rows: list[list[float]] = []
    for top, bottom in sorted(bounds[:, 1::2].tolist()):
        if rows and top < rows[-1][1] - ROWS_OVERLAP * (bottom - top):
            rows[-1][1] = max(rows[-1][1], bottom)
        else:
            rows.append([top, bottom])
    return np.array(rows)


def _gaps(bounds: np.ndarray, axis: int) -> np.ndarray:
    """From each frame that has a neighbour further along the axis, to the nearest."""
    low, high = bounds[:, :2], bounds[:, 2:]
    shared = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    shares = shared / np.minimum((high - low)[:, None], high - low).clip(1e-6)
    follows = (shares[..., 1 - axis] > 0.5) & (shares[..., axis] < 0.5) & (low[:, axis] > low[:, None, axis])
    return np.where(follows, -shared[..., axis], np.inf).min(1)[follows.any(1)].clip(0)
