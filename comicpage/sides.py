"""Side maps: where the top, right, bottom and left sides of frames run. Both frame models learn them.

A map for each side tells apart the two edges of a thin gutter, and gives a shared border to both of its frames.
"""

import cv2
import numpy as np

from comicpage.page import Page
from comicpage.raster import core_map

CORE_RIM = 1.25  # map pixels between a frame's sides and its core


def side_facing(outline: np.ndarray) -> np.ndarray:
    """The map of each side of a canonical outline: 0 for the top, and on clockwise."""
    if len(outline) == 4:
        return np.arange(4)
    dx, dy = (np.roll(outline, -1, axis=0) - outline).T
    return np.round(np.arctan2(dy, dx) / (np.pi / 2)).astype(int) % 4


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
