"""Frames as label images."""

import cv2
import numpy as np
import shapely

from comicpage.geometry import ring_of
from comicpage.page import Frame

FINE = 4


def draw_polygon(image: np.ndarray, corners: np.ndarray, value: int) -> None:
    if len(corners):
        cv2.fillPoly(image, [(16 * corners - 7.5).astype(np.int32)], value, shift=4)


def owner_map(stacked: list[Frame], width: int, height: int, stride: float) -> np.ndarray:
    """For the middle of each cell, the place in `stacked` of the topmost frame there, or -1."""
    owners = np.full((height * FINE, width * FINE), -1, np.int16)
    for number, frame in enumerate(stacked):
        draw_polygon(owners, frame.corners * FINE / stride + 0.5, number)
    return owners[FINE // 2 :: FINE, FINE // 2 :: FINE]


def core_map(stacked: list[Frame], width: int, height: int, stride: float, rim: float) -> np.ndarray:
    """From 0 to 1: where a frame shows, further than `rim` cells from its sides and from the frames on top of it."""
    fine = np.zeros((height * FINE, width * FINE), np.uint8)
    for frame in stacked:
        shape = shapely.Polygon(frame.corners * FINE / stride)
        for reach, value in ((rim, 0), (-rim, 255)):
            draw_polygon(fine, ring_of(shape.buffer(reach * FINE, join_style="mitre")), value)
    return cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)
