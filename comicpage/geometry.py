"""Polygon arithmetic. Corners are (n, 2) arrays of x, y, with y growing downwards."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import shapely

from comicpage.layout import Bounds, Box, Frame

_DIAGONALS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_TURNS = np.add.outer(np.arange(4), np.arange(4)) % 4


def box_corners(bounds: Bounds) -> np.ndarray:
    x0, y0, x1, y1 = bounds
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], dtype=np.float64)


def bounds_of(corners: np.ndarray) -> Bounds:
    (x0, y0), (x1, y1) = corners.min(0).tolist(), corners.max(0).tolist()
    return x0, y0, x1, y1


def whole_bounds(bounds: Bounds) -> tuple[int, int, int, int]:
    """In whole pixels, and at least one of them wide and high."""
    x0, y0, x1, y1 = (round(value) for value in bounds)
    return x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)


def moved_frame(frame: Frame, down: float) -> Frame:
    return replace(frame, corners=np.add(frame.corners, (0, down)))


def moved_box(box: Box, down: float) -> Box:
    return box.mapped(lambda points: np.add(points, (0, down)))


def signed_area(corners: np.ndarray) -> float:
    """Positive when the corners run clockwise on the page."""
    x, y = (corners - corners[0]).T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2


def ring_of(shape: shapely.Geometry) -> np.ndarray:
    """The corners of a shape's largest piece; none if it has no area."""
    if not isinstance(shape, shapely.Polygon):
        pieces = shapely.get_parts(shapely.get_parts(shape))
        shape = max((p for p in pieces if isinstance(p, shapely.Polygon)), key=shapely.area, default=shapely.Polygon())
    return shapely.get_coordinates(shape.exterior)[:-1]


def canonical(corners: np.ndarray) -> np.ndarray:
    """Order corners clockwise from the top left.

    A quadrilateral starts where its sides run most nearly right, down, left and up. Long sides count for more, so a
    thin or tilted frame keeps its order, which sorting by y would not.
    """
    if signed_area(corners) < 0:
        corners = corners[::-1]
    start = (corners[_TURNS] * _DIAGONALS).sum((1, 2)).argmax() if len(corners) == 4 else corners.sum(1).argmin()
    return np.concatenate([corners[start:], corners[:start]])


def iou(first: shapely.Geometry, second: shapely.Geometry) -> float:
    return float(iou_matrix([first], [second])[0, 0])


def overlap_matrix(first: Sequence[shapely.Geometry], second: Sequence[shapely.Geometry]) -> np.ndarray:
    rows, columns = np.array(first, dtype=object), np.array(second, dtype=object)
    return shapely.area(shapely.intersection(rows[:, None], columns[None, :])).astype(float)


def iou_matrix(first: Sequence[shapely.Geometry], second: Sequence[shapely.Geometry]) -> np.ndarray:
    shared = overlap_matrix(first, second)
    summed = np.add.outer([shape.area for shape in first], [shape.area for shape in second])
    return shared / np.maximum(summed - shared, 1e-9)


