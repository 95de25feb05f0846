"""Moves the sides of quadrilaterals onto lines: first those of a model's side maps, then the page's own edges."""

from dataclasses import replace
from functools import cache

import numpy as np

from comicnet.postprocess.params import PARAMS
from comicpage.geometry import clip_to_page, move_sides, next_corners, outward_normals, signed_area
from comicpage.page import Frame

SAMPLES = 24  # along a side
STEPS = 8  # to each side of the first guess
_ALONG = (np.arange(SAMPLES) + 0.5) / SAMPLES
_OFFSETS = np.arange(-STEPS, STEPS + 1)


def fit_to_side_maps(quads: np.ndarray, maps: np.ndarray, reach: float) -> np.ndarray:
    """Move each side of canonical `quads` (n, 4, 2) onto its map, by at most `reach` of the frame's extent."""
    lengths = np.linalg.norm(next_corners(quads) - quads, axis=2)
    steps = np.maximum(reach * (lengths[:, [3, 0, 1, 2]] + lengths[:, [1, 2, 3, 0]]) / 2 / STEPS, 0.5)
    sides = np.arange(4)[:, None, None]
    x, y = _beside(quads, steps[..., None] * _OFFSETS, maps.shape[:0:-1])
    ends, levels = _best_lines(
        maps[sides, y.astype(int), x.astype(int)], steps / np.maximum(lengths, 1), PARAMS.fit_distance_penalty
    )
    quads = move_sides(quads, ends * (steps * (levels > PARAMS.min_side_level))[..., None])

    # Then a least-squares line through the ridge, for a fraction of a pixel.
    offsets = np.linspace(-2, 2, 9)
    x, y = _beside(quads, offsets, maps.shape[:0:-1])
    columns, rows = x.astype(int), y.astype(int)
    normals = outward_normals(quads)[..., None, None]
    depths = offsets[:, None] + (columns + 0.5 - x) * normals[:, :, 0] + (rows + 0.5 - y) * normals[:, :, 1]
    weights = maps[sides, rows, columns] ** 2
    basis = np.column_stack([1 - _ALONG, _ALONG])
    system = np.einsum("...s,si,sj->...ij", weights.sum(2), basis, basis) + 0.3 * np.eye(2)
    return move_sides(quads, np.linalg.solve(system, ((weights * depths).sum(2) @ basis)[..., None])[..., 0])


def snap_to_page(frames: list[Frame], map_size: tuple[int, ...], pixels: np.ndarray) -> list[Frame]:
    """Take frames from map pixels to the page, and snap each side of a quadrilateral to an edge within a map pixel."""
    size = np.array(pixels.shape[1::-1])
    scale = size / map_size
    outlines = [frame.corners * scale for frame in frames]
    if plain := [number for number, outline in enumerate(outlines) if len(outline) == 4]:
        for number, quad in zip(plain, _snapped(np.array([outlines[n] for n in plain]), pixels, scale), strict=True):
            outlines[number] = quad if signed_area(quad) > 0 else outlines[number]
    outlines = [tidy_outline(outline, size[0], size[1], PARAMS.corner_slack * scale.max()) for outline in outlines]
    return [replace(frame, corners=outline) for frame, outline in zip(frames, outlines, strict=True) if len(outline)]


def tidy_outline(corners: np.ndarray, width: int, height: int, slack: float) -> np.ndarray:
    """The part on the page. A corner just off it is pulled in, since cutting its tip off would add another."""
    if corners.min() > -slack and (corners < (width + slack, height + slack)).all():
        corners = corners.clip(0, (width, height))
    return clip_to_page(corners, width, height)


def _snapped(quads: np.ndarray, pixels: np.ndarray, scale: np.ndarray) -> np.ndarray:
    size = np.array(pixels.shape[1::-1])
    normals = outward_normals(quads)
    map_pixel = np.linalg.norm(normals * scale, axis=2)
    steps = np.maximum(map_pixel / STEPS, 0.5)
    offsets = steps[..., None] * _OFFSETS
    half = np.maximum(steps[..., None] / 2, 0.75)
    outer, inner = (pixels[tuple(_beside(quads, offsets + sign * half, size)[::-1].astype(int))] for sign in (1, -1))
    change = outer.astype(np.float32) - inner
    red, green, blue = np.moveaxis(change, -1, 0)
    # An ink border has two edges, and the outer one is lighter outside.
    strength = np.maximum(np.maximum(abs(red), abs(green)), abs(blue)) * np.where(
        red + green + blue > 0, 1, PARAMS.inner_edge_weight
    )
    ends, levels = _best_lines(np.sqrt(strength), np.zeros(steps.shape), PARAMS.snap_distance_penalty)
    moves = ends * (steps * (levels**2 > PARAMS.min_edge_contrast))[..., None]

    # A side that runs close along the image's edge goes there.
    both_ends = np.stack([quads, next_corners(quads)], 2)
    across = np.array([1, 0, 1, 0])
    gaps = np.abs(both_ends[:, np.arange(4), :, across].swapaxes(0, 1) - (size[across] * (0, 1, 1, 0))[:, None])
    return move_sides(quads, np.where((gaps.max(2) < PARAMS.page_edge_distance * map_pixel)[..., None], gaps, moves))


def _beside(quads: np.ndarray, offsets: np.ndarray, size: tuple[int, ...] | np.ndarray) -> np.ndarray:
    """x and y, each (n, 4, offsets, SAMPLES), of lines parallel to each side. A positive offset is outside."""
    starts, along, outward = (
        np.moveaxis(part, 2, 0)[..., None, None].astype(np.float32)
        for part in (quads, next_corners(quads) - quads, outward_normals(quads))
    )
    points = starts + along * _ALONG.astype(np.float32) + outward * offsets[..., None].astype(np.float32)
    return points.clip(0, np.array(size, np.float32).reshape(2, 1, 1, 1, 1) - 0.01)


def _best_lines(bands: np.ndarray, steepness: np.ndarray, distance_penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """The straight line through each band (..., offsets, SAMPLES) with the greatest mean, if not too far off.

    Returns the offsets of its two ends, and its mean. `steepness` is the slope that a step at one end gives a side.
    """
    ends, averagers = _lines()
    means = bands.reshape(*bands.shape[:2], -1).astype(np.float32) @ averagers
    distance = (ends**2).mean(1) / STEPS**2
    tilt = np.abs(ends[:, 1] - ends[:, 0]) * steepness[..., None]
    best = (means * np.exp(-distance_penalty * distance - PARAMS.tilt_penalty * tilt)).argmax(2)
    return ends[best], np.take_along_axis(means, best[..., None], 2)[..., 0]


@cache
def _lines() -> tuple[np.ndarray, np.ndarray]:
    """Every line between two offsets, and the matrix that averages a flattened band along each."""
    ends = np.array([(first, last) for first in _OFFSETS for last in _OFFSETS], np.float32)
    crossings = ends[:, :1] + (ends[:, 1:] - ends[:, :1]) * _ALONG
    averagers = (1 - np.abs(_OFFSETS[:, None] - crossings[:, None])).clip(0) / SAMPLES
    return ends, np.ascontiguousarray(averagers.reshape(len(ends), -1).T, np.float32)
