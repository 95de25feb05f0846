"""Moves a frame's sides onto the long straight edges of the page, at full resolution."""

import numpy as np

from comicpage.geometry import clip_to_page, corners_where_sides_meet, signed_area
from comicpage.sides import line_means, sample_across

STEPS = 6  # to each side of the first guess
FAINTEST_EDGE = 12  # in levels of 255


def snap_to_edges(corners: np.ndarray, pixels: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """`corners` run clockwise, and may be off by `doubt` pixels in x and in y. A side with no edge near stays put."""
    size = np.array(pixels.shape[1::-1])
    moves = np.zeros((len(corners), 2))
    for side, (start, end) in enumerate(zip(corners, np.roll(corners, -1, axis=0), strict=True)):
        along = np.abs(end - start)
        if along.max() < 8 * doubt.max():
            continue
        across = along.argmin()
        gaps = np.array([start[across], end[across]])
        gaps = gaps if (end - start)[1 - across] * (1 if across else -1) > 0 else size[across] - gaps
        if gaps.max() < 0.6 * doubt[across]:  # it bleeds
            moves[side] = np.maximum(gaps, 0)
        else:
            moves[side] = _move_to_edge(pixels, start, end, doubt[across])
    snapped = corners_where_sides_meet(corners, moves)
    return clip_to_page(snapped if signed_area(snapped) > 0 else corners, *size)


def _move_to_edge(pixels: np.ndarray, start: np.ndarray, end: np.ndarray, doubt: float) -> np.ndarray:
    step = max(doubt / STEPS, 0.5)
    offsets = np.arange(-STEPS, STEPS + 1) * step
    outer, inner = (sample_across(pixels, start, end, offsets + sign * max(step / 2, 0.6)) for sign in (1, -1))
    change = outer.astype(np.float32) - inner
    strength = np.abs(change).max(2)
    # An ink border has two edges, and the outer one is lighter outside.
    strength *= np.where(change.sum(2) > 0, 1, 0.5)
    means, tilts = line_means(np.sqrt(strength), STEPS // 2)
    likelihood = np.exp(-((offsets**2 + (step * tilts[:, None]) ** 2) / (STEPS * step) ** 2))
    tilt, row = np.unravel_index((means * likelihood).argmax(), means.shape)
    if means[tilt, row] ** 2 < FAINTEST_EDGE:
        return np.zeros(2)
    return offsets[row] + step * tilts[tilt] * np.array([-1, 1])
