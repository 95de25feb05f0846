"""Drawing with sub-pixel coordinates, on top of OpenCV."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from procgen.rng import Colour

Points = np.ndarray | Sequence[Sequence[float]]
_SHIFT = 4
# A large shape with a thin rim is copied, and only its rim is mixed.
LARGE_BLEND, FEW_RIM_PIXELS = 20_000, 0.025


@dataclass(frozen=True)
class Window:
    """A rectangle of whole pixels."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, points: np.ndarray, within: "Window", pad: float = 1) -> "Window":
        (x0, y0), (x1, y1) = points.min(0) - pad, points.max(0) + pad
        left, top = max(within.x, math.floor(x0)), max(within.y, math.floor(y0))
        right, bottom = min(within.x + within.width, math.ceil(x1)), min(within.y + within.height, math.ceil(y1))
        return cls(left, top, max(0, right - left), max(0, bottom - top))

    @property
    def empty(self) -> bool:
        return self.width < 2 or self.height < 2

    @property
    def origin(self) -> np.ndarray:
        return np.array([self.x, self.y])

    def of(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[self.y : self.y + self.height, self.x : self.x + self.width]

    def relative_to(self, other: "Window") -> "Window":
        return Window(self.x - other.x, self.y - other.y, self.width, self.height)

    def inside(self, other: "Window") -> "Window":
        """The reverse of `relative_to`."""
        return Window(self.x + other.x, self.y + other.y, self.width, self.height)

    def mask(self, polygon: np.ndarray) -> np.ndarray:
        mask = np.zeros((self.height, self.width), np.uint8)
        fill(mask, polygon - self.origin, (255,))
        return mask


def _fixed(points: Points) -> np.ndarray:
    # OpenCV puts whole numbers at the centres of pixels, and we put them at the corners.
    return (np.asarray(points) * (1 << _SHIFT) - 7.5).astype(np.int32)


def fill(pixels: np.ndarray, polygon: Points, colour: Sequence[int]) -> None:
    if len(polygon) >= 3:
        cv2.fillPoly(pixels, [_fixed(polygon)], colour, cv2.LINE_AA, _SHIFT)


def stroke(
    pixels: np.ndarray, lines: Sequence[Points] | np.ndarray, colour: Sequence[int], width: int, closed: bool = False
) -> None:
    cv2.polylines(pixels, [_fixed(line) for line in lines], closed, colour, width, cv2.LINE_AA, _SHIFT)


def blend(target: np.ndarray, source: np.ndarray, alpha: np.ndarray) -> None:
    """Lay `source` over `target`, in place."""
    if alpha.size > LARGE_BLEND and cv2.countNonZero(rim := cv2.inRange(alpha, 1, 254)) < FEW_RIM_PIXELS * alpha.size:
        cv2.copyTo(source, cv2.inRange(alpha, 255, 255), target)
        if len(places := np.flatnonzero(rim.view(bool))):
            at = np.divmod(places[None], alpha.shape[1])
            target[at] = _mixed(target[at], source[at], alpha[at])
    else:
        target[:] = _mixed(target, source, alpha)


def _mixed(under: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    weight = cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB)
    kept = cv2.multiply(under, cv2.bitwise_not(weight), scale=1 / 255)
    return cv2.add(kept, cv2.multiply(over, weight, scale=1 / 255), dst=kept)


def wash(width: int, height: int, top: Colour, bottom: Colour | None = None) -> np.ndarray:
    """A flat colour, or a gradient from top to bottom."""
    if bottom is None or bottom == top:
        return np.tile(np.tile(np.array(top, np.uint8), (1, width, 1)), (height, 1, 1))
    column = np.linspace(top, bottom, height).round().astype(np.uint8)[:, None]
    return cv2.resize(column, (width, height), interpolation=cv2.INTER_NEAREST)


def oval(x: float, y: float, half_width: float, half_height: float, corners: int = 24) -> np.ndarray:
    angles = np.arange(corners) * (2 * np.pi / corners)
    return np.column_stack([x + half_width * np.cos(angles), y + half_height * np.sin(angles)])


def smooth(points: Points, rounds: int = 2) -> np.ndarray:
    """Round off a closed polygon by cutting its corners."""
    ring = np.asarray(points, dtype=float)
    for _ in range(rounds):
        step = np.concatenate([ring[1:], ring[:1]]) - ring
        ring = np.stack([ring + 0.25 * step, ring + 0.75 * step], axis=1).reshape(-1, 2)
    return ring
