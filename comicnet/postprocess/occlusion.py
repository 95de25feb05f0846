"""Where selected frames overlap. It takes three outlines to see these cases, and the selector scores only pairs."""

from itertools import combinations

import numpy as np
import shapely

from comicnet.postprocess.features import Candidates
from comicnet.postprocess.params import PARAMS
from comicpage.geometry import iou


def resolve_overlaps(candidates: Candidates, unary: np.ndarray, chosen: list[int]) -> list[int]:
    """The chosen candidates, each with its whole outline, and without any that is only the overlap of two others."""
    outlines = candidates.outlines
    if all(len(outlines[n]) <= 4 for n in chosen) and not np.isin(candidates.pairs, chosen).all(1).any():
        return chosen
    shapes = shapely.make_valid([shapely.Polygon(outline) for outline in outlines])
    quads = [n for n in np.argsort(-unary).tolist() if len(outlines[n]) == 4]
    whole = [n if len(outlines[n]) <= 4 else _whole(n, chosen, quads, shapes) for n in chosen]
    return [n for n in dict.fromkeys(whole) if not _is_overlap(shapes[n], shapes[[o for o in whole if o != n]])]


def _whole(number: int, chosen: list[int], quads: list[int], shapes: np.ndarray) -> int:
    """The quadrilateral of which an outline is what shows, if a frame reaches over it from outside; else itself."""
    seen, others = shapes[number], shapes[[other for other in chosen if other != number]]
    for candidate in quads:
        quad = shapes[candidate]
        if quad.intersection(seen).area > 0.95 * seen.area:
            hidden = quad.difference(seen)
            covers = shapely.area(shapely.intersection(others, hidden)) > 0.8 * hidden.area
            reaches_out = shapely.area(shapely.difference(others, quad)) > 0.25 * shapely.area(others)
            if (covers & reaches_out).any():
                return candidate
    return number


def _is_overlap(shape: shapely.Geometry, others: np.ndarray) -> bool:
    holders = others[shapely.contains(others, shape.centroid)]
    return any(
        iou(shape, first.intersection(second)) > PARAMS.same_frame_iou for first, second in combinations(holders, 2)
    )
