"""Drawing with sub-pixel coordinates, on top of OpenCV."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from procgen.rng import Colour

Points = np.ndarray | Sequence[Sequence[float] | np.ndarray]
SHIFT, SUBPIXELS = 4, 16
TO_CENTRES = 7.5  # OpenCV puts whole numbers at the centres of pixels, and we put them at the corners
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
        xs, ys = points.T.tolist()
        x0, y0, x1, y1 = min(xs) - pad, min(ys) - pad, max(xs) + pad, max(ys) + pad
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

    def meets(self, other: "Window") -> bool:
        return -self.width < self.x - other.x < other.width and -self.height < self.y - other.y < other.height

    def inside(self, other: "Window") -> "Window":
        """The reverse of `relative_to`."""
        return Window(self.x + other.x, self.y + other.y, self.width, self.height)

    def mask(self, polygon: np.ndarray) -> np.ndarray:
        mask = np.zeros((self.height, self.width), np.uint8)
        fill(mask, polygon - self.origin, (255,))
        return mask


def fixed(points: Points) -> np.ndarray:
    return (np.asarray(points) * SUBPIXELS - TO_CENTRES).astype(np.int32)


def fill(pixels: np.ndarray, polygon: Points, colour: Sequence[int]) -> None:
    if len(polygon) >= 3:
        cv2.fillPoly(pixels, [fixed(polygon)], colour, cv2.LINE_AA, SHIFT)


def outlined(pixels: np.ndarray, polygon: np.ndarray, colour: Sequence[int], ink: Sequence[int], width: int) -> None:
    """Fill a `fixed` polygon. Its outline hides the steps in its edge."""
    cv2.fillPoly(pixels, [polygon], colour, cv2.LINE_8, SHIFT)
    cv2.polylines(pixels, [polygon], True, ink, width, cv2.LINE_AA, SHIFT)


def stroke(
    pixels: np.ndarray, lines: Sequence[Points] | np.ndarray, colour: Sequence[int], width: int, closed: bool = False
) -> None:
    placed = list(fixed(lines) if isinstance(lines, np.ndarray) else map(fixed, lines))
    cv2.polylines(pixels, placed, closed, colour, width, cv2.LINE_AA, SHIFT)


def solid(alpha: np.ndarray, above: int = 127) -> np.ndarray:
    return cv2.threshold(alpha, above, 255, cv2.THRESH_BINARY)[1]


def blend(target: np.ndarray, source: np.ndarray, alpha: np.ndarray) -> None:
    """Lay `source` over `target`, in place."""
    if alpha.size > LARGE_BLEND and cv2.countNonZero(rim := cv2.inRange(alpha, 1, 254)) < FEW_RIM_PIXELS * alpha.size:
        cv2.copyTo(source, solid(alpha, 254), target)
        if len(places := np.flatnonzero(rim.view(bool))):
            at = np.divmod(places[None], alpha.shape[1])
            target[at] = _mixed(target[at], source[at], alpha[at])
    else:
        target[:] = _mixed(target, source, alpha)


def _mixed(under: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    weight = cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB)
    kept = cv2.multiply(under, cv2.bitwise_not(weight), scale=1 / 255)
    return cv2.add(kept, cv2.multiply(over, weight, scale=1 / 255), dst=kept)


def tint(target: np.ndarray, colour: Colour, alpha: np.ndarray) -> None:
    """Lay a flat colour over `target`, in place."""
    weight = cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB)
    kept = cv2.multiply(target, cv2.bitwise_not(weight), scale=1 / 255)
    target[:] = cv2.add(kept, cv2.transform(weight, np.diag(colour) / 255)) if any(colour) else kept


def wash(width: int, height: int, top: Colour, bottom: Colour | None = None) -> np.ndarray:
    """A flat colour, or a gradient from top to bottom."""
    if bottom is None or bottom == top:
        return np.frombuffer(bytes(top) * width, np.uint8).reshape(1, width, 3).repeat(height, 0)
    planes = np.add(top, np.arange(height)[:, None] / max(1, height - 1) * np.subtract(bottom, top) + 0.5)
    return cv2.merge([plane[:, None].repeat(width, 1) for plane in planes.astype(np.uint8).T])


def oval(x: float, y: float, half_width: float, half_height: float, corners: int = 24) -> np.ndarray:
    return _circle(corners) * (half_width, half_height) + (x, y)


@cache
def _circle(corners: int) -> np.ndarray:
    angles = np.arange(corners) * (2 * np.pi / corners)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def smooth(points: Points, rounds: int = 2) -> np.ndarray:
    """Round off a closed polygon by cutting its corners."""
    return _corner_cuts(len(points), rounds).dot(np.asarray(points))


@cache
def _corner_cuts(corners: int, rounds: int) -> np.ndarray:
    ring = np.eye(corners)
    for _ in range(rounds):
        step = np.roll(ring, -1, axis=0) - ring
        ring = np.stack([ring + 0.25 * step, ring + 0.75 * step], axis=1).reshape(-1, corners)
    return ring
