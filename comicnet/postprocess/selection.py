"""Selects the subset of candidate polygons that maximises support from a model's maps. Coordinates are map pixels.

A candidate's unary score adds up the side maps along its outline and the core map inside it. A pairwise penalty takes
back what two candidates would both claim, so a frame is split only along a line that the maps support.
"""

import cv2
import numpy as np
import shapely

from comicnet.maps import side_facing
from comicnet.postprocess.contours import trace_regions
from comicnet.postprocess.params import PARAMS
from comicnet.postprocess.refinement import fit_to_side_maps, tidy_outline
from comicpage.draw.raster import draw_polygon
from comicpage.geometry import next_corners, signed_area
from comicpage.page import Frame

POINTS = 64  # sampled around an outline


def select_frames(maps: np.ndarray, proposed: np.ndarray) -> list[Frame]:
    """`maps` is (5, height, width): the core, then the four sides. `proposed` (n, 4, 2) join those traced from them."""
    traced, others = trace_regions(maps)
    quads = _distinct(np.concatenate([proposed, traced]), PARAMS.duplicate_before_fit)
    if len(quads):
        quads = _distinct(fit_to_side_maps(quads, maps[1:], PARAMS.fit_reach), PARAMS.duplicate_after_fit)
    height, width = maps.shape[1:]
    outlines = [
        tidy_outline(o, width, height, PARAMS.corner_slack) for o in (*quads, *others) if shapely.Polygon(o).is_valid
    ]
    outlines = [o for o in outlines if len(o) and signed_area(o) > PARAMS.min_thickness * np.ptp(o, axis=0).max()]
    if not outlines:
        return []
    unary, pairwise, scores = _score(outlines, maps)
    chosen = np.flatnonzero(_best_subset(unary, pairwise)).tolist()
    return [Frame(outlines[_unoccluded(i, chosen, outlines, unary)], float(scores[i])) for i in chosen]


def _unoccluded(number: int, chosen: list[int], outlines: list[np.ndarray], unary: np.ndarray) -> int:
    """The quadrilateral of which an outline is what shows, if a frame reaches over it from outside; else itself."""
    if len(outlines[number]) <= 4:
        return number
    shapes = shapely.make_valid([shapely.Polygon(outline) for outline in outlines])
    seen, others = shapes[number], shapes[[other for other in chosen if other != number]]
    for candidate in np.argsort(-unary).tolist():
        quad = shapes[candidate]
        if len(outlines[candidate]) == 4 and quad.intersection(seen).area > 0.95 * seen.area:
            hidden = quad.difference(seen)
            covers = shapely.area(shapely.intersection(others, hidden)) > 0.8 * hidden.area
            reaches_out = shapely.area(shapely.difference(others, quad)) > 0.25 * shapely.area(others)
            if (covers & reaches_out).any():
                return candidate
    return number


def _distinct(quads: np.ndarray, within: float) -> np.ndarray:
    flat = quads.reshape(-1, 8)
    kept = np.ones(len(flat), bool)
    for number, quad in enumerate(flat):
        if kept[number]:
            kept[number + 1 :] &= np.abs(flat[number + 1 :] - quad).max(1) >= within
    return quads[kept]


