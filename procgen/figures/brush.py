"""Draws outlined shapes in a puppet's own coordinates."""

import math
from dataclasses import dataclass, replace

import numpy as np

from procgen.render.primitives import Points, fill, smooth, stroke
from procgen.rng import BLACK, Colour, grey, mix

_ALONG = np.linspace(0, 1, 7)[:, None]
_BEZIER = np.hstack([(1 - _ALONG) ** 2, 2 * _ALONG * (1 - _ALONG), _ALONG**2])
_TAPER = np.array([0.5, 0.9, 1, 0.9, 0.68, 0.36, 0])[:, None]


def curve(points: Points) -> np.ndarray:
    """From the first of three points to the last, bent towards the second."""
    return _BEZIER @ np.asarray(points)


def shaded(colour: Colour, depth: float = 0.22) -> Colour:
    return mix(colour, (40, 20, 50), depth)


@dataclass(frozen=True)
class Brush:
    pixels: np.ndarray  # RGBA
    matrix: np.ndarray  # (2, 3)
    width: int

    def turned(self, angle: float, about: tuple[float, float]) -> "Brush":
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        return replace(self, matrix=np.column_stack([self.matrix[:, :2] @ turn, self._placed(about - turn @ about)]))

    def at(self, x: float, y: float, scale: float) -> "Brush":
        return Brush(self.pixels, np.column_stack([self.matrix[:, :2] * scale, self._placed((x, y))]), self.width)

    def _placed(self, points: Points) -> np.ndarray:
        return np.asarray(points) @ self.matrix[:, :2].T + self.matrix[:, 2]

    def shape(self, points: Points, colour: Colour, outlined: bool = True) -> None:
        placed = self._placed(points)
        fill(self.pixels, placed, (*colour, 255))
        if outlined:
            stroke(self.pixels, [placed], (*BLACK, 255), self.width, closed=True)

    def line(self, points: Points, heavier: int = 0) -> None:
        stroke(self.pixels, [self._placed(points)], (*BLACK, 255), self.width + heavier)

    def lines(self, lines: np.ndarray | list, heavier: int = 0) -> None:
        stroke(self.pixels, self._placed(lines), (*BLACK, 255), self.width + heavier)

    def hatch(self, lines: np.ndarray, over: Colour) -> None:
        """Fine lines (n, points, 2) that show on a colour."""
        stroke(self.pixels, self._placed(lines), (*(grey(150) if max(over) < 60 else shaded(over, 0.7)), 255), 1)

    def limb(self, joints: np.ndarray, girth: float, colour: Colour) -> None:
        across = _normals(joints) * girth * np.array([[1], [0.85], [0.6]])
        sides = np.concatenate([joints + across, (joints - across)[::-1]])
        cap = joints[0] + across[0, ::-1] * (-1, 1) * 1.2
        self.shape(smooth([*sides[[0, 1, 2, 2, 3, 3, 4, 5]], cap]), colour)

    def lock(self, points: Points, girth: float, colour: Colour) -> None:
        """A curved lock of hair, or a finger, whose root has no outline."""
        spine = curve(points)
        across = _normals(spine) * girth * _TAPER
        outline = np.concatenate([spine + across, (spine - across)[::-1]])
        self.shape(outline, colour, outlined=False)
        self.line(outline[2:-3])


def _normals(line: np.ndarray) -> np.ndarray:
    along = np.concatenate([line[1:], line[-1:]]) - np.concatenate([line[:1], line[:-1]])
    return along[:, ::-1] * (-1, 1) / (np.hypot(*along.T)[:, None] + 1e-9)