def box_overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m): the areas that upright boxes (n, 4) and (m, 4) share."""
    x0, y0, x1, y1 = first.T[..., None]
    left, top, right, bottom = second.T
    width, height = np.minimum(x1, right) - np.maximum(x0, left), np.minimum(y1, bottom) - np.maximum(y0, top)
    return np.maximum(width, 0, out=width) * np.maximum(height, 0, out=height)


def box_areas(bounds: np.ndarray) -> np.ndarray:
    return (bounds[:, 2] - bounds[:, 0]) * (bounds[:, 3] - bounds[:, 1])


def box_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = box_overlap(first, second)
    return shared / np.maximum(box_areas(first)[:, None] + box_areas(second) - shared, 1e-9)


def clip_to_page(corners: np.ndarray, width: float, height: float) -> np.ndarray:
    """The part on the page, in canonical order; no corners if there is none."""
    if corners.min() < 0 or (corners > (width, height)).any():
        shape = shapely.make_valid(shapely.Polygon(corners)).intersection(shapely.box(0, 0, width, height))
        corners = ring_of(shape.simplify(0.05))
    return canonical(corners) if len(corners) else corners


def best_quad(corners: np.ndarray) -> np.ndarray:
    """The quadrilateral of greatest IoU with a polygon that a local search finds, in canonical order."""
    if len(corners) == 4:
        return canonical(corners)
    if len(corners) == 3:  # exact, with a fourth corner halfway along the longest side
        after = np.linalg.norm(next_corners(corners) - corners, axis=1).argmax()
        return canonical(np.insert(corners, after + 1, (corners[after] + corners[(after + 1) % 3]) / 2, axis=0))
    shape = shapely.make_valid(shapely.Polygon(corners))

    def best_of(quads: np.ndarray) -> tuple[np.ndarray, float]:
        shapes = shapely.polygons(quads)
        valid = shapely.is_valid(shapes)
        fits = iou_matrix(list(shapes[valid]), [shape])[:, 0] if valid.any() else np.zeros(1)
        return quads[valid.nonzero()[0][fits.argmax()] if valid.any() else 0], fits.max()

    quad, fit = best_of(box_corners(shape.bounds)[None])
    hull = cv2.convexHull(corners.astype(np.float32))
    if len(hull) >= 4:
        tight, tight_fit = best_of(cv2.approxPolyN(hull, 4).reshape(1, 4, 2).astype(np.float64))
        if tight_fit > fit + 0.02:  # a round frame fits at any angle, and should stay upright
            quad, fit = tight, tight_fit
    single = np.eye(8).reshape(8, 4, 2)
    moves = np.concatenate([single, single + np.roll(single, 1, axis=1)])  # one corner, or one whole side
    for step in (0.08, 0.03, 0.01):
        for _ in range(12):
            moved, moved_fit = best_of(quad + np.concatenate([moves, -moves]) * step * np.ptp(corners, axis=0))
            if moved_fit < fit + 0.001:
                break
            quad, fit = moved, moved_fit
    return canonical(quad)


def polygon_nms(frames: list[Frame], threshold: float) -> list[Frame]:
    """Polygon NMS: best first, drop each frame whose IoU with a kept one is above the threshold."""
    kept: list[Frame] = []
    shapes: list[shapely.Geometry] = []
    for frame in sorted(frames, key=lambda frame: -frame.score):
        shape = frame.shape
        if not kept or iou_matrix([shape], shapes).max() <= threshold:
            kept.append(frame)
            shapes.append(shape)
    return kept


def next_corners(corners: np.ndarray) -> np.ndarray:
    """The next corner after each, for polygons (..., n, 2)."""
    return np.concatenate([corners[..., 1:, :], corners[..., :1, :]], axis=-2)


def outward_normals(corners: np.ndarray) -> np.ndarray:
    """A unit vector for each side of clockwise polygons (..., n, 2)."""
    along = next_corners(corners) - corners
    return along[..., ::-1] * (1, -1) / np.maximum(np.hypot(along[..., :1], along[..., 1:]), 1e-6)


def move_sides(corners: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Move both ends of each side of clockwise polygons outwards by `moves` (..., n, 2), and join the sides again."""
    outward = outward_normals(corners)
    starts, ends = corners + outward * moves[..., :1], next_corners(corners) + outward * moves[..., 1:]
    after = ends - starts
    earlier = np.arange(corners.shape[-2]) - 1
    before, arrivals = after[..., earlier, :], ends[..., earlier, :]
    crossing = _cross(before, after)
    # Sides that are nearly in line would meet far away.
    distinct = np.abs(_cross(outward[..., earlier, :], outward)) * (np.abs(crossing) > 1e-6) > 0.2
    share = _cross(starts - arrivals, after) / np.where(distinct, crossing, 1)
    return np.where(distinct[..., None], arrivals + share[..., None] * before, (arrivals + starts) / 2)


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
