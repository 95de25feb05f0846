"""Round frames, from the arcs that the side maps show around a quadrilateral. Coordinates are map pixels."""

import cv2
import numpy as np

from comicnet.postprocess.params import PARAMS
from comicpage.geometry import canonical

CORNERS = 32
_ANGLES = (np.arange(CORNERS) + 0.5) * 2 * np.pi / CORNERS
_UNIT = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_FACING = (_ANGLES // (np.pi / 2) + np.array([[1], [2]])).astype(int) % 4  # the two maps that each ray may meet
_RADII = np.linspace(0.75, 1.4, 27)  # of the ellipse that a quadrilateral's box holds


def find_ellipses(quads: np.ndarray, sides: np.ndarray) -> list[np.ndarray]:
    """Ellipses through the ridges of the side maps (4, h, w), on rays from the middles of quadrilaterals (n, 4, 2)."""
    low, high = quads.min(1)[:, None, None], quads.max(1)[:, None, None]
    rays = (low + high) / 2 + _RADII[:, None, None] * _UNIT * (high - low) / 2
    levels = _levels(rays, sides) * (1 - np.abs(_RADII[:, None] - 1.05))
    # A rectangle has no ridge this near its middle on the rays towards its corners.
    curved = levels[:, _RADII < 1.2][..., np.abs(_UNIT).min(1) > 0.6].max(1).mean(1) > PARAMS.min_arc_level
    ridges = (
        points[level.argmax(0), np.arange(CORNERS)][level.max(0) > 0.15]
        for points, level in zip(rays[curved], levels[curved], strict=True)
    )
    return [outline for ridge in ridges if (outline := _fitted(ridge, sides)) is not None]


def _fitted(ridge: np.ndarray, sides: np.ndarray) -> np.ndarray | None:
    for _ in range(2):  # the second fit is without the points that the first found far off
        if len(ridge) < CORNERS // 2:
            return None
        centre, axes, degrees = cv2.fitEllipseDirect(ridge.astype(np.float32))
        turn, radii = np.exp(1j * np.radians(degrees)), np.array(axes) / 2
        if not radii.min() > 4:
            return None
        local = (ridge - centre) @ (1, 1j) / turn
        # In units of what a true ellipse may miss by: a part of its size, and a part of a pixel.
        misses = np.abs(np.hypot(local.real / radii[0], local.imag / radii[1]) - 1) / (0.025 + 0.3 / radii.min())
        ridge = ridge[misses < max(1.4, np.median(misses))]
    if len(ridge) < CORNERS // 2 or np.median(misses) > 1:
        return None
    # Corner k must face as ray k does, so the points are laid along the rays and not along the axes.
    local = _UNIT @ (1, 1j) / turn
    outline = centre + _UNIT / np.hypot(local.real / radii[0], local.imag / radii[1])[:, None]
    return canonical(outline) if _levels(outline, sides).mean() > PARAMS.min_arc_level else None


def _levels(points: np.ndarray, sides: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(points.clip(0, np.array(sides.shape[:0:-1]) - 1).astype(int), -1, 0)
    return np.maximum(sides[_FACING[0], y, x], sides[_FACING[1], y, x])
