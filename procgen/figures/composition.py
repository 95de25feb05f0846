"""Decides what each frame shows: its backdrop, and who stands where."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from comicpage.geometry import box_corners, clip_to_page, ring_of
from procgen.art import PanelPool, Scene
from procgen.figures.characters import CharacterPool
from procgen.layout.sheets import Layout
from procgen.plan import Backdrop, Figure, FramePlan, Look, Overhang, Slot
from procgen.render.looks import MONOCHROME
from procgen.rng import BLACK, WHITE, Rng, mix
from procgen.style import Style

MOST_ENLARGED = 4.0
ROUND_FROM = 24  # corners


@dataclass
class Composer:
    rng: Rng
    style: Style
    layout: Layout
    characters: CharacterPool
    look: Look
    scenes: list[Scene]
    panels: PanelPool | None = None

    def __post_init__(self) -> None:
        self.stick = self.rng.chance(self.style.stick_figures)
        self.cast = [self.characters.choose(self.rng, self.stick) for _ in range(self.rng.randint(2, 4))]
        self.overhangs: list[Overhang] = []
        self.previous: Backdrop | None = None
        self.same_place = self.rng.choice((0.05, 0.05, 0.3, 0.8))
        real = self.panels and not self.stick and self.rng.chance(self.style.real_art)
        self.work = self.panels.pick_work(self.rng, self.look.kind in MONOCHROME) if self.panels and real else None

    def frame(self, slot: Slot) -> FramePlan:
        rng = self.rng
        upright = shapely.Polygon(slot.outline).area > 0.97 * np.ptp(slot.outline, axis=0).prod()
        if slot.kind == "inked" and upright and not slot.layer and rng.chance(self.style.text_frame):
            return FramePlan(slot, Backdrop(rng.choice(("paper", "plain")), rng.new_seed(), self.look), [], True)
        if self.stick and slot.kind == "painted" and len(slot.outline) != 4:
            slot.kind = "inked"  # on bare paper, nothing else would show its shape
        if slot.kind == "open" and self._stand_figure(slot):
            return FramePlan(slot, Backdrop("paper", rng.new_seed(), self.look), [])
        backdrop = self._backdrop(slot)
        count = rng.count(self.style.figures, first=0)
        if rng.chance(0.75 if backdrop.kind == "panel" else 0.45 if backdrop.peopled or "inset" in slot.tags else 0.15):
            count = 0
        if self.stick or backdrop.kind == "paper" or (backdrop.kind in ("plain", "effect") and rng.chance(0.75)):
            count = max(count, 1)
        shown = clip_to_page(slot.outline, self.layout.width, self.layout.height)
        low, size = shown.min(0), np.ptp(shown, axis=0)
        if slot.kind == "open":  # enough figures to show how far the frame reaches
            count = max(count, min(4, round(1.3 * size[0] / size[1])))
        count = min(count, 1 + int(2.2 * size[0] / size[1]))
        figures = [self._figure(low, size, (i + 0.5) / count, count, slot.kind == "open") for i in range(count)]
        figures.sort(key=lambda figure: figure.face_height)
        overhangs = rng.chance(self.style.overhang * (2 if slot.kind == "open" else 1))
        if figures and overhangs and slot.layer == 0 and figures[-1].face_height < 0.42 * size.min():
            self._break_out(figures.pop(), low, size, shown)
        elif len(slot.outline) > ROUND_FROM and slot.layer == 0 and rng.chance(0.3):  # they stand in front of a disc
            self.overhangs += [Overhang(figures.pop(), box_corners((*low, *(low + size))), 0) for _ in range(count)]
        return FramePlan(slot, backdrop, figures)

    def _stand_figure(self, slot: Slot) -> bool:
        """Perhaps fill a tall borderless frame with one whole figure, which reaches over its neighbours' borders."""
        rng, layout = self.rng, self.layout
        shown = clip_to_page(slot.outline, layout.width, layout.height)
        low, size = shown.min(0), np.ptp(shown, axis=0)
        character = rng.choice(self.cast)
        build = self.characters.build(character)
        if self.stick or not build.full_length or size[1] < 1.5 * size[0] or rng.chance(0.25):
            return False
        _, top, _, bottom = build.extent
        face_height = size[1] * rng.uniform(1, 1.35) / (bottom - top)
        face = (
            low[0] + size[0] * rng.uniform(0.4, 0.6),
            low[1] - size[1] * rng.uniform(0.03, 0.17) - top * face_height,
        )
        figure = Figure(character, face, face_height, rng.chance(0.5), self.look, rng.new_seed())
        self.overhangs.append(Overhang(figure, box_corners((0, 0, layout.width, layout.height)), rng.choice((0, 0, 4))))
        return True

    def add_giant(self) -> None:
        """A figure that stands over several frames and belongs to none."""
        rng, layout = self.rng, self.layout
        character = rng.choice(self.cast)
        build = self.characters.build(character)
        _, top, _, bottom = build.extent
        height = min(layout.height, 1.4 * layout.unit) * rng.uniform(0.45, 0.95 if build.full_length else 0.6)
        face_height = height / (bottom - top)
        feet = rng.uniform(height, 1.1 * layout.height) if build.full_length else layout.height + 2
        x = layout.width * rng.choice((rng.uniform(0.1, 0.3), rng.uniform(0.7, 0.9), rng.random()))
        figure = Figure(character, (x, feet - bottom * face_height), face_height, rng.chance(0.5), self.look, 0)
        whole = box_corners((0, 0, layout.width, layout.height))
        self.overhangs.append(Overhang(replace(figure, pose=rng.new_seed()), whole, rng.choice((0, 0, 3, 5))))

    def _backdrop(self, slot: Slot) -> Backdrop:
        rng, look = self.rng, self.look
        kind = rng.pick(self.style.backdrop)
        if self.stick or (slot.kind == "open" and rng.chance(0.55)):
            bare = slot.kind != "inked" or min(look.light) > 190
            props, posters = rng.chance(0.15), rng.chance(self.style.posters * (1 + self.stick) / 1.3)
            return Backdrop("paper" if bare else "plain", rng.new_seed(), look, props=props, posters=posters)
        real = self.work if slot.kind == "inked" and rng.chance(0.85) else None
        if self.panels and real and (name := self.panels.pick(rng, real, np.ptp(slot.outline, axis=0))):
            # It is inked already, so it takes only the page's colours.
            printed = replace(look, kind="colour" if look.kind in ("colour", "inked") else "grey", pressure=1)
            return Backdrop("panel", rng.new_seed(), printed, scene=name, peopled=True)
        if slot.kind == "inked" and self.previous and rng.chance(self.same_place):
            return self.previous if rng.chance(0.5) else replace(self.previous, seed=rng.new_seed())
        if slot.kind == "open" and kind == "plain":
            kind = "scene"
        scene = self.scenes.pop(0) if kind == "scene" and self.scenes else None
        if kind == "scene" and not scene:
            kind = "drawn"
        if look.kind in MONOCHROME:
            look = replace(look, gamma=look.gamma * rng.choice((0.5, 0.8, 1, 1, 1.3, 2.5)))
            if kind in ("plain", "effect") and look.kind != "stark":
                look = replace(look, kind=rng.choice(("grey", "tone")))
        elif look.kind != "tint" and (rng.chance(0.3) or (slot.kind == "painted" and rng.chance(0.7))):
            look = replace(look, light=mix(look.light, rng.colour((0.15, 0.7), (0.6, 1)), rng.uniform(0.4, 1)))
        backdrop = Backdrop(
            kind,
            rng.new_seed(),
            look,
            scene=scene.name if scene else None,
            peopled=bool(scene and scene.peopled),
            props=kind != "effect" and slot.kind != "open" and rng.chance(self.style.props),
            posters=slot.kind != "open" and rng.chance(self.style.posters),
            vignette=slot.kind == "open",
        )
        self.previous = self.previous if backdrop.vignette else backdrop
        return backdrop

    def _figure(self, low: np.ndarray, size: np.ndarray, across: float, count: int, fills: bool) -> Figure:
        rng = self.rng
        character = rng.choice(self.cast)
        build = self.characters.build(character)
        left, top, right, bottom = build.extent
        room = min(size[1], 1.5 * size[0] / count)
        x = low[0] + size[0] * (across + rng.uniform(-1, 1) * (0.08 if fills else 0.25) / count)
        if self.stick or (build.full_length and size[1] > 150 and rng.chance(0.3)):
            tall = rng.uniform(0.4, 0.7) if self.stick else rng.uniform(0.75 if fills else 0.4, 1)
            face_height = tall * size[1] / (bottom - top)
            y = low[1] + size[1] * rng.uniform(0.9, 1.02) - bottom * face_height
        else:
            close = rng.chance(self.style.close_up) and not fills
            face_height = room * (rng.uniform(0.35, 0.85) if close else rng.uniform(0.2 if fills else 0.13, 0.36))
            face_height = min(face_height, MOST_ENLARGED * build.face_pixels)
            y = low[1] + size[1] * rng.uniform(0.4, 0.6) if close else low[1] - top * face_height
            y += 0 if close else size[1] * rng.uniform(-0.05, 0.12 if fills else 0.3)
            if not build.full_length:
                y = max(y, low[1] + size[1] + 0.04 * (right - left) * face_height - bottom * face_height)
        look = self.look
        if look.kind in MONOCHROME:  # figures are lighter than scenery
            look = replace(look, gamma=look.gamma * rng.uniform(0.55, 1.25), screen=look.screen * rng.chance(0.5))
        elif look.kind != "tint":
            look = replace(look, light=mix(look.light, WHITE, 0.4), dark=BLACK)
        tilt = rng.gauss(0, rng.choice((7, 7, 22))) if build.full_length else rng.uniform(-3, 3)
        return Figure(character, (x, y), face_height, rng.chance(0.5), look, rng.new_seed(), tilt)

    def _break_out(self, figure: Figure, low: np.ndarray, size: np.ndarray, shown: np.ndarray) -> None:
        """Let a figure cross the top border, and perhaps the sides."""
        rng = self.rng
        _, top, _, bottom = self.characters.build(figure.character).extent
        head = low[1] - rng.uniform(0.05, 0.25) * min(size[1], 0.4 * self.layout.unit)
        face_height = max(figure.face_height, (low[1] + size[1] + 8 - head) / (bottom - top))
        figure = replace(figure, face=(figure.face[0], head - top * face_height), face_height=face_height)
        beside = rng.choice((0, size[0]))
        above = shapely.box(low[0] - beside, low[1] - size[1], low[0] + size[0] + beside, low[1] + size[1] / 2)
        free = above.union(shapely.Polygon(shown))
        if self.characters.build(figure.character).full_length and rng.chance(0.3):  # and step out at the foot
            free = free.union(shapely.box(low[0], low[1], low[0] + size[0], self.layout.height + 9))
            figure = replace(figure, face_height=face_height * rng.uniform(1, 1.3))
        if beside:
            free = free.convex_hull
        self.overhangs.append(Overhang(figure, ring_of(free.buffer(-self.layout.border)), rng.choice((0, 0, 0, 3))))
