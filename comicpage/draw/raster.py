"""Polygons as masks."""

import cv2
import numpy as np


def draw_polygon(image: np.ndarray, corners: np.ndarray, value: int) -> None:
    if len(corners):
        cv2.fillPoly(image, [(16 * corners - 7.5).astype(np.int32)], value, shift=4)
