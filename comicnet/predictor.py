"""The interface that every model and baseline answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from comicnet.heads.decoding import DEFAULT_CUT
from comicnet.layout.findings import Findings
from comicnet.tiling import LONGEST_ASPECT
from comicpage.errors import require
from comicpage.io.images import ImageLike, read_page
from comicpage.order import ORDERS
from comicpage.page import DIRECTIONS, Frame, Page
from comicpage.runtime.threads import cached_property
from comicpage.spreads import SIDEWAYS_CONFIDENCE, is_sideways_spread
from comicpage.strips.long_frames import with_long_frames_whole


class PreparedPage(ABC):
    """A page that the network has already seen, so that questions about it are cheap. `Predictor.prepare` makes one.

    Attributes:
        pixels: The upright image, an RGB array (height, width, 3) of uint8. All coordinates are its pixels.
        width, height: Its size.

    Example:
        >>> prepared = komawari.load().prepare("page.jpg")
        >>> prepared.query(200, 200).corners
        >>> prepared.page(direction="rtl").frames
    """

    categories: tuple[str, ...] = ("frame",)

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]

    def query(self, x: float, y: float) -> Frame | None:
        """The topmost frame under a point, or None in a gutter or a margin.

        Args:
            x, y: In pixels from the top left corner. A point off the page raises `KomawariError`.
        """
        check_point(x, y, self.width, self.height)
        return self._frame_at(x, y)

    def page(self, direction: str = "ltr", order: str = "rows", min_score: float | None = None) -> Page:
        """Every frame in reading order, and any boxes. The arguments are those of `komawari.Model.detect`."""
        check_arguments(direction, order, min_score)
        return self.findings.in_order(replace(self.found(min_score), direction=direction), order)

    def found(self, min_score: float | None = None) -> Page:
        """The frames and boxes that score at least `min_score`, not yet in reading order."""
        frames = self._frames_from(min_score) if "frame" in self.categories else []
        boxes = [
            b for b in self.findings.boxes if b.score >= (self._cut(b.category) if min_score is None else min_score)
        ]
        confidence = self.findings.confidence if "frame" in self.categories else None
        if confidence and is_sideways_spread([frame.corners for frame in frames]):
            confidence = min(confidence, SIDEWAYS_CONFIDENCE)
        return Page(self.width, self.height, frames, boxes, labelled=self.categories, confidence=confidence)

    @cached_property
    def findings(self) -> Findings:
        return self._find()

    @cached_property
    def _all_frames(self) -> list[Frame]:
        frames = self.findings.frames
        return with_long_frames_whole(frames, self.pixels) if self.height > LONGEST_ASPECT * self.width else frames

    def _frames_from(self, min_score: float | None) -> list[Frame]:
        return [f for f in self._all_frames if f.score >= (self._cut("frame") if min_score is None else min_score)]

    def _frame_at(self, x: float, y: float) -> Frame | None:
        return Page(self.width, self.height, self._frames_from(None)).frame_at(x, y)

    def _cut(self, category: str) -> float:
        """The score threshold that holds when the caller gives none."""
        return 0

    @abstractmethod
    def _find(self) -> Findings:
        """Every frame and box, whatever its score."""


class FoundPage(PreparedPage):
    """A page on which all has been found already. Its frames are cut at a score of their own."""

    def __init__(self, pixels: np.ndarray, findings: Findings, categories: tuple[str, ...], frame_cut: float) -> None:
        super().__init__(pixels)
        self._found, self.categories, self._frame_cut = findings, categories, frame_cut

    def _cut(self, category: str) -> float:
        return self._frame_cut if category == "frame" else DEFAULT_CUT

    def _find(self) -> Findings:
        return self._found


class Predictor(ABC):
    """A model that finds frames, and perhaps boxes. `komawari.Model` wraps one.

    Attributes:
        categories: What it finds, among "frame", "text", "face" and "body".
    """

    categories: tuple[str, ...] = ("frame",)

    @property
    def known_categories(self) -> Sequence[str]:
        """All that it can find, if asked."""
        return self.categories

    def for_categories(self, categories: tuple[str, ...]) -> "Predictor":
        """One that finds at least these, of those that it knows, and spends no time that they do not need."""
        return self

    def prepare(self, image: ImageLike) -> PreparedPage:
        """Run the network on a page once, to ask about it often."""
        return self._prepare(read_page(image))

    def detect(
        self, image: ImageLike, direction: str = "ltr", order: str = "rows", min_score: float | None = None
    ) -> Page:
        """Find a page's frames in reading order, and its boxes. `komawari.Model.detect` describes the arguments."""
        return self.prepare(image).page(direction, order, min_score)

    @abstractmethod
    def _prepare(self, pixels: np.ndarray) -> PreparedPage: ...


def check_arguments(direction: str = "ltr", order: str = "rows", min_score: float | None = None) -> None:
    require(direction in DIRECTIONS, f"direction must be ltr or rtl, not {direction!r}")
    require(order in ORDERS, f"order must be rows or columns, not {order!r}")
    require(min_score is None or 0 <= min_score <= 1, f"the least score must be from 0 to 1, not {min_score}")


def check_point(x: float, y: float, width: int, height: int) -> None:
    require(
        0 <= x <= width and 0 <= y <= height,
        f"the point {x:g},{y:g} is off the page; give x from 0 to {width} and y from 0 to {height}",
    )
