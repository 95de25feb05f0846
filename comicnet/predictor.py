"""The interface that every model and baseline answers."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from comicpage.assignment import order_boxes
from comicpage.errors import require
from comicpage.io.images import ImageLike, read_rgb
from comicpage.order import ORDERS, reading_order
from comicpage.page import DIRECTIONS, Box, Frame, Page


class PreparedPage(ABC):
    """A page on which the slow work is done."""

    categories: tuple[str, ...] = ("frame",)

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]

    def query(self, x: float, y: float) -> Frame | None:
        """The topmost frame under a point, or None in a gutter or a margin."""
        check_point(x, y, self.width, self.height)
        return self._frame_at(x, y)

    def page(self, direction: str = "ltr", order: str = "rows", min_score: float | None = None) -> Page:
        """Every frame in reading order, and any boxes. Without `min_score`, the model's own cut holds."""
        require(direction in DIRECTIONS, f"direction must be ltr or rtl, not {direction!r}")
        require(order in ORDERS, f"order must be rows or columns, not {order!r}")
        require(min_score is None or 0 <= min_score <= 1, f"the least score must be from 0 to 1, not {min_score}")
        found = self.found(min_score)
        frames = reading_order(found.frames, self.width, self.height, direction, order)
        page = replace(found, frames=frames, direction=direction)
        return replace(page, boxes=order_boxes(page))

    def found(self, min_score: float | None = None) -> Page:
        """In no order."""
        frames, boxes = self._candidates
        cuts = {category: self._cut(category) if min_score is None else min_score for category in self.categories}
        frames = [frame for frame in frames if frame.score >= cuts["frame"]]
        boxes = [box for box in boxes if box.score >= cuts[box.category]]
        return Page(self.width, self.height, frames, boxes, labelled=self.categories)

    @cached_property
    def _candidates(self) -> tuple[list[Frame], list[Box]]:
        return self._frames(), self._boxes()

    def _frame_at(self, x: float, y: float) -> Frame | None:
        return self.found().frame_at(x, y)

    def _cut(self, category: str) -> float:
        return 0

    @abstractmethod
    def _frames(self) -> list[Frame]: ...

    def _boxes(self) -> list[Box]:
        return []


class Predictor(ABC):
    categories: tuple[str, ...] = ("frame",)

    def prepare(self, image: ImageLike) -> PreparedPage:
        """Encode a page once, to ask about it often. It may be a path, a PIL image or an RGB array."""
        return self._prepare(read_rgb(image))

    def detect(
        self, image: ImageLike, direction: str = "ltr", order: str = "rows", min_score: float | None = None
    ) -> Page:
        return self.prepare(image).page(direction, order, min_score)

    @abstractmethod
    def _prepare(self, pixels: np.ndarray) -> PreparedPage: ...


def check_point(x: float, y: float, width: int, height: int) -> None:
    require(
        0 <= x <= width and 0 <= y <= height,
        f"the point {x:g},{y:g} is off the page; give x from 0 to {width} and y from 0 to {height}",
    )