def _score(outlines: list[np.ndarray], maps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unary scores, pairwise penalties, and each candidate's confidence from 0 to 1."""
    height, width = maps.shape[1:]
    points, facing, steps = (np.array(part) for part in zip(*map(_walk, outlines), strict=True))
    x, y = points.clip(0, (width - 1, height - 1)).astype(int).transpose(2, 0, 1)
    levels = np.stack([cv2.dilate(side, None) for side in maps[1:]])[facing, y, x]
    shapes = shapely.make_valid([shapely.Polygon(outline) for outline in outlines])
    areas = shapely.area(shapes)
    fills = np.array([_mean_inside(maps[0], outline) for outline in outlines])
    core_scores = PARAMS.core_weight * (fills - 0.5)
    plain = np.array([_is_quadrilateral(outline) for outline in outlines])
    unary = (
        (levels - PARAMS.side_threshold - PARAMS.shape_penalty * ~plain[:, None]).sum(1) * steps
        + core_scores * areas
        - PARAMS.frame_penalty
    )

    positive = np.flatnonzero(unary > 0)
    small, large = positive[shapely.STRtree(shapes[positive]).query(shapes[positive])]
    ranks = areas.argsort().argsort()
    small, large = small[ranks[small] < ranks[large]], large[ranks[small] < ranks[large]]
    shared = _overlaps(outlines, shapes, small, large)
    pairwise = np.zeros((len(outlines),) * 2)
    pairwise[small, large] = shared * (
        np.maximum(core_scores[small], core_scores[large]).clip(0) + PARAMS.overlap_penalty
    )
    nested = shared > PARAMS.nested_overlap * areas[small]
    for outer in np.unique(large[nested]):
        inner = small[nested & (large == outer)]
        pairwise[inner, outer] += (levels[inner] * _runs_along(points[inner], facing[inner], outlines[outer])).sum(
            1
        ) * steps[inner]
    return unary, pairwise + pairwise.T, np.sqrt(levels.mean(1) * fills)


def _is_quadrilateral(outline: np.ndarray) -> bool:
    """A triangle with its tip cut off is not."""
    lengths = np.hypot(*(next_corners(outline) - outline).T)
    return len(outline) == 4 and bool((lengths > 0.12 * lengths[[2, 3, 0, 1]]).all())


def _mean_inside(core: np.ndarray, outline: np.ndarray) -> float:
    (left, top), (right, bottom) = outline.min(0).astype(int), outline.max(0).astype(int) + 1
    window = core[top:bottom, left:right]
    mask = np.zeros(window.shape, np.uint8)
    draw_polygon(mask, outline - (left, top), 1)
    return cv2.mean(window, mask)[0]


def _overlaps(outlines: list[np.ndarray], shapes: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The area that each pair shares. OpenCV is many times quicker, but wrong unless both are convex."""
    single = [outline.astype(np.float32) for outline in outlines]
    convex = np.array([cv2.isContourConvex(outline) for outline in single])
    shared = np.zeros(len(firsts))
    for pair in np.flatnonzero(convex[firsts] & convex[seconds]):
        shared[pair] = cv2.intersectConvexConvex(single[firsts[pair]], single[seconds[pair]])[0]
    unsure = shared <= 0  # it also gives up on some corners that all but touch
    shared[unsure] = shapely.area(shapely.intersection(shapes[firsts[unsure]], shapes[seconds[unsure]]))
    return shared


def _walk(outline: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Evenly spaced points around an outline, the side map of each, and their spacing."""
    along = next_corners(outline) - outline
    lengths = np.hypot(*along.T)
    ends = lengths.cumsum()
    travelled = (np.arange(POINTS) + 0.5) * ends[-1] / POINTS
    side = ends.searchsorted(travelled)
    points = outline[side] + along[side] * (1 - (ends[side] - travelled) / lengths[side])[:, None]
    return points, side_facing(outline)[side], ends[-1] / POINTS


def _runs_along(points: np.ndarray, facing: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Whether each point lies on a side of an outline that faces the same way."""
    starts = outline @ (1, 1j)
    along = next_corners(outline) @ (1, 1j) - starts
    lengths = np.abs(along) + 1e-9
    local = ((points @ (1, 1j))[..., None] - starts) * (along.conj() / lengths)  # along the side, and across it
    near = (np.abs(local.imag) < PARAMS.same_side_distance) & (
        np.abs(local.real - lengths / 2) < lengths / 2 + PARAMS.same_side_distance
    )
    return (near & (facing[..., None] == side_facing(outline))).any(-1)


def _best_subset(unary: np.ndarray, pairwise: np.ndarray) -> np.ndarray:
    """Local search: force one outline out, or in over its rivals, let the rest settle, and keep any gain."""

    def settled(chosen: np.ndarray, held: int | None) -> tuple[float, np.ndarray]:
        margins = unary - pairwise @ chosen
        while True:
            gains = np.where(chosen, -margins, margins)
            if held is not None:
                gains[held] = 0
            if gains[best := gains.argmax()] <= 1e-6:
                return float((unary + margins) @ chosen) / 2, chosen
            margins += pairwise[best] if chosen[best] else -pairwise[best]
            chosen[best] ^= True

    total, chosen = settled(np.zeros(len(unary), bool), None)
    improved = True
    while improved:
        improved = False
        for held in np.flatnonzero(unary > 0).tolist():
            rivals = ~chosen[held] & (pairwise[held] > 0.3 * np.minimum(unary, unary[held]))
            trial_total, trial = settled((chosen & ~rivals) ^ (np.arange(len(unary)) == held), held)
            if trial_total > total + 1e-6:
                total, chosen, improved = trial_total, trial, True
    return chosen
