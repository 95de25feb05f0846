"""What the selector is told of each candidate, and of each pair that overlaps. Coordinates are map pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from comicnet.maps import side_facing
from comicnet.postprocess.candidates import Evidence, find_candidates
from comicnet.postprocess.outlines import OutlinePoints
from comicnet.postprocess.params import PARAMS
from comicpage.draw.raster import draw_polygon
from comicpage.geometry import box_iou, next_corners

STRIP = np.linspace(-1.3, 1.3, 14)  # offsets across a side at which the page itself is read
SIDE_WIDTH = 1.5  # the mass of a side map for each pixel along a side
POINT_FEATURES, SHAPE_FEATURES, PAIR_FEATURES = 10 + 2 * len(STRIP), 14, 8


@dataclass
class Candidates:
    """n outlines, of which m pairs overlap."""

    outlines: list[np.ndarray]
    points: np.ndarray  # (n, POINTS, POINT_FEATURES)
    shapes: np.ndarray  # (n, SHAPE_FEATURES)
    pairs: np.ndarray  # (m, 2): the smaller, then the larger
    overlaps: np.ndarray  # (m, PAIR_FEATURES), of which the first is their IoU
    scores: np.ndarray  # (n,) from 0 to 1: how strongly the maps show each
    explained: np.ndarray  # (n, 2): each one's share of the page's core, and of its sides
    disagreement: float | None


def describe_candidates(evidence: Evidence, pixels: np.ndarray) -> Candidates | None:
    """`pixels` are the page at its own size. None if the maps suggest no frame."""
    maps = evidence.maps
    ridges = np.stack([cv2.dilate(side, None) for side in maps[1:]])
    if not (outlines := find_candidates(evidence, ridges)):
        return None
    points = OutlinePoints.along(outlines)
    levels = points.sample(ridges, points.facing)
    polygons = shapely.make_valid([shapely.Polygon(outline) for outline in outlines])
    areas, bounds = shapely.area(polygons), shapely.bounds(polygons)
    any_side = maps[1:].max(0)
    fills, stray = np.array([_inside(maps[0], any_side, outline) for outline in outlines]).T
    proposed = np.hstack([evidence.proposals.min(1), evidence.proposals.max(1)])
    agreement = box_iou(bounds, proposed)
    extents = bounds[:, 2:] - bounds[:, :2]
    corners = np.array([len(outline) for outline in outlines])
    shapes = [
        fills,
        np.tanh(2 * stray / np.sqrt(areas)),
        np.tanh(stray / 20),
        ((agreement > 0.75) * evidence.support).max(1, initial=0),
        ((agreement > 0.9) * evidence.support).max(1, initial=0),
        np.log(areas / 2500) / 2,
        np.log(areas / extents.max(1) / 30),
        areas / extents.prod(1),
        areas / shapely.area(shapely.convex_hull(polygons)),
        np.tanh((levels - 0.5).mean(1) * points.perimeters / 100),
        np.tanh((levels < 0.3).mean(1) * points.perimeters / 40),
        corners == 3,
        corners > 16,
        [_is_quadrilateral(outline) for outline in outlines],
    ]
    pairs, overlaps = _pair_features(outlines, polygons, points, levels)
    totals = maps[0].sum() + 1, maps[1:].sum() / SIDE_WIDTH + 1
    return Candidates(
        outlines,
        np.concatenate(
            [_map_features(maps, ridges, points, levels), _strips(pixels, maps, points)], 2, dtype=np.float32
        ),
        np.column_stack(shapes).astype(np.float32),
        pairs,
        overlaps,
        np.sqrt(levels.mean(1) * fills),
        np.column_stack([areas * fills, levels.mean(1) * points.perimeters]) / totals,
        evidence.disagreement,
    )


def _inside(core: np.ndarray, sides: np.ndarray, outline: np.ndarray) -> tuple[float, float]:
    """The mean of the core inside an outline, and the length of the sides that run well inside it."""
    (left, top), (right, bottom) = outline.min(0).astype(int), outline.max(0).astype(int) + 1
    window = np.s_[top:bottom, left:right]
    mask = np.zeros(core[window].shape, np.uint8)
    draw_polygon(mask, outline - (left, top), 1)
    inner = cv2.erode(mask, None, iterations=3, borderValue=0)
    return cv2.mean(core[window], mask)[0], cv2.mean(sides[window], inner)[0] * cv2.countNonZero(inner) / SIDE_WIDTH


def _map_features(maps: np.ndarray, ridges: np.ndarray, points: OutlinePoints, levels: np.ndarray) -> np.ndarray:
    opposite = (points.facing + 2) % 4  # a neighbour's side
    to_edge = np.minimum(points.xy, maps.shape[:0:-1] - points.xy).min(2)
    features = [
        levels,
        _smoothed(levels),
        points.sample(maps, points.facing + 1),
        points.sample(ridges, opposite, 0.5),
        points.sample(ridges, opposite, 3),
        *(points.sample(maps, 0, offset) for offset in (-3, 0, 3)),
        to_edge < 1.5,
        np.abs(points.normals).min(2),
    ]
    return np.stack(features, 2)


def _strips(pixels: np.ndarray, maps: np.ndarray, points: OutlinePoints) -> np.ndarray:
    """The page's brightness across each side, and its mean along the side, in which only a straight line survives."""
    size = np.array(pixels.shape[1::-1])
    x, y = (
        ((points.xy[..., axis, None] + STRIP * points.normals[..., axis, None]) * (size[axis] / maps.shape[2 - axis]))
        .astype(np.intp)
        .clip(0, size[axis] - 1)
        for axis in (0, 1)
    )
    green = pixels[y, x, 1] / np.float32(128) - 1
    return np.concatenate([green, _smoothed(green)], 2)


