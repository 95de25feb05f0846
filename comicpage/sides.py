"""Side maps: where the top, right, bottom and left sides of frames run. Both frame models learn them.

A map for each side tells apart the two edges of a thin gutter, and gives a shared border to both of its frames.
"""

import cv2
import numpy as np

from comicpage.geometry import corners_where_sides_meet
from comicpage.page import Page
from comicpage.raster import core_map

CORE_RIM = 1.25  # map pixels between a frame's sides and its core
SAMPLES = 32  # along a side
_ALONG = (np.arange(SAMPLES) + 0.5) / SAMPLES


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
    return np.stack([cv2.resize(side, (width, height), interpolation=cv2.INTER_AREA) for side in fine]) / np.float32(255)


def sample_across(image: np.ndarray, start: np.ndarray, end: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(offsets, SAMPLES, ...) values on lines parallel to a clockwise side. A positive offset is outside."""
    along = end - start
    outward = np.array([along[1], -along[0]]) / max(np.hypot(*along), 1e-6)
    points = start + _ALONG[:, None] * along + offsets[:, None, None] * outward - 0.5
    low = np.clip(points.min((0, 1)), 0, np.array(image.shape[1::-1]) - 1).astype(int)
    high = np.maximum(points.max((0, 1)).astype(int) + 2, low + 1)
    part = image[low[1] : high[1], low[0] : high[0]]  # OpenCV's remap takes no side above 32,767 pixels
    return cv2.remap(part, (points - low).astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def line_means(band: np.ndarray, most_tilt: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of a band along every straight line through it.

    Returns (tilts, rows) means, and the tilts: a line lies `tilt` rows before its middle row at the band's start,
    and as many after it at the end.
    """
    tilts = np.arange(-2 * most_tilt, 2 * most_tilt + 1) / 2
    shifts = np.rint(tilts[:, None] * (2 * _ALONG - 1)).astype(int) + most_tilt
    padded = np.zeros((SAMPLES, len(band) + 2 * most_tilt), np.float32)
    padded[:, most_tilt : most_tilt + len(band)] = band.T
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(band), axis=1)
    return windows[np.arange(SAMPLES), shifts].mean(1), tilts


def fit_to_side_maps(quad: np.ndarray, maps: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Move each side of a canonical quadrilateral onto its map, by at most `reach` of the frame's extent.

    Returns the corners, and for each side how strongly the map backs it, from 0 to 1.
    """
    lengths = np.linalg.norm(np.roll(quad, -1, axis=0) - quad, axis=1)
    moves, support = np.zeros((4, 2)), np.zeros(4)
    for side in range(4):
        radius = max(3.0, reach * (lengths[side - 1] + lengths[side - 3]) / 2)
        step = max(0.5, radius / 24)
        offsets = np.arange(-round(radius / step), round(radius / step) + 1) * step
        band = sample_across(maps[side], quad[side], quad[side - 3], offsets)
        means, tilts = line_means(band, round(min(radius, max(2, 0.12 * lengths[side])) / step))
        cost = 0.2 * np.abs(offsets) + 0.2 * step * np.abs(tilts)[:, None]
        tilt, row = np.unravel_index((means - cost / radius).argmax(), means.shape)
        support[side] = means[tilt, row]
        ends = offsets[row] + step * tilts[tilt] * np.array([-1, 1])
        moves[side] = _centred(band, offsets, ends) if support[side] > 0.1 else 0
    return corners_where_sides_meet(quad, moves), support


def _centred(band: np.ndarray, offsets: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The least-squares line through the ridge that lies near a first guess."""
    basis = np.column_stack([1 - _ALONG, _ALONG])
    weights = band**2 * (np.abs(offsets[:, None] - basis @ ends) < 1.8)
    normal = basis.T @ (basis * weights.sum(0)[:, None]) + 0.05 * np.eye(2)
    return np.linalg.solve(normal, basis.T @ (offsets @ weights) + 0.05 * ends)


def draw_maps(page: Page, stride: int) -> np.ndarray:
    """(5, height / stride, width / stride): the frames' cores, then their four sides."""
    stacked, size = page.stacked(), (page.width // stride, page.height // stride)
    sides = draw_side_maps([frame.corners / stride for frame in stacked], *size)
    return np.concatenate([core_map(stacked, *size, stride, CORE_RIM)[None], sides])
