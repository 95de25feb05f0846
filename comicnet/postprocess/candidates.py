"""The outlines that might be frames. Coordinates are map pixels."""

from dataclasses import dataclass

import numpy as np
import shapely

from comicnet.postprocess.contours import trace_regions
from comicnet.postprocess.ellipses import find_ellipses
from comicnet.postprocess.outlines import OutlinePoints
from comicnet.postprocess.params import PARAMS
from comicnet.postprocess.refinement import fit_to_side_maps, tidy_outline
from comicpage.geometry import signed_area


@dataclass
class Evidence:
    """What a model says of a page's frames."""

    maps: np.ndarray  # (5, height, width) from 0 to 1: the core, then the top, right, bottom and left sides
    proposals: np.ndarray  # (n, 4, 2): its own guesses, as canonical quadrilaterals
    support: np.ndarray  # (n,) from 0 to 1: how sure it is of each
    disagreement: float | None = None  # between two looks that were averaged, as a share of their sides


def find_candidates(evidence: Evidence, ridges: np.ndarray) -> list[np.ndarray]:
    """The model's proposals and the regions of its maps, fitted to the sides. `ridges` are those, dilated."""
    maps = evidence.maps
    traced, others = trace_regions(maps)
    quads = _distinct(np.concatenate([evidence.proposals, traced]), PARAMS.duplicate_before_fit)
    if len(quads):
        doubtful = quads[_side_levels(quads, ridges) < PARAMS.straight_level]
        others += list(_distinct(np.array(find_ellipses(doubtful, maps[1:])), PARAMS.duplicate_before_fit))
        quads = _distinct(fit_to_side_maps(quads, maps[1:], PARAMS.fit_reach), PARAMS.duplicate_after_fit)
    height, width = maps.shape[1:]
    simple = [outline for outline in (*quads, *others) if shapely.Polygon(outline).is_valid]
    outlines = [tidy_outline(outline, width, height, PARAMS.corner_slack) for outline in simple]
    return [o for o in outlines if len(o) and signed_area(o) > PARAMS.min_thickness * np.ptp(o, axis=0).max()]


def _side_levels(quads: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    points = OutlinePoints.along(list(quads))
    return points.sample(ridges, points.facing).mean(1)


def _distinct(outlines: np.ndarray, within: float) -> np.ndarray:
    kept = np.ones(len(outlines), bool)
    for number, outline in enumerate(outlines):
        if kept[number]:
            kept[number + 1 :] &= np.abs(outlines[number + 1 :] - outline).max((1, 2)) >= within
    return outlines[kept]
