"""Draws outlined shapes in a puppet's own coordinates."""

import math

import cv2
import numpy as np

from procgen.render import primitives
from procgen.render.primitives import SHIFT, SUBPIXELS, TO_CENTRES, Points, smooth
from procgen.rng import Colour, grey, mix

_INK = (0, 0, 0, 255)
_ALONG = np.linspace(0, 1, 7)[:, None]
_BEZIER = np.hstack([(1 - _ALONG) ** 2, 2 * _ALONG * (1 - _ALONG), _ALONG**2])


class _Ribbon:
    """An outline round three points: up one side of a spine and down the other. Its sums are made once."""

    def __init__(self, spine: np.ndarray, taper: list[float]) -> None:
        along = np.concatenate([spine[1:], spine[-1:]]) - np.concatenate([spine[:1], spine[:-1]])
        self.weights = np.stack([np.concatenate([spine, spine[::-1]]), np.concatenate([along, -along[::-1]])]) + 0j
        self.across = 1j * np.array(taper + taper[::-1])

    def around(self, points: Points, girth: float) -> np.ndarray:
        spine, along = self.weights.dot([complex(x, y) for x, y in points])
        return (spine + along * (girth / (np.abs(along) + 1e-9) * self.across)).view(float).reshape(-1, 2)


_LOCK, _LIMB = _Ribbon(_BEZIER, [0.5, 0.9, 1, 0.9, 0.68, 0.36, 0]), _Ribbon(np.eye(3), [1, 0.85, 0.6])
_LIMB_CORNERS = np.array([0, 1, 2, 2, 3, 3, 4, 5, 5])


def curve(points: Points) -> np.ndarray:
    """From the first of three points to the last, bent towards the second."""
    return _BEZIER @ np.asarray(points)


def shaded(colour: Colour, depth: float = 0.22) -> Colour:
    return mix(colour, (40, 20, 50), depth)


class Brush:
    def __init__(self, pixels: np.ndarray, matrix: np.ndarray, width: int) -> None:
        """`matrix` (2, 3) takes our coordinates to those of the RGBA pixels."""
        self.pixels, self.matrix, self.width = pixels, matrix, width
        self._linear, self._offset = matrix[:, :2].T * SUBPIXELS, matrix[:, 2] * SUBPIXELS - TO_CENTRES
        self._rows = matrix.tolist()
        self.scale = math.hypot(self._rows[0][1], self._rows[1][1])

    def turned(self, angle: float, about: tuple[float, float]) -> "Brush":
        (x, y), cosine, sine = about, math.cos(angle), math.sin(angle)
        return self._after([[cosine, -sine, x - cosine * x + sine * y], [sine, cosine, y - sine * x - cosine * y]])

    def at(self, x: float, y: float, scale: float) -> "Brush":
        return self._after([[scale, 0, x], [0, scale, y]])

    def _after(self, rows: list[list[float]]) -> "Brush":
        return Brush(self.pixels, self.matrix @ np.array([*rows, [0, 0, 1]]), self.width)

    def shows(self, x: float, y: float, half_width: float, half_height: float) -> bool:
        """False if nothing of that box can fall on the pixels, so that it need not be drawn."""
        return all(
            abs(a * x + b * y + c - side / 2) < side / 2 + abs(a) * half_width + abs(b) * half_height
            for (a, b, c), side in zip(self._rows, self.pixels.shape[1::-1], strict=True)
        )

    def _fixed(self, points: Points) -> np.ndarray:
        return (np.asarray(points).dot(self._linear) + self._offset).astype(np.int32)

    def shape(self, points: Points, colour: Colour, outlined: bool = True) -> None:
        if outlined:
            primitives.outlined(self.pixels, self._fixed(points), (*colour, 255), _INK, self.width)
        else:
            cv2.fillPoly(self.pixels, [self._fixed(points)], (*colour, 255), cv2.LINE_AA, SHIFT)

    def line(self, points: Points, heavier: int = 0) -> None:
        cv2.polylines(self.pixels, [self._fixed(points)], False, _INK, self.width + heavier, cv2.LINE_AA, SHIFT)

    def lines(self, lines: np.ndarray | list, heavier: int = 0) -> None:
        cv2.polylines(self.pixels, list(self._fixed(lines)), False, _INK, self.width + heavier, cv2.LINE_AA, SHIFT)

    def hatch(self, lines: np.ndarray, over: Colour) -> None:
        """Fine lines (n, points, 2) that show on a colour."""
        colour = grey(150) if max(over) < 60 else shaded(over, 0.7)
        cv2.polylines(self.pixels, list(self._fixed(lines)), False, (*colour, 255), 1, cv2.LINE_AA, SHIFT)

    def limb(self, joints: Points, girth: float, colour: Colour) -> None:
        outline = _LIMB.around(joints, girth)[_LIMB_CORNERS]
        (x, y), (left, top) = joints[0], outline[0].tolist()
        outline[-1] = x - 1.2 * (top - y), y + 1.2 * (left - x)  # a round shoulder
        self.shape(smooth(outline), colour)

    def lock(self, points: Points, girth: float, colour: Colour) -> None:
        """A curved lock of hair, or a finger, whose root has no outline."""
        fixed = self._fixed(_LOCK.around(points, girth))
        cv2.fillPoly(self.pixels, [fixed], (*colour, 255), cv2.LINE_8, SHIFT)
        cv2.polylines(self.pixels, [fixed[2:-3]], False, _INK, self.width, cv2.LINE_AA, SHIFT)
