"""Snaps the sides of quadrilaterals to the page's own edges, at its full size."""

from functools import cache

import numpy as np

from comicpage.geometry import move_sides, next_corners, outward_normals, signed_area

SAMPLES = 24  # along a side
STEPS = 8  # to each side of the first guess
LEAST_CONTRAST = 12  # levels of 255
INNER_EDGE_WEIGHT = 0.25  # of an edge that is darker outside, as the inner edge of an ink border is
DISTANCE_PENALTY = 0.7  # the log of the discount on a line at the end of the reach
PAGE_EDGE_WITHIN = 0.6  # of the reach: a side this near the image's edge goes there
_ALONG = (np.arange(SAMPLES) + 0.5) / SAMPLES
_OFFSETS = np.arange(-STEPS, STEPS + 1)


def snap_to_page(quads: np.ndarray, pixels: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Canonical quadrilaterals (n, 4, 2), with each side on the strongest edge within `reach` pixels in x and y."""
    size, normals = np.array(pixels.shape[1::-1]), outward_normals(quads)
    reaches = np.linalg.norm(normals * reach, axis=2)
    steps = np.maximum(reaches / STEPS, 0.5)
    offsets, half = steps[..., None] * _OFFSETS, np.maximum(steps[..., None] / 2, 0.75)
    outer, inner = (_beside(quads, offsets + sign * half, pixels) for sign in (1, -1))
    red, green, blue = np.moveaxis(outer.astype(np.float32) - inner, -1, 0)
    strength = np.maximum(np.maximum(abs(red), abs(green)), abs(blue))
    strength[red + green + blue <= 0] *= INNER_EDGE_WEIGHT
    ends, averagers, discounts = _lines()
    # Not `@`: it would wake the threads of BLAS, which then spin for longer than a page takes.
    means = np.einsum("sb,bl->sl", np.sqrt(strength).reshape(-1, len(averagers)), averagers)
    best = (means * discounts).argmax(1)
    clear = means[np.arange(len(best)), best] ** 2 > LEAST_CONTRAST
    moves = (ends[best] * clear[:, None]).reshape(-1, 4, 2) * steps[..., None]

    both_ends, across = np.stack([quads, next_corners(quads)], 2), np.array([1, 0, 1, 0])
    gaps = np.abs(both_ends[:, np.arange(4), :, across].swapaxes(0, 1) - (size[across] * (0, 1, 1, 0))[:, None])
    snapped = move_sides(quads, np.where((gaps.max(2) < PAGE_EDGE_WITHIN * reaches)[..., None], gaps, moves))
    return np.array(
        [new if signed_area(new) > 0 else old for new, old in zip(snapped.clip(0, size), quads, strict=True)]
    )


def _beside(quads: np.ndarray, offsets: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(n, 4, offsets, SAMPLES, 3): the pixels on lines parallel to each side. A positive offset is outside."""
    starts, along, outward = (
        np.moveaxis(part, 2, 0)[..., None, None].astype(np.float32)
        for part in (quads, next_corners(quads) - quads, outward_normals(quads))
    )
    x, y = (starts + along * _ALONG.astype(np.float32) + outward * offsets[..., None].astype(np.float32)).astype(int)
    return pixels[y.clip(0, pixels.shape[0] - 1), x.clip(0, pixels.shape[1] - 1)]


@cache
def _lines() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every line between two offsets, the matrix that averages a flattened band along each, and each one's discount."""
    ends = np.array([(first, last) for first in _OFFSETS for last in _OFFSETS], np.float32)
    crossings = ends[:, :1] + (ends[:, 1:] - ends[:, :1]) * _ALONG
    averagers = (1 - np.abs(_OFFSETS[:, None] - crossings[:, None])).clip(0) / SAMPLES
    discounts = np.exp(-DISTANCE_PENALTY * (ends**2).mean(1) / STEPS**2)
    return ends, np.ascontiguousarray(averagers.reshape(len(ends), -1).T, np.float32), discounts
