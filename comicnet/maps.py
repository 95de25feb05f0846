"""Side maps: where the top, right, bottom and left sides of frames run. Both frame models learn them.

A map for each side tells apart the two edges of a thin gutter, and gives a shared border to both of its frames.
"""

import cv2
import numpy as np
import shapely

from comicpage.draw.raster import draw_polygon
from comicpage.geometry import next_corners, ring_of
from comicpage.page import Frame, Page

CORE_RIM = 1.25  # map pixels between a frame's sides and its core
OVERSAMPLING = 4


def instance_map(stacked: list[Frame], width: int, height: int, stride: float) -> np.ndarray:
    """For the middle of each cell, the place in `stacked` of the topmost frame there, or -1."""
    owners = np.full((height * OVERSAMPLING, width * OVERSAMPLING), -1, np.int16)
    for number, frame in enumerate(stacked):
        draw_polygon(owners, frame.corners * OVERSAMPLING / stride + 0.5, number)
    return owners[OVERSAMPLING // 2 :: OVERSAMPLING, OVERSAMPLING // 2 :: OVERSAMPLING]


def core_map(stacked: list[Frame], width: int, height: int, stride: float, rim: float) -> np.ndarray:
    """From 0 to 1: where a frame shows, further than `rim` cells from its sides and from the frames on top of it."""
    fine = np.zeros((height * OVERSAMPLING, width * OVERSAMPLING), np.uint8)
    for frame in stacked:
        shape = shapely.Polygon(frame.corners * OVERSAMPLING / stride)
        for reach, value in ((rim, 0), (-rim, 255)):
            draw_polygon(fine, ring_of(shape.buffer(reach * OVERSAMPLING, join_style="mitre")), value)
    return cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)


def side_facing(outline: np.ndarray) -> np.ndarray:
    """The map of each side of a canonical outline: 0 for the top, and on clockwise."""
    if len(outline) == 4:
        return np.arange(4)
    run, rise = (next_corners(outline) - outline).T
    return np.round(np.arctan2(rise, run) / (np.pi / 2)).astype(int) % 4


def draw_side_maps(outlines: list[np.ndarray], width: int, height: int) -> np.ndarray:
    """(4, height, width) from clockwise outlines in map pixels: 1 on a side, fading to 0 within about a pixel."""
    fine = np.zeros((4, 4 * height, 4 * width), np.uint8)
    for outline in outlines:
        ends = np.stack([outline, np.roll(outline, -1, axis=0)], axis=1)
        for side, line in zip(side_facing(outline), ends, strict=True):
            cv2.polylines(fine[side], [(64 * line - 7.5).astype(np.int32)], False, 255, 6, shift=4)
    return np.stack([cv2.resize(side, (width, height), interpolation=cv2.INTER_AREA) for side in fine]) / np.float32(
        255
    )


def draw_maps(page: Page, stride: int) -> np.ndarray:
    """(5, height / stride, width / stride): the frames' cores, then their four sides."""
    stacked, size = page.stacked(), (page.width // stride, page.height // stride)
    sides = draw_side_maps([frame.corners / stride for frame in stacked], *size)
    return np.concatenate([core_map(stacked, *size, stride, CORE_RIM)[None], sides])
