"""The outlines of balloons."""

import cmath
import math

import numpy as np
import shapely

from procgen.render.primitives import oval
from procgen.rng import Rng

SHAPES = {"oval": 7.0, "boxy": 2.0, "cloud": 0.7, "burst": 0.9, "angular": 0.7, "flash": 0.3}


def balloon_shape(rng: Rng, kind: str, centre: np.ndarray, half: np.ndarray) -> shapely.Polygon:
    """A shape around a block of text that reaches `half` to each side of its centre."""
    count = {"burst": 2 * rng.randint(9, 20), "angular": rng.randint(7, 10), "cloud": 66}.get(kind, 36)
    angles = (np.arange(count) + rng.random()) * 2 * np.pi / count
    unit = np.column_stack([np.cos(angles), np.sin(angles)])
    power = rng.uniform(4, 8) if kind == "boxy" else rng.uniform(2, 2.8)
    radius = (np.abs(unit) ** power).sum(1) ** (-1 / power) * 2 ** (1 / power) * 0.94
    if kind == "burst":
        radius[::2] *= [rng.uniform(1.15, 1.5) for _ in range(count // 2)]
    elif kind == "cloud":
        radius *= 1 + 0.13 * np.abs(np.sin(angles * 5.5))
    elif kind == "angular":
        radius *= [rng.uniform(1.06, 1.2) for _ in range(count)]
    return shapely.Polygon(centre + unit * radius[:, None] * half)


def _towards(shape: shapely.Polygon, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """A balloon's middle, the way from there to a target, and how far the balloon reaches that way."""
    points = shapely.get_coordinates(shape)
    centre = points.mean(0)
    angle = math.atan2(target[1] - centre[1], target[0] - centre[0])
    offsets = (points - centre).view(complex)[:, 0]
    edge = abs(offsets[np.abs(np.angle(offsets * cmath.exp(-1j * angle))).argmin()])
    return centre, np.array([math.cos(angle), math.sin(angle)]), edge


def with_tail(rng: Rng, shape: shapely.Polygon, speaker: np.ndarray, size: float, length: float) -> shapely.Geometry:
    """`size` is a letter's, and `length` is in letters."""
    centre, along, edge = _towards(shape, speaker)
    across = np.array([-along[1], along[0]]) * size * rng.uniform(0.5, 0.9)
    root = centre + along * edge * 0.7
    tip = centre + along * (edge + size * length) + across * rng.uniform(-0.6, 0.6)
    return shape.union(shapely.polygons(np.array([root - across, tip, root + across])))


def thought_trail(shape: shapely.Polygon, thinker: np.ndarray, size: float) -> list[np.ndarray]:
    """Bubbles that shrink from a balloon towards whoever thinks it."""
    centre, along, edge = _towards(shape, thinker)
    trail = ((0.7, 0.5), (1.7, 0.35), (2.5, 0.22))  # distance from the edge and radius, in letters
    return [centre + along * (edge + size * at) + size * oval(0, 0, radius, radius, 12) for at, radius in trail]


def flash_strokes(rng: Rng, shape: shapely.Polygon) -> list[np.ndarray]:
    """The fine rays that stand in for an outline around a manga's inner voice."""
    points = shapely.get_coordinates(shape.exterior.segmentize(3))
    outward = points - shape.centroid.coords[0]
    return [
        np.array([p - 0.04 * out, p + rng.uniform(0.05, 0.22) * out]) for p, out in zip(points, outward, strict=True)
    ]
