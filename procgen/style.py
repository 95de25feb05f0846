"""The options of a style. A preset in conf/style/ names only those that differ from these defaults."""

from dataclasses import dataclass, field, fields
from typing import Any

from comicpage.errors import KomawariError

SHEETS = ("page", "spread", "strip", "columns", "webtoon")
PAPERS = ("white", "cream", "grey", "black", "colour")
LOOKS = ("colour", "inked", "flat", "tint", "grey", "line", "tone", "stark")
BACKDROPS = ("scene", "drawn", "plain", "effect")
MAX_PIXELS = 50_000_000


def _span(low: float, high: float) -> Any:
    return field(default_factory=lambda: [low, high], metadata={"kind": "span"})


def _counts(*weights: float) -> Any:
    return field(default_factory=lambda: list(weights), metadata={"kind": "weights"})


def _weights(names: tuple[str, ...], **weights: float) -> Any:
    full = dict.fromkeys(names, 0.0) | weights
    return field(default_factory=lambda: dict(full), metadata={"kind": "weights", "names": names})


def _chance(probability: float) -> Any:
    return field(default=probability, metadata={"kind": "chance"})


@dataclass
class Style:
    """Lengths are shares of a page's width (of twice the height, for a strip). Pairs are ranges."""

    weight: float = 1.0  # against the other styles in the mix
    sheet: str = "page"  # one of SHEETS
    rtl: float = _chance(0.0)
    width: list[float] = _span(780, 880)  # in pixels, of one page of a spread
    aspect: list[float] = _span(1.3, 1.55)  # height over width

    margin: list[float] = _span(0.02, 0.1)
    cropped: float = _chance(0.08)  # the image ends at the outer borders
    row_gutter: list[float] = _span(0.006, 0.035)
    column_gutter: list[float] = _span(0.4, 1.1)  # as a share of the row gutter
    border: list[float] = _span(0.0012, 0.006)
    paper: dict[str, float] = _weights(PAPERS, white=10, cream=1, grey=0.5, black=1.2, colour=0.7)

    rows: list[float] = _counts(0.2, 1.5, 6, 3, 0.8)  # the weights of 1, 2, 3... rows
    columns: list[float] = _counts(3.5, 5, 2.2, 0.4)  # the weights of 1, 2, 3... frames in a row
    # Chances for each page.
    grid: float = _chance(0.15)
    slanted: float = _chance(0.2)
    diagonal: float = _chance(0.06)  # steep cuts, which leave triangles
    shared_borders: float = _chance(0.06)
    thin_gutters: float = _chance(0.07)  # two to five pixels
    black_gutters: float = _chance(0.05)  # some or all of the frames lie on a black ground
    curved_gutters: float = _chance(0.06)  # arcs and waves
    jagged_gutters: float = _chance(0.04)  # zigzags and steps
    dense: float = _chance(0.01)  # a grid of 24 to 140 small frames
    inkless: float = _chance(0.04)  # no frame has a border line
    full_bleed: float = _chance(0.03)
    staggered: float = _chance(0.22)  # frames leave their places and overlap
    inset: float = _chance(0.22)  # twice that on a page of three frames or fewer
    corner_inset: float = _chance(0.02)  # flush in a corner, with a slanted side and a thin line
    underlay: float = _chance(0.05)  # one frame spreads out under its neighbours
    standing: float = _chance(0.02)  # a figure beside a stack of frames is a frame itself
    l_shape: float = _chance(0.04)
    round: float = _chance(0.05)
    round_overlap: float = _chance(0.07)  # a round frame cuts into its neighbours, or they into it
    shaped: float = _chance(0.06)  # one frame is an arch, a barrel or an octagon, or has a cloud's or a torn edge
    rounded_corners: float = _chance(0.04)
    wobbly: float = _chance(0.15)
    freehand: float = _chance(0.03)  # borders are askew, swell and thin, and run past their corners
    broken_borders: float = _chance(0.03)  # stretches of some borders are missing
    faint_borders: float = _chance(0.04)  # grey hairlines
    ornate_borders: float = _chance(0.04)  # a second line, or a shadow
    giant: float = _chance(0.08)  # a large figure stands over several frames
    splash: float = _chance(0.045)
    frameless: float = _chance(0.015)
    title: float = _chance(0.1)
    banner: float = _chance(0.03)  # a large title in a box, which is no frame
    text_column: float = _chance(0.04)  # prose beside the frames
    legends: float = _chance(0.01)  # each frame has text under its picture
    logo: float = _chance(0.03)  # a large title inside the first frame
    hidden_gutters: float = _chance(0.06)  # balloons lie along short gutters
    flush_balloons: float = _chance(0.15)  # balloons press against the borders, which cut them off
    real_art: float = _chance(0.3)  # frames are filled from `panels` or `real`, if either is given
    real_borders: float = _chance(0.45)  # and those from `real` keep their own borders and shapes
    stick_figures: float = _chance(0.01)
    japanese: float = _chance(0.0)
    scanned: float = _chance(0.08)
    soft: float = _chance(0.12)  # a scan of low resolution, with colours off register
    bars: float = _chance(0.04)  # black bars or a scanner's lid show beside the page
    # Chances for each frame.
    stack: float = _chance(0.15)  # a tall frame beside a stack
    bleed: float = _chance(0.08)
    negative: float = _chance(0.07)
    blank: float = _chance(0.007)  # the place is left to paper and loose text
    overhang: float = _chance(0.15)
    close_up: float = _chance(0.25)
    crowd: float = _chance(0.03)
    things: float = _chance(0.22)  # hands and objects, drawn as figures are, which a model must not take for them
    props: float = _chance(0.42)  # walls, poles, doorways and windows
    posters: float = _chance(0.09)  # pictures, screens and signs, which look like insets
    text_frame: float = _chance(0.025)  # it holds nothing but lettering
    joined_balloons: float = _chance(0.15)
    caption: float = _chance(0.2)
    band: float = _chance(0.025)  # a caption runs along a whole side, and is a part of the frame
    narration: float = _chance(0.15)  # a large frame holds a large box of prose, which looks like an inset
    sound: float = _chance(0.08)

    # "flat" is black ink over a few printed colours, which it also gives to grey art.
    look: dict[str, float] = _weights(LOOKS, colour=4, inked=4, tint=0.9, grey=0.5, line=0.5, stark=0.5)
    backdrop: dict[str, float] = _weights(BACKDROPS, scene=6, drawn=1.5, plain=2, effect=0.6)
    figures: list[float] = _counts(3, 5, 2.5, 0.6)  # the weights of 0, 1, 2... figures in a frame
    balloons: list[float] = _counts(2.5, 5, 3, 0.6)  # the weights of 0, 1, 2... balloons in a frame
    text_size: list[float] = _span(0.0105, 0.02)
    text_margin: float = 0.6  # from the ink to its box, in letters. People who box text leave about as much

    def check(self, name: str) -> None:
        for option in fields(self):
            if problem := _problem(getattr(self, option.name), **option.metadata):
                raise KomawariError(f"style.{name}.{option.name} {problem}")
        limits = {
            "weight must not be negative": self.weight >= 0,
            f"sheet must be one of {', '.join(SHEETS)}": self.sheet in SHEETS,
            "width and aspect must give at least 128 pixels a side": self.width[0] * min(1, self.aspect[0]) >= 128,
            "width and aspect must give at most 50 megapixels": self.width[1] ** 2 * self.aspect[1] <= MAX_PIXELS,
            "margin must be at most 0.2": self.margin[1] <= 0.2,
            "row_gutter must be at most 0.1": self.row_gutter[1] <= 0.1,
            "border must be at most 0.02": self.border[1] <= 0.02,
            "text_margin must be from 0 to 2": 0 <= self.text_margin <= 2,
            "text_size must be at most 0.1": self.text_size[1] <= 0.1,
        }
        for limit, holds in limits.items():
            if not holds:
                raise KomawariError(f"style.{name}.{limit}")


def _problem(value: Any, kind: str = "", names: tuple[str, ...] = ()) -> str | None:
    if kind == "chance" and not 0 <= value <= 1:
        return f"must be from 0 to 1, not {value}"
    if kind == "span" and not (len(value) == 2 and 0 <= value[0] <= value[1]):
        return f"must be [low, high], not {value}"
    if kind == "weights":
        if names and set(value) - set(names):
            return f"takes only {', '.join(names)}"
        weights = list(value.values()) if names else value
        if sum(weights) <= 0 or min(weights) < 0:
            return "needs a weight above 0, and none below"
    return None
