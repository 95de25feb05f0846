"""Frames and boxes on an image: the part of a `Page` that geometry, reading order and views work on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

CATEGORIES = ("frame", "text", "face", "body")
TEXT_KINDS = ("speech", "caption", "other")
UNREAD = ("illegible", "unknown_script")  # why a text has no string
DIRECTIONS = ("ltr", "rtl")

Bounds = tuple[float, float, float, float]  # x0, y0, x1, y1


def _polygon(points: np.ndarray, what: str) -> np.ndarray:
    corners = np.asarray(points, dtype=np.float64)
    if corners.ndim != 2 or corners.shape[1] != 2 or len(corners) < 3:
        raise ValueError(f"{what} needs three or more x, y corners")
    if not np.isfinite(corners).all():
        raise ValueError(f"{what}'s corners must be finite")
    return corners


@dataclass(eq=False)
class Frame:
    """A frame (a panel): a polygon along the outer edge of its border.

    Args:
        corners: Three or more (x, y) points, in pixels of the upright image from its top left corner. Models give
            them clockwise from the top left.
        score: From 0 to 1. It ranks detections, and is no calibrated probability; a true label has 1.
        tags: What kind of frame a label shows, such as "inset" or "bleed". docs/formats.md lists them.
        layer: Where frames overlap, the one in the higher layer lies on top.
        link: On a slice of a strip, the number that it shares with its other parts on the slices above and below.

    Example:
        >>> frame = Frame([(50, 60), (420, 60), (420, 400), (50, 400)])
        >>> frame.bounds, frame.shape.area
        ((50.0, 60.0, 420.0, 400.0), 125800.0)
    """

    corners: np.ndarray  # (n, 2)
    score: float = 1.0
    tags: tuple[str, ...] = ()
    layer: int = 0  # a higher layer lies on top
    link: int | None = None

    def __post_init__(self) -> None:
        self.corners = _polygon(self.corners, "a frame")
        if not math.isfinite(self.score):
            raise ValueError("a frame's score must be finite")

    @property
    def shape(self) -> shapely.Geometry:
        """The polygon as a valid shapely geometry."""
        return shapely.make_valid(shapely.Polygon(self.corners))

    @property
    def bounds(self) -> Bounds:
        """Its bounding box (x0, y0, x1, y1), in pixels."""
        (x0, y0), (x1, y1) = self.corners.min(0), self.corners.max(0)
        return float(x0), float(y0), float(x1), float(y1)


@dataclass(frozen=True, eq=False)
class Line:
    """A row or a column of a text's letters.

    Args:
        corners: Four (x, y) points, in pixels. The first edge runs the way the line is read: along the top of a row,
            or down the right side of a column.
        text: What it says.
    """

    corners: np.ndarray
    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "corners", _polygon(self.corners, "a line"))
        if len(self.corners) != 4 or not isinstance(self.text, str):
            raise ValueError("a line needs four corners and a string")


@dataclass(frozen=True)
class Box:
    """An axis-aligned box around lettering, a face or a body.

    Args:
        category: "text", "face" or "body".
        bounds: (x0, y0, x1, y1), in pixels of the upright image.
        score: From 0 to 1; a true label has 1.
        text: What a text says, where that is known.
        character: The id of whoever speaks the text, or whose face or body it is.
        frame: The index of its frame in `Page.frames`, or None if it lies in none.
        balloon: Of a text, its balloon's outline: (n, 2) points in pixels.
        link: As a frame's.
        kind: Of a text, where that is known: "speech", "caption", or "other" for titles and signs.
        lines: Of a text that was read, its rows or columns in order.
        unread: Why a text got no string when it was read: "illegible", or "unknown_script".

    Example:
        >>> Box("text", (200, 90, 310, 140), text="HELLO!", frame=0).bounds
        (200, 90, 310, 140)
    """

    category: str
    bounds: Bounds
    score: float = 1.0
    text: str | None = None
    character: str | None = None  # whose face or body it is, or who speaks the text
    frame: int | None = None  # its frame's place in the reading order
    balloon: np.ndarray | None = field(default=None, compare=False)  # of a text: its balloon's outline, (n, 2)
    link: int | None = None
    kind: str | None = None
    lines: tuple[Line, ...] = field(default=(), compare=False)
    unread: str | None = None

    def __post_init__(self) -> None:
        if self.balloon is not None:
            object.__setattr__(self, "balloon", _polygon(self.balloon, "a balloon"))
        x0, y0, x1, y1 = self.bounds
        if self.category not in CATEGORIES[1:]:
            raise ValueError(f"a box must be text, face or body, not {self.category!r}")
        if not (math.isfinite(x0 + y0 + x1 + y1 + self.score) and x0 <= x1 and y0 <= y1):
            raise ValueError("a box must be finite, and not inside out")
        if self.kind not in (None, *TEXT_KINDS):
            raise ValueError(f"a text's kind must be speech, caption or other, not {self.kind!r}")
        if self.unread not in (None, *UNREAD):
            raise ValueError(f"a text's unread must be {' or '.join(UNREAD)}, not {self.unread!r}")
        if not isinstance(self.text or "", str) or not isinstance(self.frame or 0, int):
            raise ValueError("a box's text must be a string, and its frame a number")

    def mapped(self, move: Callable[[np.ndarray], np.ndarray]) -> "Box":
        """The box, with its balloon and its lines, after a function has scaled or shifted their (n, 2) points."""
        x0, y0, x1, y1 = np.sort(move(np.reshape(self.bounds, (2, 2))), axis=0).ravel().tolist()
        balloon = None if self.balloon is None else move(self.balloon)
        lines = tuple(Line(move(line.corners), line.text) for line in self.lines)
        return replace(self, bounds=(x0, y0, x1, y1), balloon=balloon, lines=lines)


@dataclass(eq=False)
class Layout:
    """`Page` adds to it, and describes its fields."""

    width: int
    height: int
    frames: list[Frame] = field(default_factory=list)  # in reading order
    boxes: list[Box] = field(default_factory=list)
    direction: str = "ltr"

    def __post_init__(self) -> None:
        if self.direction not in DIRECTIONS:
            raise ValueError(f"direction must be ltr or rtl, not {self.direction!r}")
        if self.width < 1 or self.height < 1:
            raise ValueError("a page needs a positive width and height")

    def stacked(self) -> list[Frame]:
        """The frames from bottom to top. Within a layer, the smaller lies on top."""
        return sorted(self.frames, key=lambda frame: (frame.layer, -frame.shape.area))

    def frame_at(self, x: float, y: float) -> Frame | None:
        """The topmost frame under a point given in pixels, or None."""
        return next((f for f in reversed(self.stacked()) if shapely.intersects_xy(f.shape, x, y)), None)
