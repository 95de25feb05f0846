"""The one type that every generator, model, reader and writer passes around."""

import math
from dataclasses import dataclass, field

import numpy as np
import shapely

CATEGORIES = ("frame", "text", "face", "body")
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
    """A polygon along the outer edge of a frame's border, in pixels of the upright image."""

    corners: np.ndarray  # (n, 2)
    score: float = 1.0
    tags: tuple[str, ...] = ()
    layer: int = 0  # a higher layer lies on top

    def __post_init__(self) -> None:
        self.corners = _polygon(self.corners, "a frame")
        if not math.isfinite(self.score):
            raise ValueError("a frame's score must be finite")

    @property
    def shape(self) -> shapely.Geometry:
        return shapely.make_valid(shapely.Polygon(self.corners))

    @property
    def bounds(self) -> Bounds:
        (x0, y0), (x1, y1) = self.corners.min(0), self.corners.max(0)
        return float(x0), float(y0), float(x1), float(y1)


@dataclass(frozen=True)
class Box:
    """An upright box around lettering, a face or a body."""

    category: str
    bounds: Bounds
    score: float = 1.0
    text: str | None = None
    character: str | None = None  # whose face or body it is, or who speaks the text
    frame: int | None = None  # its frame's place in the reading order
    balloon: np.ndarray | None = field(default=None, compare=False)  # of a text: its balloon's outline, (n, 2)

    def __post_init__(self) -> None:
        if self.balloon is not None:
            object.__setattr__(self, "balloon", _polygon(self.balloon, "a balloon"))
        x0, y0, x1, y1 = self.bounds
        if self.category not in CATEGORIES[1:]:
            raise ValueError(f"a box must be text, face or body, not {self.category!r}")
        if not (math.isfinite(x0 + y0 + x1 + y1 + self.score) and x0 <= x1 and y0 <= y1):
            raise ValueError("a box must be finite, and not inside out")
        if not isinstance(self.text or "", str) or not isinstance(self.frame or 0, int):
            raise ValueError("a box's text must be a string, and its frame a number")


@dataclass(eq=False)
class Page:
    width: int
    height: int
    frames: list[Frame] = field(default_factory=list)  # in reading order
    boxes: list[Box] = field(default_factory=list)
    direction: str = "ltr"
    name: str = ""
    labelled: tuple[str, ...] = ("frame",)  # the categories that are complete on this page
    ignore: list[Bounds] = field(default_factory=list)  # where faces and bodies may show without a box
    ordered: bool = True  # false where the labels came with no reading order
    checked: bool = False  # someone has looked the labels over
    ignore_text: list[Bounds] = field(default_factory=list)  # where lettering may show without a box
    confidence: float | None = None  # of a detection: the chance that every frame is right, and none is missing

    def __post_init__(self) -> None:
        if self.direction not in DIRECTIONS:
            raise ValueError(f"direction must be ltr or rtl, not {self.direction!r}")
        if self.width < 1 or self.height < 1:
            raise ValueError("a page needs a positive width and height")
        if unknown := set(self.labelled) - set(CATEGORIES):
            raise ValueError(f"{unknown.pop()!r} is not one of {', '.join(CATEGORIES)}")

    def ignored(self, category: str) -> list[Bounds]:
        """The regions where things of a category may show without a box. Losses and scores leave them out."""
        return {"text": self.ignore_text, "face": self.ignore, "body": self.ignore}.get(category, [])

    def stacked(self) -> list[Frame]:
        """The frames from bottom to top. Within a layer, the smaller lies on top."""
        return sorted(self.frames, key=lambda frame: (frame.layer, -frame.shape.area))

    def frame_at(self, x: float, y: float) -> Frame | None:
        """The topmost frame under a point."""
        return next((f for f in reversed(self.stacked()) if shapely.intersects_xy(f.shape, x, y)), None)
