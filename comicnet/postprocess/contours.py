"""Outlines that a model's maps suggest for frames. All coordinates are map pixels."""

import cv2
import numpy as np
import shapely

from comicnet.maps import CORE_RIM
from comicnet.postprocess.params import PARAMS
from comicpage.geometry import box_corners, canonical, move_sides, ring_of, signed_area


def trace_regions(maps: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Quadrilaterals around the regions of the maps, and the outlines of those regions that have another shape."""
    clear = maps[0] * (1 - maps[1:].max(0))
    smallest = PARAMS.min_region_area * min(clear.size, 2 * min(clear.shape) ** 2)
    quads, others = [], []
    rims: list[float] = []
    for number, level in enumerate(PARAMS.core_levels):
        mask = (clear > level).view(np.uint8)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3 + 2 * number,) * 2, np.uint8))
        contours, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        for contour, (*_, parent) in zip(contours, family[0] if contours else (), strict=True):
            if parent >= 0 or (area := cv2.contourArea(contour)) < smallest:
                continue
            rim = CORE_RIM + 0.5 + 0.4 * number
            x, y, width, height = cv2.boundingRect(contour)
            box = box_corners((x + 0.5, y + 0.5, x + width - 0.5, y + height - 0.5))
            hull = cv2.convexHull(contour)
            quad = canonical(cv2.approxPolyN(hull, 4).reshape(-1, 2) + 0.5) if len(hull) > 4 else box
            quads += [q for q in (quad, box) if len(q) == 4 and area > 0.5 * signed_area(q)]
            rims += [rim] * (len(quads) - len(rims))
            if number < 2 and area < PARAMS.quad_fill * signed_area(quad):
                others += _free_outlines(contour, hull, rim)
            if number < 2 and area < 0.7 * signed_area(box):
                room, triangle = cv2.minEnclosingTriangle(hull.astype(np.float32))
                if area > 0.88 * room:
                    others.append(move_sides(canonical(triangle.reshape(3, 2) + 0.5), np.full((3, 2), rim - 0.5)))
    return move_sides(np.reshape(quads, (-1, 4, 2)), np.multiply.outer(rims, np.ones((4, 2)))), others


def _free_outlines(contour: np.ndarray, hull: np.ndarray, rim: float) -> list[np.ndarray]:
    """An L or another shape with a few corners; and an oval, where the region is one."""
    shape = shapely.make_valid(shapely.Polygon(_simplified(contour, 0.035)))
    outlines = [ring_of(shape.buffer(rim, join_style="mitre", mitre_limit=8))]
    points = cv2.convexHull(contour)[:, 0] + 0.5
    if len(points) >= 12:
        (x, y), (width, height), degrees = cv2.fitEllipse(points.astype(np.float32))
        if abs(np.pi / 4 * width * height / cv2.contourArea(hull) - 1) < 0.08:
            angles, turn = np.linspace(0, 2 * np.pi, 24, endpoint=False), np.radians(degrees)
            oval = ((width / 2 + rim) * np.cos(angles) + 1j * (height / 2 + rim) * np.sin(angles)) * np.exp(1j * turn)
            outlines.append(np.column_stack([x + oval.real, y + oval.imag]))
    return [canonical(outline) for outline in outlines if len(outline) >= 3]


def _simplified(contour: np.ndarray, share: float) -> np.ndarray:
    points = cv2.approxPolyDP(contour, max(1.5, share * np.sqrt(cv2.contourArea(contour))), True)[:, 0] + 0.5
    return points if len(points) >= 3 else np.zeros((0, 2))
