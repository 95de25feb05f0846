"""Joins the pieces in which a model finds a frame that is longer than what it sees at once."""

from dataclasses import replace

import cv2
import numpy as np

from comicpage.page import Frame

# Lengths are in widths of the image.
LONG_FROM = 1.5  # the longer of two pieces
IN_LINE = 0.03  # their left sides, and their right ones
LARGEST_GAP, LARGEST_OVERLAP = 0.2, 0.6
NEAR = 0.04  # how far from a piece's end a border is sought
EDGE_FROM = 16  # levels between rows
BORDER_FROM = 0.6  # the share of a line that runs along edges
SAMPLES = 128  # along it


def with_long_frames_whole(frames: list[Frame], pixels: np.ndarray) -> list[Frame]:
    """Quadrilaterals that continue each other downwards become one, unless the image shows a border between them."""
    whole = list(frames)
    for lower in sorted(frames, key=lambda frame: frame.bounds[1]):
        if upper := next((frame for frame in whole if _continues(frame, lower, pixels)), None):
            corners, score = np.vstack([upper.corners[:2], lower.corners[2:]]), min(upper.score, lower.score)
            whole[whole.index(upper)] = replace(upper, corners=corners, score=score)
            whole.remove(lower)
    return whole


def _continues(upper: Frame, lower: Frame, pixels: np.ndarray) -> bool:
    if len(upper.corners) != 4 or len(lower.corners) != 4:
        return False
    width, end, start = pixels.shape[1], upper.corners[[3, 2]], lower.corners[:2]
    sideways, gap = (start - end).T / width
    return (
        max(np.ptp(frame.corners[:, 1]) for frame in (upper, lower)) >= LONG_FROM * width
        and np.abs(sideways).max() < IN_LINE
        and -LARGEST_OVERLAP < gap.min() <= gap.max() < LARGEST_GAP
        and upper.bounds[1] < lower.bounds[1]
        and upper.bounds[3] < lower.bounds[3]
        and not (_is_border(end, pixels) or _is_border(start, pixels))
    )


def _is_border(side: np.ndarray, pixels: np.ndarray) -> bool:
    """Whether an edge of the image runs along a side (2, 2) of a frame, or parallel to it nearby."""
    height, width = pixels.shape[:2]
    x, y = np.linspace(side[0], side[1], SAMPLES).round().astype(int).T
    reach = 4 + round(NEAR * width)
    band = pixels[(y + np.arange(-reach, reach + 1)[:, None]).clip(0, height - 1), x.clip(0, width - 1)].astype(int)
    edges = np.abs(band[2:] - band[:-2]).max(2) >= EDGE_FROM
    return cv2.dilate(edges.astype(np.uint8), np.ones((3, 1), np.uint8)).mean(1).max() >= BORDER_FROM
