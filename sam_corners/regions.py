"""Where to prompt the decoder, to find all the frames of a page."""

import cv2
import numpy as np

from comicpage.draw.raster import draw_polygon
from comicpage.page import Frame

CORE_LEVEL = 0.7  # high enough to part two frames along a faint line
LEAST_DEPTH = 3  # map pixels from a prompt to its region's edge


def region_points(core: np.ndarray, known: list[Frame]) -> np.ndarray:
    """(n, 2): the innermost point of each region of the core map that the known frames leave uncovered."""
    free = (core > CORE_LEVEL).astype(np.uint8)
    for frame in known:
        draw_polygon(free, frame.corners, 0)
    depths = cv2.distanceTransform(np.pad(free, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    # Only the deep parts are joined, so a gap in a border does not make one region of two frames.
    _, regions, boxes, _ = cv2.connectedComponentsWithStats((depths >= LEAST_DEPTH).astype(np.uint8))
    points = []
    for number, (x, y, width, height, _) in enumerate(boxes[1:], 1):
        window = np.s_[y : y + height, x : x + width]
        own = depths[window] * (regions[window] == number)
        deepest = np.argwhere(own >= 0.9 * own.max())[:, ::-1]
        points.append(deepest[np.abs(deepest - deepest.mean(0)).sum(1).argmin()] + (x + 0.5, y + 0.5))
    return np.reshape(points, (-1, 2))
