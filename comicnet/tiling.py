"""The size at which a whole-page model sees a page, and the tiles of a long one."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from comicpage.geometry import bounds_of
from comicpage.page import Bounds

SIZE_MULTIPLE = 16  # each side of an input is a multiple of this
LONGEST_ASPECT = 2.4  # of a tall page that is seen whole; a strip may be twice as long
THINNEST = 1 / 6  # a thinner image is squeezed


def round_to_stride(length: float) -> int:
    return SIZE_MULTIPLE * max(1, round(length / SIZE_MULTIPLE))


def tile_size(area: int, width: float, height: float) -> tuple[int, int]:
    """The width and height of an input of about that area: the page's shape, or that of one tile of a long page."""
    aspect = min(max(height / width, 0.5 / LONGEST_ASPECT), LONGEST_ASPECT)
    across = math.sqrt(area / aspect)
    return round_to_stride(across), round_to_stride(across * aspect)


def input_size(area: int, size: Any) -> Any:
    """The width and height at which `fast` sees an image of that size, from an array or from its graph's tensor.

    The result is its own input size, so an image that was resized ahead is not resized again.
    """
    cells = area / SIZE_MULTIPLE**2
    short = ((cells * (size.min() / size.max()).clip(min=THINNEST)) ** 0.5).round().clip(min=1)
    is_long = size + 1e-3 * size.cumsum(0) > size.mean() * (1 + 1.5e-3)  # of a square, the height
    return SIZE_MULTIPLE * (short + is_long * ((cells / short).round() - short))


def shrink(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize by area. OpenCV halves several times quicker than it does any other factor, so a large page is halved."""
    while min(pixels.shape[1] / size[0], pixels.shape[0] / size[1]) >= 4:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _longest(short: int) -> float:
    """The length beyond which an image of this breadth is squeezed, so that a sliver costs no more than a page.

    No comic is so thin: it is 25 breadths at 100 pixels, and 400 at 400.
    """
    return short * max(8, (short / 20) ** 2)


@dataclass(frozen=True)
class Tile:
    """A part of a page that a model sees on its own. Both rectangles are in pixels of the page."""

    bounds: Bounds  # what it sees
    owns: Bounds  # the points that it answers for; those of a page's tiles cover it, and do not overlap


@dataclass
class Tiling:
    """Tiles that overlap by half. Each answers for the stretch between its two seams."""

    size: tuple[int, int]  # of the whole page, scaled for the model
    axis: int  # of x, y: the one along which the tiles lie
    length: int
    starts: list[int]
    seams: list[tuple[int, int]]

    @classmethod
    def of(cls, area: int, width: int, height: int) -> "Tiling":
        tile, axis = tile_size(area, width, height), int(height > width)
        size, length = list(tile), tile[axis]
        short, long = sorted((width, height))
        stretched = min(long, _longest(short)) * tile[1 - axis] / max(short, tile[1 - axis] / 2)
        if stretched > 1.3 * length:
            size[axis] = round_to_stride(stretched)
        return cls._laid((size[0], size[1]), axis, length)

    def shortened(self, factor: float) -> "Tiling":
        return self._laid(self.size, self.axis, round_to_stride(self.length / factor))

    @classmethod
    def _laid(cls, size: tuple[int, int], axis: int, length: int) -> "Tiling":
        spare = (size[axis] - length) // SIZE_MULTIPLE
        count = 1 + math.ceil(2 * spare * SIZE_MULTIPLE / length)
        starts = (SIZE_MULTIPLE * np.linspace(0, spare, count).round().astype(int)).tolist()
        seams = [0, *((a + b + length) // 2 for a, b in pairwise(starts)), size[axis]]
        return cls(size, axis, length, starts, list(pairwise(seams)))

    @classmethod
    def whole(cls, size: tuple[int, int]) -> "Tiling":
        """One tile of this width and height, whatever the page's shape."""
        return cls(size, 1, size[1], [0], [(0, size[1])])

    @property
    def tile_size(self) -> tuple[int, int]:
        return (self.size[0], self.length) if self.axis else (self.length, self.size[1])

    def tiles(self, width: int, height: int) -> list[Tile]:
        """On a page of that size."""

        def stretch(low: int, high: int) -> Bounds:
            shares = np.array([[0.0, 0.0], [1.0, 1.0]])
            shares[:, self.axis] = np.divide((low, high), self.size[self.axis])
            return bounds_of((shares * (width, height)).round())

        ends = zip(self.starts, self.seams, strict=True)
        return [Tile(stretch(start, start + self.length), stretch(*seams)) for start, seams in ends]

    def corner(self, start: int) -> np.ndarray:
        """x and y of a tile's top left corner."""
        return np.array((0, start) if self.axis else (start, 0))

    def cut(self, small: np.ndarray, start: int) -> np.ndarray:
        return small[start : start + self.length] if self.axis else small[:, start : start + self.length]
