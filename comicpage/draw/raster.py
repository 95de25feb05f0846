"""Polygons as masks."""

import cv2
import numpy as np


def draw_polygon(image: np.ndarray, corners: np.ndarray, value: int) -> None:
    """Fill a polygon in place. `corners` is (n, 2) in pixels, with (0, 0) at the first pixel's top left corner."""
    if len(corners):
        cv2.fillPoly(image, [(16 * corners - 7.5).astype(np.int32)], value, shift=4)
