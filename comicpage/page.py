"""The one type that every generator, model, reader and writer passes around."""

from dataclasses import dataclass, field, replace

import numpy as np

from comicpage.errors import require
from comicpage.layout import CATEGORIES, DIRECTIONS, Bounds, Box, Frame, Layout, Line
from comicpage.views import Screen, View, page_views, slice_views

__all__ = [
    "CATEGORIES",
    "DIRECTIONS",
    "Bounds",
    "Box",
    "Frame",
    "Line",
    "Page",
    "StripCrop",
    "plan_views",
    "uncut_views",
]

DOUBTFUL_BELOW = 0.6  # the confidence under which a page is shown whole as well


@dataclass(eq=False)
class StripCrop:
    """A crop of a strip that holds one slice and, whole, the frames that start on it, with their texts.

    Attributes:
        page: The labels of those frames and texts, in pixels of the crop.
        offset: The row of that page at which the slice starts.
        frames: The places of their first parts in the slice's own `frames`.
        slices: Of each slice that the crop shows: its name, the row at which it starts, and its height.
        inked: For each row of the slice, whether anything is drawn on it; None if its image has not been seen.
    """

    page: "Page"
    offset: int
    frames: list[int]
    slices: list[tuple[str, int, int]]
    inked: np.ndarray | None = None


@dataclass(eq=False)
class Page(Layout):
    """The layout of one page, detected or labelled. It holds no pixels.

    Args:
        width, height: The size of the upright image, in pixels.
        frames: In reading order.
        boxes: Around text, faces and bodies.
        direction: "ltr", or "rtl" for manga.
        name: The image's path inside its book or folder.
        labelled: The categories that are complete on this page. Losses and scores leave the others out.
        ignore, ignore_text: Regions (x0, y0, x1, y1), in pixels, where faces and bodies, or text, may have no box.
        ordered: False where the labels came with no reading order.
        checked: Whether someone has looked the labels over.
        confidence: Of a detection, from 0 to 1: the probability that every frame is right and none is missing.
        strip_top: Of a slice of a strip, such as a webtoon's: the row of the strip at which it starts.
        uncut: Of such a slice: the frames that start on it, whole.
        source: The book or the labels that it came from, where `komawari.write` finds its image.

    Example:
        >>> page = Page(800, 1140, [Frame([(50, 60), (420, 60), (420, 400), (50, 400)])])
        >>> page.frame_at(200, 200) is page.frames[0], page.frame_at(10, 10)
        (True, None)
    """

    name: str = ""
    labelled: tuple[str, ...] = ("frame",)  # the categories that are complete on this page
    ignore: list[Bounds] = field(default_factory=list)  # where faces and bodies may show without a box
    ordered: bool = True  # false where the labels came with no reading order
    checked: bool = False  # someone has looked the labels over
    ignore_text: list[Bounds] = field(default_factory=list)  # where lettering may show without a box
    confidence: float | None = None  # of a detection: the chance that every frame is right, and none is missing
    strip_top: int | None = None
    uncut: StripCrop | None = field(default=None, repr=False)
    source: object = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := set(self.labelled) - set(CATEGORIES):
            raise ValueError(f"{unknown.pop()!r} is not one of {', '.join(CATEGORIES)}")

    def ignored(self, category: str) -> list[Bounds]:
        """The regions where things of a category may show without a box. Losses and scores leave them out."""
        return {"text": self.ignore_text, "face": self.ignore, "body": self.ignore}.get(category, [])

    def views(self, screen: tuple[float, float] | None = None) -> list[Bounds]:
        """The rectangles (x0, y0, x1, y1), in pixels, that a reader steps through, in order.

        Each frame's view takes in its balloons whole, and a text outside every frame joins its neighbour's view or
        gets its own. For that the page needs its texts: load the model with `categories=["frame", "text"]`. A page
        with no frames is one view, and one whose `confidence` is low is first shown whole.

        A slice of a strip has the views of the frames that start on it, which may reach above and below it.

        Args:
            screen: Its width and height, of which only the ratio counts. A view too long or too thin for it becomes
                several that overlap, and small or thin neighbours may share one.

        Example:
            >>> page = Page(800, 1140, [Frame([(50, 60), (420, 60), (420, 400), (50, 400)])])
            >>> page.views(screen=(1264, 1680))
            [(50.0, 60.0, 420.0, 400.0)]
        """
        return [view.bounds for view in plan_views(self, screen)]


def plan_views(page: Page, screen: Screen | None = None, cover: bool = False) -> list[View]:
    """The views of `Page.views`, each with the frames and the texts that it is for. A `cover` is shown whole."""
    views = uncut_views(page, screen, cover)
    if crop := page.uncut:
        return [replace(v.moved(-crop.offset), frames=tuple(crop.frames[n] for n in v.frames)) for v in views]
    return views


def uncut_views(page: Page, screen: Screen | None = None, cover: bool = False) -> list[View]:
    """As `plan_views`, but a slice's are in pixels of its `uncut` page, and have the places of that page's frames."""
    require(screen is None or min(screen) > 0, f"a screen's width and height must be positive, not {screen}")
    if crop := page.uncut:
        return slice_views(page, crop.page, crop.offset, crop.inked, screen)
    return page_views(page, page.confidence is not None and page.confidence < DOUBTFUL_BELOW, screen, cover)
