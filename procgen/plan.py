"""A page as plain data. Rendering it draws no random number that the plan has not seeded."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import shapely

from comicpage.geometry import clip_to_page
from procgen.rng import Colour


@dataclass(eq=False)
class Slot:
    """Where the layout puts a frame."""

    outline: np.ndarray  # (n, 2); runs past the page's edge where the frame bleeds, so that no border shows there
    # "inked" has a border. "painted" is art with a hard edge. "open" is figures on bare paper. "blank" is no frame.
    kind: str = "inked"
    layer: int = 0
    halo: float = 0.0  # a rim of paper that parts it from the frames below
    halo_inked: bool = False  # their borders run round that rim
    tags: set[str] = field(default_factory=set)
    edge: str = "plain"  # or "cloud" or "torn": how the border is drawn along the outline
    heavier: float = 1.0  # its border, against the page's
    stage: np.ndarray | None = None  # where figures and text go, if other frames cover the rest
    standing: bool = False  # an open frame that one figure fills
    # How the caption beside its stage is set off: by a "line", by a "hairline" of paper, or "open", with no box.
    caption: str | None = None

    def on_page(self, width: int, height: int) -> np.ndarray:
        return _clipped(self.outline.astype(float).tobytes(), width, height).copy()


@lru_cache(maxsize=256)
def _clipped(outline: bytes, width: int, height: int) -> np.ndarray:
    return clip_to_page(np.frombuffer(outline).reshape(-1, 2), width, height)


@dataclass(frozen=True)
class Look:
    """How art is printed."""

    kind: str  # one of style.LOOKS
    dark: Colour
    light: Colour
    gamma: float
    line: float  # the scale of traced lines, in pixels
    pressure: float  # how dark traced lines are, from 0 to 1
    screen: int  # the pitch of screentone dots, or 0 for flat greys
    palette: int = 0  # seeds the colours of a flat look


@dataclass(frozen=True, eq=False)
class Panel:
    """A frame of a real comic."""

    source: str  # its image: the option that names it, and its path there, such as "real/nemo/images/01.jpg"
    whole: tuple[int, int]  # that image's width and height
    inside: tuple[int, ...]  # x0, y0, x1, y1: its art, without the border
    outline: np.ndarray | None = None  # with the border, if nothing else lies in it


@dataclass(frozen=True)
class Backdrop:
    kind: str  # one of style.BACKDROPS, "paper", or "panel": a frame cut from a real comic
    seed: int
    look: Look
    source: str | None = None  # of a scene or a panel, such as "art/hill.jpg"
    peopled: bool = False
    props: bool = False
    ruled: bool = True  # a prop may be a black line right across. Where frames share borders, that would be one
    posters: bool = False
    vignette: bool = False  # fades into the paper before the frame's edge
    panel: Panel | None = None
    entire: bool = False  # the panel brings its own border and shape


@dataclass(frozen=True)
class Figure:
    character: str
    face: tuple[float, float]  # the centre of the face, on the page
    face_height: float
    mirrored: bool
    look: Look
    pose: int
    tilt: float = 0.0  # in degrees
    stretch: float = 1.0  # of its width
    from_behind: bool = False  # only a puppet can be
    pen: float = 1.0  # a puppet's line, against the usual one


@dataclass(frozen=True)
class Thing:
    """A hand or an object."""

    kind: str  # one of things.THINGS, or "counter"
    centre: tuple[float, float]
    radii: tuple[float, float]
    tilt: float
    look: Look
    seed: int
    in_front: bool  # of the figures


@dataclass
class FramePlan:
    slot: Slot
    backdrop: Backdrop
    figures: list[Figure]
    text_only: bool = False
    things: list[Thing] = field(default_factory=list)


@dataclass(frozen=True)
class Overhang:
    """A figure drawn over the borders."""

    figure: Figure
    within: np.ndarray  # the polygon that cuts it
    halo: int
    home: Slot | None = None  # the frame that it keeps to, if it would hide too much of another


@dataclass
class Balloon:
    outline: np.ndarray
    fill: Colour
    strokes: list[np.ndarray]
    ink: Colour
    width: int
    bubbles: list[np.ndarray] = field(default_factory=list)  # the trail of a thought


@dataclass
class Lettering:
    text: str
    lines: list[str]
    font: str
    size: int
    vertical: bool
    centre: tuple[float, float]
    colour: Colour
    rim: Colour | None = None
    leading: float = 1.18  # from one line to the next, in letters
    margin: float = 0.0  # of its label, in letters
    bold: bool = False
    zoom: float = 1.0
    tilt: float = 0.0
    labelled: bool = True  # sound effects and page numbers are not text
    balloon: Balloon | None = None  # joined balloons are one, which their texts share
    speaker: str | None = None
    kind: str = "speech"  # one of TEXT_KINDS


@dataclass(frozen=True)
class Pen:
    """How a page's borders are drawn."""

    ink: Colour
    width: float
    wobble: float
    corner_radius: float
    freehand: bool = False
    broken: bool = False
    ornament: str | None = None  # "double" or "shadow"


@dataclass(frozen=True)
class Degradation:
    """What printing, age and a scanner do to a page."""

    warp: np.ndarray  # a 3x3 homography
    dark: Colour
    light: Colour
    beyond: Colour  # what shows past the paper's edge
    blur: float
    grain: float
    stain: float
    fold: float | None  # the x of a shadow in the binding
    resolution: float = 1.0  # of the scan, as a share of the page's
    misregistration: tuple[int, int] = (0, 0)  # of the colours against the ink, in pixels of the scan


@dataclass
class PagePlan:
    style: str
    seed: int
    width: int
    height: int
    direction: str
    paper: Colour
    paper_foot: Colour  # differs where the paper is a gradient
    pen: Pen
    frames: list[FramePlan]  # in reading order
    overhangs: list[Overhang]
    lettering: list[Lettering]
    rules: list[Balloon]  # boxes and bars that are not frames
    degradation: Degradation | None
    backing: np.ndarray | None = None  # the polygon of a black ground behind frames
    covers: list[Balloon] = field(default_factory=list)  # paper over the frames, under the lettering
    reprint: Backdrop | None = None  # a real page, which shows the frames already

    def on_backing(self, outline: np.ndarray) -> bool:
        return self.backing is not None and shapely.Polygon(self.backing).contains(shapely.Polygon(outline).centroid)
