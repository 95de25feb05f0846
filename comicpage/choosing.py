"""Chooses, among candidate outlines, the frames that best explain a model's maps. Coordinates are map pixels.

An outline earns for each stretch of its sides that the side maps back, and pays for each that they do not, so a
frame is parted in two only along a line that the model believes in. It also earns for the core that it covers.
Two outlines cannot both earn from the same side or the same area, which leaves an inset its own border to live on.
"""

import cv2
import numpy as np
import shapely

from comicpage.geometry import following, signed_area
from comicpage.page import Frame
from comicpage.raster import draw_polygon
from comicpage.sides import side_facing
from comicpage.snapping import fit_to_side_maps, tidy_outline
from comicpage.tracing import trace_regions

BELIEVED_FROM = 0.5  # the side map's level at which a stretch of side neither earns nor pays
AREA_WORTH = 0.12  # of a pixel of core, against a pixel of side
OVERLAP_COST = 0.01
FRAME_COST = 10.0
SHAPE_COST = 0.06  # of its perimeter, for being no quadrilateral
REACH = 0.08
POINTS = 64  # around an outline
THINNEST = 3.5
SAME_SIDE = 3


def choose_frames(maps: np.ndarray, proposed: np.ndarray) -> list[Frame]:
    """`maps` is (5, height, width): the core, then the four sides. `proposed` (n, 4, 2) join those traced from them."""
    traced, others = trace_regions(maps)
    quads = _distinct(np.concatenate([proposed, traced]), 3.0)
    if len(quads):
        quads = _distinct(fit_to_side_maps(quads, maps[1:], REACH), 1.2)
    height, width = maps.shape[1:]
    outlines = [tidy_outline(o, width, height, slack=2.5) for o in (*quads, *others) if shapely.Polygon(o).is_valid]
    outlines = [o for o in outlines if len(o) and signed_area(o) > THINNEST * np.ptp(o, axis=0).max()]
    if not outlines:
        return []
    worth, clash, scores = _weigh(outlines, maps)
    chosen = np.flatnonzero(_best_subset(worth, clash)).tolist()
    return [Frame(outlines[_whole(i, chosen, outlines, worth)], float(scores[i])) for i in chosen]


def _whole(number: int, chosen: list[int], outlines: list[np.ndarray], worth: np.ndarray) -> int:
    """The quadrilateral of which an outline is what shows, if a frame reaches over it from outside; else itself."""
    if len(outlines[number]) <= 4:
        return number
    shapes = shapely.make_valid([shapely.Polygon(outline) for outline in outlines])
    seen, others = shapes[number], shapes[[other for other in chosen if other != number]]
    for candidate in np.argsort(-worth).tolist():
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


def _weigh(outlines: list[np.ndarray], maps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each outline's worth, what each pair loses by being chosen together, and each one's score from 0 to 1."""
    height, width = maps.shape[1:]
    points, facing, steps = (np.array(part) for part in zip(*map(_walk, outlines), strict=True))
    x, y = points.clip(0, (width - 1, height - 1)).astype(int).transpose(2, 0, 1)
    levels = np.stack([cv2.dilate(side, None) for side in maps[1:]])[facing, y, x]
    shapes = shapely.make_valid([shapely.Polygon(outline) for outline in outlines])
    areas = shapely.area(shapes)
    fills = np.array([_mean_inside(maps[0], outline) for outline in outlines])
    area_worth = AREA_WORTH * (fills - 0.5)
    plain = np.array([_is_quadrilateral(outline) for outline in outlines])
    worth = (levels - BELIEVED_FROM - SHAPE_COST * ~plain[:, None]).sum(1) * steps + area_worth * areas - FRAME_COST

    hopeful = np.flatnonzero(worth > 0)
    small, large = hopeful[shapely.STRtree(shapes[hopeful]).query(shapes[hopeful])]
    ranks = areas.argsort().argsort()
    small, large = small[ranks[small] < ranks[large]], large[ranks[small] < ranks[large]]
    shared = _overlaps(outlines, shapes, small, large)
    clash = np.zeros((len(outlines),) * 2)
    clash[small, large] = shared * (np.maximum(area_worth[small], area_worth[large]).clip(0) + OVERLAP_COST)
    nested = shared > 0.15 * areas[small]
    for outer in np.unique(large[nested]):
        inner = small[nested & (large == outer)]
        clash[inner, outer] += (levels[inner] * _runs_along(points[inner], facing[inner], outlines[outer])).sum(
            1
        ) * steps[inner]
    return worth, clash + clash.T, np.sqrt(levels.mean(1) * fills)


def _is_quadrilateral(outline: np.ndarray) -> bool:
    """A triangle with its tip cut off is not."""
    lengths = np.hypot(*(following(outline) - outline).T)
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
    along = following(outline) - outline
    lengths = np.hypot(*along.T)
    ends = lengths.cumsum()
    travelled = (np.arange(POINTS) + 0.5) * ends[-1] / POINTS
    side = ends.searchsorted(travelled)
    points = outline[side] + along[side] * (1 - (ends[side] - travelled) / lengths[side])[:, None]
    return points, side_facing(outline)[side], ends[-1] / POINTS


def _runs_along(points: np.ndarray, facing: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Whether each point lies on a side of an outline that faces the same way."""
    starts = outline @ (1, 1j)
    along = following(outline) @ (1, 1j) - starts
    lengths = np.abs(along) + 1e-9
    local = ((points @ (1, 1j))[..., None] - starts) * (along.conj() / lengths)  # along the side, and across it
    near = (np.abs(local.imag) < SAME_SIDE) & (np.abs(local.real - lengths / 2) < lengths / 2 + SAME_SIDE)
    return (near & (facing[..., None] == side_facing(outline))).any(-1)


def _best_subset(worth: np.ndarray, clash: np.ndarray) -> np.ndarray:
    """Local search: force one outline out, or in over its rivals, let the rest settle, and keep any gain."""

    def settled(chosen: np.ndarray, held: int | None) -> tuple[float, np.ndarray]:
        margins = worth - clash @ chosen
        while True:
            gains = np.where(chosen, -margins, margins)
            if held is not None:
                gains[held] = 0
            if gains[best := gains.argmax()] <= 1e-6:
                return float((worth + margins) @ chosen) / 2, chosen
            margins += clash[best] if chosen[best] else -clash[best]
            chosen[best] ^= True

    total, chosen = settled(np.zeros(len(worth), bool), None)
    improved = True
    while improved:
        improved = False
        for held in np.flatnonzero(worth > 0).tolist():
            rivals = ~chosen[held] & (clash[held] > 0.3 * np.minimum(worth, worth[held]))
            trial_total, trial = settled((chosen & ~rivals) ^ (np.arange(len(worth)) == held), held)
            if trial_total > total + 1e-6:
                total, chosen, improved = trial_total, trial, True
    return chosen