def _smoothed(values: np.ndarray) -> np.ndarray:
    return (values + np.roll(values, 1, 1) + np.roll(values, -1, 1)) / 3


def _pair_features(
    outlines: list[np.ndarray], polygons: np.ndarray, points: OutlinePoints, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    areas = shapely.area(polygons)
    ranks = areas.argsort().argsort()
    pairs = shapely.STRtree(polygons).query(polygons).T
    pairs = pairs[ranks[pairs[:, 0]] < ranks[pairs[:, 1]]]
    shared = _overlaps(outlines, polygons, *pairs.T)
    kept = shared > PARAMS.min_overlap * areas[pairs[:, 0]]
    (small, large), shared = pairs[kept].T, shared[kept]
    common, within = np.zeros((2, len(small), levels.shape[1]), bool)  # of the smaller one's points
    for outer in np.unique(large):
        inner = small[rows := large == outer]
        common[rows] = _runs_along(points.xy[inner], points.facing[inner], outlines[outer])
        within[rows] = shapely.contains_xy(polygons[outer], *points.xy[inner].transpose(2, 0, 1)) & ~common[rows]
    features = [
        shared / (areas[small] + areas[large] - shared),
        shared / areas[small],
        shared / areas[large],
        common.mean(1),
        common.mean(1) * points.perimeters[small] / points.perimeters[large],
        within.mean(1),
        (levels[small] * within).sum(1) / (within.sum(1) + 1),
        np.where(within, levels[small], 1).min(1),
    ]
    return pairs[kept].astype(np.int64), np.column_stack(features).astype(np.float32)


def _is_quadrilateral(outline: np.ndarray) -> bool:
    """A triangle with its tip cut off is not."""
    lengths = np.hypot(*(next_corners(outline) - outline).T)
    return len(outline) == 4 and bool((lengths > 0.12 * lengths[[2, 3, 0, 1]]).all())


def _overlaps(outlines: list[np.ndarray], polygons: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The area that each pair shares. OpenCV is many times quicker, but wrong unless both are convex."""
    single = [outline.astype(np.float32) for outline in outlines]
    convex = np.array([cv2.isContourConvex(outline) for outline in single])
    shared = np.zeros(len(firsts))
    for pair in np.flatnonzero(convex[firsts] & convex[seconds]):
        shared[pair] = cv2.intersectConvexConvex(single[firsts[pair]], single[seconds[pair]])[0]
    unsure = shared <= 0  # it also gives up on some corners that all but touch
    shared[unsure] = shapely.area(shapely.intersection(polygons[firsts[unsure]], polygons[seconds[unsure]]))
    return shared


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
