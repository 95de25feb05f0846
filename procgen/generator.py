"""Plans page i from the seed and i alone, and renders it with its labels."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from comicpage.errors import KomawariError
from comicpage.geometry import bounds_of, clip_to_page, next_corners, signed_area
from comicpage.page import CATEGORIES, Frame, Page
from procgen.art import ArtPicker
from procgen.art_labels import ArtLabels
from procgen.figures.characters import CharacterPool
from procgen.figures.composition import Composer
from procgen.layout.sheets import Layout, plan_layout, sheet_size
from procgen.lettering.letterer import Letterer
from procgen.lettering.typesetting import TextSource
from procgen.panels import PanelPool, Work
from procgen.plan import FramePlan, PagePlan, Pen, Slot
from procgen.render.degradation import degrade, plan_degradation
from procgen.render.looks import MONOCHROME, plan_look
from procgen.render.painter import Painter
from procgen.reprints import Reprint
from procgen.rng import BLACK, WHITE, Colour, Rng, grey, mix
from procgen.style import Style

SLANTED_FROM = 2  # degrees off the axes


@dataclass
class Generator:
    styles: dict[str, Style]
    seed: int = 0
    folders: dict[str, Path] = field(default_factory=dict)  # by option: art, panels and real
    picker: ArtPicker | None = None
    characters: CharacterPool = field(default_factory=CharacterPool)
    text_source: TextSource = field(default_factory=TextSource)
    panels: PanelPool = field(default_factory=PanelPool)
    labels: ArtLabels = field(default_factory=dict)
    reprints: float = 0.0  # the share of the pages that are real ones, if there are any

    def __post_init__(self) -> None:
        for name, style in self.styles.items():
            style.check(name)
        if not any(style.weight for style in self.styles.values()):
            raise KomawariError("style: at least one style needs a weight above 0")

    def page(self, number: int) -> tuple[np.ndarray, Page]:
        """The RGB pixels and the labels of one page."""
        return self.render(self.plan(number), f"{number:08d}.jpg")

    def size(self, number: int) -> tuple[int, int]:
        """The width and height of a page, at next to no cost."""
        sheet = self._start(number)[2]
        return sheet.size if isinstance(sheet, Reprint) else sheet

    def _start(self, number: int) -> tuple[Rng, str, tuple[int, int] | Reprint]:
        rng = Rng(f"{self.seed}/{number}")
        name = rng.pick({name: style.weight for name, style in self.styles.items()})
        if self.panels.samples and rng.chance(self.reprints):
            return rng, name, Reprint.pick(rng, self.panels)
        return rng, name, sheet_size(rng, self.styles[name])

    def plan(self, number: int) -> PagePlan:
        rng, name, size = self._start(number)
        style = self.styles[name]
        if isinstance(size, Reprint):
            return size.plan(rng, style)
        direction = "rtl" if rng.chance(style.rtl) else "ltr"
        layout = plan_layout(rng, style, size, direction)
        look_kind = rng.pick(style.look)
        monochrome = look_kind in MONOCHROME
        paper = _paper(rng, rng.pick(style.paper), monochrome)
        work, shuffled = self._real_work(rng, style, monochrome)
        if work and shuffled and rng.chance(0.85):
            paper = grey(sum(work.paper) / 3) if monochrome else work.paper
        fading = rng.chance(0.2) and (style.sheet == "webtoon" or np.ptp(paper) > 50)
        foot = mix(paper, _paper(rng, "colour", monochrome), 0.4) if fading else paper

        slots = [slot for slot in layout.slots if slot.kind != "blank" and _shows(slot, layout)]
        scenes = self.picker.pick(rng, len(slots)) if self.picker and slots else []
        look = plan_look(rng, look_kind, paper)
        composer = Composer(rng, style, layout, self.characters, look, scenes, work, shuffled)
        frames = [composer.frame(slot) for slot in slots]
        # Beside a borderless frame, a giant would be taken for that frame's own figure.
        if len(frames) > 2 and all(slot.kind != "open" for slot in slots) and rng.chance(style.giant):
            composer.add_giant()
        letterer = Letterer(rng, style, layout, self.text_source, paper, monochrome)
        _letter(letterer, composer, frames)

        return PagePlan(
            style=name,
            seed=rng.new_seed(),
            width=layout.width,
            height=layout.height,
            direction=direction,
            paper=paper,
            paper_foot=foot,
            pen=_pen(rng, style, layout, paper, monochrome),
            frames=frames,
            overhangs=composer.overhangs,
            lettering=letterer.placed,
            rules=letterer.rules,
            degradation=plan_degradation(rng, style, *size, monochrome),
            backing=layout.backing,
            covers=letterer.covers,
        )

    def _real_work(self, rng: Rng, style: Style, monochrome: bool) -> tuple[Work | None, bool]:
        """The work whose frames fill the page, if any; and whether they keep their own borders."""
        work = self.panels.pick_work(rng, monochrome) if self.panels.works and rng.chance(style.real_art) else None
        return work, bool(work and work.pages and rng.chance(style.real_borders))

    def render(self, plan: PagePlan, name: str = "") -> tuple[np.ndarray, Page]:
        painter = Painter(plan, self.folders, self.characters, self.panels, self.labels)
        canvas = painter.paint()
        boxes, ignore, ignore_text = canvas.boxes(plan.degradation.warp if plan.degradation else None)
        crossings = np.array([shapely.linearrings(ring) for ring in painter.crossings if len(ring) > 2], object)
        frames = [_label(frame.slot, plan, crossings) for frame in plan.frames]
        pixels = degrade(canvas.pixels, plan.degradation, plan.seed) if plan.degradation else canvas.pixels
        page = Page(plan.width, plan.height, frames, boxes, plan.direction, name, CATEGORIES, ignore)
        return pixels, replace(page, ignore_text=ignore_text)


def _shows(slot: Slot, layout: Layout) -> bool:
    shown = slot.on_page(layout.width, layout.height)
    return len(shown) > 2 and signed_area(shown) / np.ptp(shown, axis=0).max() > 0.035 * layout.unit


def _paper(rng: Rng, kind: str, monochrome: bool) -> Colour:
    if kind == "cream":
        return rng.colour((0.04, 0.2), (0.92, 1), rng.uniform(0.09, 0.15))
    if kind == "colour" and not monochrome:
        return rng.colour((0.1, 0.7), (0.2, 1))
    if kind == "black":
        return grey(rng.choice((0, 0, rng.uniform(0, 35))))
    return WHITE if kind == "white" else grey(rng.uniform(110, 240))


def _pen(rng: Rng, style: Style, layout: Layout, paper: Colour, monochrome: bool) -> Pen:
    ink = rng.choice((BLACK, BLACK, grey(rng.uniform(0, 70))))
    if max(paper) < 60 and rng.chance(0.35):
        ink = WHITE
    elif not monochrome and rng.chance(0.06):
        ink = rng.colour(value=(0.15, 0.6))
    wobble = rng.uniform(0.001, 0.004) * layout.unit if rng.chance(style.wobbly) else 0
    radius = rng.uniform(0.006, 0.017) * layout.unit if rng.chance(style.rounded_corners) else 0
    width = layout.border
    if min(paper) > 200 and rng.chance(style.faint_borders):
        ink, width = grey(rng.uniform(0, 110)), min(width, rng.uniform(1, 1.5))
    if layout.freehand:
        wobble = rng.uniform(0.002, 0.006) * layout.unit
    ornament = rng.choice(("double", "shadow")) if rng.chance(style.ornate_borders) else None
    return Pen(ink, width, wobble, radius, layout.freehand, rng.chance(style.broken_borders), ornament)


def _letter(letterer: Letterer, composer: Composer, frames: list[FramePlan]) -> None:
    layout = letterer.layout
    page = shapely.box(0, 0, layout.width, layout.height)
    shapely.prepare(page)
    shapes = [shapely.Polygon(frame.slot.outline) for frame in frames]
    figures = [figure for frame in frames for figure in frame.figures] + [o.figure for o in composer.overhangs]
    faces = [(x - r, y - r, x + r, y + r) for (x, y), r in ((f.face, 0.35 * f.face_height) for f in figures)]
    for bands, fill in (
        (layout.titles, letterer.letter_title),
        (layout.banners, letterer.letter_banner),
        (layout.columns, letterer.letter_column),
    ):
        for band in bands:
            if not shapely.intersects(shapes, shapely.box(*band)).any():  # a frame may have bled into it
                fill(band)
    insets = [(frame, bounds_of(frame.slot.outline)) for frame in frames if "inset" in frame.slot.tags]
    for frame, shape in zip(frames, shapes, strict=True):
        visible = shape.buffer(-layout.border, join_style="mitre")
        visible = visible if page.covers(visible) else visible.intersection(page)
        if frame.slot.caption:
            letterer.letter_band(frame.slot)
        if frame.slot.stage is not None:
            visible = visible.intersection(shapely.Polygon(frame.slot.stage))
        for other, cover in zip(frames, shapes, strict=True):
            if other.slot.layer > frame.slot.layer:
                visible = visible.difference(cover)
        others = [bounds for other, bounds in insets if other is not frame]
        if frame is frames[0] and visible.area > 0.2 * layout.unit**2 and letterer.rng.chance(letterer.style.logo):
            letterer.letter_logo(visible.bounds)
        own = frame.figures + [overhang.figure for overhang in composer.overhangs if overhang.home is frame.slot]
        letterer.letter_frame(replace(frame, figures=own), visible, faces + others, bare=composer.stick)
    for slot in layout.slots:
        if slot.kind == "blank":
            letterer.letter_blank(
                shapely.Polygon(slot.outline).intersection(page).difference(shapely.union_all(shapes))
            )
    if layout.foot:
        letterer.letter_foot(layout.foot)


def _label(slot: Slot, plan: PagePlan, crossings: np.ndarray) -> Frame:
    corners = slot.on_page(plan.width, plan.height)
    sides = np.abs(next_corners(corners) - corners)
    around = shapely.Polygon(corners).buffer(2, quad_segs=1).boundary
    shapely.prepare(around)
    tags = {
        "bleed": slot.outline.min() < -1 or (slot.outline > (plan.width + 1, plan.height + 1)).any(),
        "borderless": slot.kind != "inked",
        "dark_gutter": sum(plan.paper) < 240 or plan.on_backing(corners),
        "nonquad": len(corners) != 4,
        "overhang": shapely.intersects(around, crossings).any(),
        "slanted": (sides.min(1) > np.tan(np.radians(SLANTED_FROM)) * sides.max(1)).any(),
    }
    if plan.degradation:
        corners = clip_to_page(
            cv2.perspectiveTransform(corners[None], plan.degradation.warp)[0], plan.width, plan.height
        )
    names = slot.tags | {name for name, holds in tags.items() if holds}
    return Frame(corners, tags=tuple(sorted(names)), layer=slot.layer)
