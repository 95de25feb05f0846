"""Plans page i from the seed and i alone, and renders it with its labels."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import shapely

from comicpage.errors import KomawariError
from comicpage.geometry import clip_to_page, signed_area
from comicpage.page import CATEGORIES, Frame, Page
from procgen.art import ArtPicker
from procgen.cast import Cast
from procgen.dice import BLACK, WHITE, Colour, Dice, grey, mix
from procgen.layout import Layout, plan_layout
from procgen.lettering import Letterer
from procgen.looks import MONOCHROME, plan_look
from procgen.plan import FramePlan, PagePlan, Pen, Slot
from procgen.render import Painter
from procgen.staging import Stage
from procgen.style import Style
from procgen.typesetting import Typecase
from procgen.wear import apply_wear, plan_wear

SLANTED_FROM = 2  # degrees off the axes


@dataclass
class Generator:
    styles: dict[str, Style]
    seed: int = 0
    art: Path | None = None
    picker: ArtPicker | None = None
    cast: Cast = field(default_factory=Cast)
    typecase: Typecase = field(default_factory=Typecase)

    def __post_init__(self) -> None:
        for name, style in self.styles.items():
            style.check(name)
        if not any(style.weight for style in self.styles.values()):
            raise KomawariError("style: at least one style needs a weight above 0")

    def page(self, number: int) -> tuple[np.ndarray, Page]:
        """The RGB pixels and the labels of one page."""
        return self.render(self.plan(number), f"{number:08d}.jpg")

    def plan(self, number: int) -> PagePlan:
        dice = Dice(f"{self.seed}/{number}")
        name = dice.pick({name: style.weight for name, style in self.styles.items()})
        style = self.styles[name]
        direction = "rtl" if dice.chance(style.rtl) else "ltr"
        layout = plan_layout(dice, style, direction)
        look_kind = dice.pick(style.look)
        monochrome = look_kind in MONOCHROME
        paper = _paper(dice, dice.pick(style.paper), monochrome)
        fading = style.sheet == "webtoon" and dice.chance(0.2)
        foot = mix(paper, _paper(dice, "colour", monochrome), 0.4) if fading else paper

        slots = [slot for slot in layout.slots if slot.kind != "blank" and _shows(slot, layout)]
        scenes = self.picker.pick(dice, len(slots)) if self.picker and slots else []
        stage = Stage(dice, style, layout, self.cast, plan_look(dice, look_kind, paper), scenes)
        frames = [stage.frame(slot) for slot in slots]
        if len(frames) > 2 and dice.chance(style.giant):
            stage.add_giant()
        letterer = Letterer(dice, style, layout, self.typecase, paper, monochrome)
        _letter(letterer, stage, frames)

        scanned = dice.chance(style.scanned)
        wear = plan_wear(dice, layout.width, layout.height, style.sheet == "spread", monochrome) if scanned else None
        return PagePlan(
            style=name,
            seed=dice.new_seed(),
            width=layout.width,
            height=layout.height,
            direction=direction,
            paper=paper,
            paper_foot=foot,
            pen=_pen(dice, style, layout, paper, monochrome),
            frames=frames,
            overhangs=stage.overhangs,
            lettering=letterer.placed,
            rules=letterer.rules,
            wear=wear,
        )

    def render(self, plan: PagePlan, name: str = "") -> tuple[np.ndarray, Page]:
        painter = Painter(plan, self.art, self.cast)
        canvas = painter.paint()
        boxes, ignore = canvas.boxes(plan.wear.warp if plan.wear else None)
        crossings = [shapely.LinearRing(outline) for outline in painter.crossings if len(outline) > 2]
        frames = [_label(frame.slot, plan, crossings) for frame in plan.frames]
        pixels = apply_wear(canvas.pixels, plan.wear, plan.seed) if plan.wear else canvas.pixels
        return pixels, Page(plan.width, plan.height, frames, boxes, plan.direction, name, CATEGORIES, ignore)


def _shows(slot: Slot, layout: Layout) -> bool:
    shown = clip_to_page(slot.outline, layout.width, layout.height)
    return len(shown) > 2 and signed_area(shown) / np.ptp(shown, axis=0).max() > 0.035 * layout.unit


def _paper(dice: Dice, kind: str, monochrome: bool) -> Colour:
    if kind == "cream":
        return dice.colour((0.04, 0.2), (0.92, 1), dice.uniform(0.09, 0.15))
    if kind == "colour" and not monochrome:
        return dice.colour((0.1, 0.7), (0.2, 1))
    if kind == "black":
        return grey(dice.choice((0, 0, dice.uniform(0, 35))))
    return WHITE if kind == "white" else grey(dice.uniform(110, 240))


def _pen(dice: Dice, style: Style, layout: Layout, paper: Colour, monochrome: bool) -> Pen:
    ink = dice.choice((BLACK, BLACK, grey(dice.uniform(0, 70))))
    if max(paper) < 60 and dice.chance(0.35):
        ink = WHITE
    elif not monochrome and dice.chance(0.06):
        ink = dice.colour(value=(0.15, 0.6))
    wobble = dice.uniform(0.001, 0.004) * layout.unit if dice.chance(style.wobbly) else 0
    radius = dice.uniform(0.006, 0.017) * layout.unit if dice.chance(style.rounded_corners) else 0
    return Pen(ink, layout.border, wobble, radius)


def _letter(letterer: Letterer, stage: Stage, frames: list[FramePlan]) -> None:
    layout = letterer.layout
    page = shapely.box(0, 0, layout.width, layout.height)
    shapes = [shapely.Polygon(frame.slot.outline) for frame in frames]
    figures = [figure for frame in frames for figure in frame.figures] + [o.figure for o in stage.overhangs]
    faces = [(x - r, y - r, x + r, y + r) for (x, y), r in ((f.face, 0.35 * f.face_height) for f in figures)]
    for band in layout.titles:
        if not shapely.intersects(shapes, shapely.box(*band)).any():
            letterer.letter_title(band)
    for frame, shape in zip(frames, shapes, strict=True):
        visible = shape.buffer(-layout.border, join_style="mitre").intersection(page)
        for other, cover in zip(frames, shapes, strict=True):
            if other.slot.layer > frame.slot.layer:
                visible = visible.difference(cover)
        letterer.letter_frame(frame, visible, faces, bare=stage.stick)
    for slot in layout.slots:
        if slot.kind == "blank":
            letterer.letter_blank(
                shapely.Polygon(slot.outline).intersection(page).difference(shapely.union_all(shapes))
            )
    if layout.foot:
        letterer.letter_foot(layout.foot)


def _label(slot: Slot, plan: PagePlan, crossings: list[shapely.LinearRing]) -> Frame:
    corners = clip_to_page(slot.outline, plan.width, plan.height)
    sides = np.abs(np.roll(corners, -1, axis=0) - corners)
    tags = {
        "bleed": slot.outline.min() < -1 or (slot.outline > (plan.width + 1, plan.height + 1)).any(),
        "borderless": slot.kind != "inked",
        "dark_gutter": sum(plan.paper) < 240,
        "nonquad": len(corners) != 4,
        "overhang": shapely.intersects(crossings, shapely.Polygon(corners).buffer(2).boundary).any(),
        "slanted": (sides.min(1) > np.tan(np.radians(SLANTED_FROM)) * sides.max(1)).any(),
    }
    if plan.wear:
        corners = clip_to_page(cv2.perspectiveTransform(corners[None], plan.wear.warp)[0], plan.width, plan.height)
    names = slot.tags | {name for name, holds in tags.items() if holds}
    return Frame(corners, tags=tuple(sorted(names)), layer=slot.layer)
