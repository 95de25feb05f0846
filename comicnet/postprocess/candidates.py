"""The outlines that might be frames. Coordinates are map pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
import shapely

from comicnet.postprocess.contours import trace_regions
from comicnet.postprocess.ellipses import find_ellipses
from comicnet.postprocess.params import PARAMS
from comicnet.postprocess.refinement import fit_to_side_maps, tidy_outline
from comicpage.geometry import next_corners, signed_area


@dataclass
class Evidence:
    """What a model says of a page's frames."""

    maps: np.ndarray  # (5, height, width) from 0 to 1: the core, then the top, right, bottom and left sides
    proposals: np.ndarray  # (n, 4, 2): its own guesses, as canonical quadrilaterals
    support: np.ndarray  # (n,) from 0 to 1: how sure it is of each
    disagreement: float | None = None  # between two looks that were averaged, as a share of their sides


@runtime_checkable
class HasLooks(Protocol):
    """A prepared page whose frames the selector picks."""

    def looks(self) -> Iterator[Evidence]:
        """The evidence of a first look, and of any further ones that a doubtful page gets."""


def find_candidates(evidence: Evidence, ridges: np.ndarray) -> list[np.ndarray]:
    """The model's proposals and the regions of its maps, fitted to the sides. `ridges` are those, dilated."""
    maps = evidence.maps
    traced, others = trace_regions(maps)
    quads = _distinct(np.concatenate([evidence.proposals, traced]), PARAMS.duplicate_before_fit)
    if len(quads):
        doubtful = quads[_side_levels(quads, ridges).mean(1) < PARAMS.sure_level]
        others += list(_distinct(np.array(find_ellipses(doubtful, maps[1:])), PARAMS.duplicate_before_fit))
        quads = _distinct(fit_to_side_maps(quads, maps[1:], PARAMS.fit_reach), PARAMS.duplicate_after_fit)
        quads = _distinct(np.concatenate([quads, _merged(quads, ridges)]), PARAMS.duplicate_after_fit)
    height, width = maps.shape[1:]
    simple = [outline for outline in (*quads, *others) if shapely.Polygon(outline).is_valid]
    outlines = [tidy_outline(outline, width, height, PARAMS.corner_slack) for outline in simple]
    return [o for o in outlines if len(o) and signed_area(o) > PARAMS.min_thickness * np.ptp(o, axis=0).max()]


def _side_levels(quads: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """(n, 4): the mean of each side's map along it."""
    along = np.linspace(0.05, 0.95, 12)[:, None]
    points = quads[:, :, None] * (1 - along) + next_corners(quads)[:, :, None] * along
    x, y = np.moveaxis(points.clip(0, np.array(ridges.shape[:0:-1]) - 1).astype(int), -1, 0)
    return ridges[np.arange(4)[:, None], y, x].mean(2)


def _merged(quads: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """Each two quadrilaterals that meet along a whole doubtful side, as one: a wall may have passed for a border."""
    levels, merged = _side_levels(quads, ridges), []
    for side, own, facing in ((1, [1, 2], [0, 3]), (2, [2, 3], [1, 0])):
        gaps = np.abs(quads[:, None, own] - quads[None, :, facing]).max((2, 3))
        doubtful = levels[:, None, side] + levels[None, :, (side + 2) % 4] < 2 * PARAMS.sure_level
        first, second = np.nonzero((gaps < PARAMS.merge_gap) & doubtful)
        merged.append(np.where(np.isin(np.arange(4), own)[:, None], quads[second], quads[first]))
    return np.concatenate(merged)


def _distinct(outlines: np.ndarray, within: float) -> np.ndarray:
    kept = np.ones(len(outlines), bool)
    for number, outline in enumerate(outlines):
        if kept[number]:
            kept[number + 1 :] &= np.abs(outlines[number + 1 :] - outline).max((1, 2)) >= within
    return outlines[kept]
