"""The interface that every model and baseline answers."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from comicpage.errors import require
from comicpage.images import ImageLike, read_rgb
from comicpage.order import ORDERS, reading_order
from comicpage.page import DIRECTIONS, Frame, Page


class PreparedPage(ABC):
    """A page on which the slow work is done."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]

    def query(self, x: float, y: float) -> Frame | None:
        """The topmost frame under a point, or None in a gutter or a margin."""
        check_point(x, y, self.width, self.height)
        return self._frame_at(x, y)

    def page(self, direction: str = "ltr", order: str = "rows") -> Page:
        """Every frame, in reading order."""
        require(direction in DIRECTIONS, f"direction must be ltr or rtl, not {direction!r}")
        require(order in ORDERS, f"order must be rows or columns, not {order!r}")
        frames = reading_order(self._found.frames, self.width, self.height, direction, order)
        return Page(self.width, self.height, frames, direction=direction)

    @cached_property
    def _found(self) -> Page:
        return Page(self.width, self.height, self._frames())

    def _frame_at(self, x: float, y: float) -> Frame | None:
        return self._found.frame_at(x, y)

    @abstractmethod
    def _frames(self) -> list[Frame]:
        """In any order."""


class FrameFinder(ABC):
    def prepare(self, image: ImageLike) -> PreparedPage:
        """Encode a page once, to ask about it often. It may be a path, a PIL image or an RGB array."""
        return self._prepare(read_rgb(image))

    def detect(self, image: ImageLike, direction: str = "ltr", order: str = "rows") -> Page:
        return self.prepare(image).page(direction, order)

    @abstractmethod
    def _prepare(self, pixels: np.ndarray) -> PreparedPage: ...


def check_point(x: float, y: float, width: int, height: int) -> None:
    require(
        0 <= x <= width and 0 <= y <= height,
        f"the point {x:g},{y:g} is off the page; give x from 0 to {width} and y from 0 to {height}",
    )
