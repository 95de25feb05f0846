"""Decides what each frame shows: its backdrop, and who stands where."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from comicpage.geometry import box_corners, ring_of
from procgen.art import Scene
from procgen.figures.camera import Camera
from procgen.figures.characters import CharacterPool
from procgen.layout.sheets import Layout
from procgen.panels import Work, deal, take
from procgen.plan import Backdrop, Figure, FramePlan, Look, Overhang, Slot, Thing
from procgen.render.looks import AS_IT_IS, COLOURED, MONOCHROME
from procgen.rng import Rng, mix
from procgen.style import Style

ROUND_FROM = 24  # corners


@dataclass
class Composer:
    rng: Rng
    style: Style
    layout: Layout
    characters: CharacterPool
    look: Look
    scenes: list[Scene]
    work: Work | None = None  # whose frames are the art
    shuffled: bool = False  # they keep their own borders

    def __post_init__(self) -> None:
        self.stick = not self.work and self.rng.chance(self.style.stick_figures)
        self.cast = [self.characters.choose(self.rng, self.stick) for _ in range(self.rng.randint(3, 5))]
        self.overhangs: list[Overhang] = []
        self.previous: Backdrop | None = None
        self.after_open = False
        self.coloured = self.look.kind not in MONOCHROME and self.rng.chance(0.5)  # the ground behind stick figures
        self.camera = Camera(self.rng, self.style, self.characters, self.look, self.stick)
        self.ruled = not any("shared_border" in slot.tags for slot in self.layout.slots)
        self.same_place = self.rng.choice((0.05, 0.05, 0.3, 0.8))
        self.hand = deal(self.rng, self.work) if self.work else []

    def frame(self, slot: Slot) -> FramePlan:
        rng = self.rng
        upright = shapely.Polygon(slot.outline).area > 0.97 * np.ptp(slot.outline, axis=0).prod()
        if self.shuffled and upright and (backdrop := self._entire_panel(slot)):
            return FramePlan(slot, backdrop, [])
        alone = (
            not slot.layer and slot.stage is None and np.ptp(slot.outline, axis=0).prod() < 0.2 * self.layout.unit**2
        )
        if slot.kind == "inked" and upright and alone and rng.chance(self.style.text_frame):
            return FramePlan(slot, Backdrop(rng.choice(("paper", "plain")), rng.new_seed(), self.look), [], True)
        if self.stick and slot.kind == "painted" and not (self.coloured or slot.stage is not None):
            slot.kind = "inked"  # on bare paper, nothing else would show its shape
        shown = (slot if slot.stage is None else Slot(slot.stage)).on_page(self.layout.width, self.layout.height)
        low, size = shown.min(0), np.ptp(shown, axis=0)
        after_open, self.after_open = self.after_open, slot.kind == "open"
        if slot.kind == "open" and self._stand_figure(slot, low, size):
            return FramePlan(slot, Backdrop("paper", rng.new_seed(), self.look), [])
        backdrop = self._backdrop(slot, after_open)
        figures, things = self._people(slot, backdrop, low, size)
        overhangs = rng.chance(self.style.overhang * (2 if slot.kind == "open" else 1)) and not things
        if figures and overhangs and slot.layer == 0 and _may_break_out(figures[-1], size):
            self._break_out(figures.pop(), slot, low, size, shown)
        elif len(slot.outline) > ROUND_FROM and slot.layer == 0 and rng.chance(0.35):  # they stand in front of a disc
            self.overhangs += [Overhang(figure, box_corners((*low, *(low + size))), 0, slot) for figure in figures]
            figures = []
        return FramePlan(slot, backdrop, figures, things=things)

    def _entire_panel(self, slot: Slot) -> Backdrop | None:
        """Give the slot a real frame with its border, and that frame's shape."""
        low, size = slot.outline.min(0), np.ptp(slot.outline, axis=0)
        on_page = low.min() >= 0 and (low + size <= (self.layout.width, self.layout.height)).all()
        plain = on_page and slot.stage is None and not slot.standing and "shared_border" not in slot.tags
        panel = take(self.hand, size, entire=True) if plain else None
        if not panel or panel.outline is None:
            return None
        low, size = low.round(), size.round()
        slot.outline = low + (panel.outline - panel.outline.min(0)) * size / np.ptp(panel.outline, axis=0)
        slot.kind, slot.edge, slot.halo_inked = "inked", "plain", False
        look = replace(AS_IT_IS, kind="grey") if self.look.kind in MONOCHROME else AS_IT_IS
        return Backdrop("panel", self.rng.new_seed(), look, panel.source, peopled=True, panel=panel, entire=True)

    def _people(
        self, slot: Slot, backdrop: Backdrop, low: np.ndarray, size: np.ndarray
    ) -> tuple[list[Figure], list[Thing]]:
        """The figures of a frame, the nearest last, and its things."""
        rng, style, camera = self.rng, self.style, self.camera
        bare, fills = backdrop.kind in ("paper", "plain", "effect"), slot.kind == "open"
        tiny = size.max() < 0.14 * self.layout.unit and not (slot.layer or fills)
        if (backdrop.kind == "panel" and rng.chance(0.75)) or (tiny and not bare and rng.chance(0.7)):
            return [], []
        if "inset" in slot.tags and size.max() < 0.45 * self.layout.unit and rng.chance(0.5):  # it shows a detail
            if rng.chance(0.2):
                return [], [camera.still_life(low, size)]
            return [camera.close_up(rng.choice(self.cast), low, size)], []
        if not (self.stick or fills) and size.min() > 120 and rng.chance(style.crowd):
            return camera.crowd(low, size), []
        count = rng.count(style.figures, first=0) * (not rng.chance(0.45 if backdrop.peopled else 0.1))
        with_things = rng.chance(style.things)
        if with_things and (not count or rng.chance(0.25)) and not (fills and size[1] > 1.6 * size[0]):
            across = min(3, max(1, round(size[0] / size[1] / 1.3))) if fills else 1
            part = size / (across, 1)
            return [], [camera.still_life(low + part * (place, 0), part) for place in range(across)]
        # With nobody in it, a large bare frame is mere paper, and one under others is mere decoration.
        needed = self.stick or backdrop.kind == "paper" or slot.stage is not None
        if needed or (bare and (size.prod() > 0.3 * self.layout.unit**2 or rng.chance(0.75))):
            count = max(count, 1)
        if fills:  # enough figures to show how far the frame reaches
            count = max(count, min(4, round(1.3 * size[0] / size[1])))
        count = min(count, 1 + int(2.2 * size[0] / size[1]))
        cast = list(dict.fromkeys(self.cast))  # nobody shows twice, or a speaker's id would not say who speaks
        cast = rng.sample(cast, count := min(count, len(cast)))
        if count and not (self.stick or fills) and size.min() > 130 and rng.chance(0.1):
            return camera.behind_counter(cast, low, size)
        figures = [camera.figure(name, low, size, (i + 0.5) / count, count, fills) for i, name in enumerate(cast)]
        things = [camera.prop(low, size) for _ in range(rng.randint(1, 2) * with_things)]
        return sorted(figures, key=lambda figure: figure.face_height), things

    def _stand_figure(self, slot: Slot, low: np.ndarray, size: np.ndarray) -> bool:
        """Perhaps fill a tall borderless frame with one figure, which reaches over its neighbours' borders."""
        rng, layout = self.rng, self.layout
        if not slot.standing and (self.stick or size[1] < 1.5 * size[0] or rng.chance(0.25)):
            return False
        character = rng.choice(self.cast)
        _, top, _, bottom = self.characters.build(character).extent
        if bottom - top < 2 * size[1] / size[0]:  # it would be far wider than its place
            character = max((self.characters.puppet(rng, self.stick) for _ in "ab"), key=self._stature)
        build = self.characters.build(character)
        _, top, _, bottom = build.extent
        whole = build.full_length and rng.chance(0.6)
        head = low[1] - size[1] * rng.uniform(-0.02, 0.14)
        face_height = (low[1] + size[1] - head) * rng.within((1, 1.15) if whole else (1.03, 1.45)) / (bottom - top)
        face = (low[0] + size[0] * rng.uniform(0.4, 0.6), head - top * face_height)
        figure = self.camera.posed(character, face, face_height, rng.gauss(0, 3))
        within = box_corners((0, 0, layout.width, layout.height if whole else low[1] + size[1]))
        self.overhangs.append(Overhang(figure, within, rng.choice((0, 0, 4, 9)), slot))
        return True

    def _stature(self, character: str) -> float:
        return self.characters.build(character).extent[3]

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
        figure = self.camera.posed(character, (x, feet - bottom * face_height), face_height, 0)
        whole = box_corners((0, 0, layout.width, layout.height))
        self.overhangs.append(Overhang(figure, whole, rng.choice((0, 0, 3, 5))))

    def _backdrop(self, slot: Slot, after_open: bool) -> Backdrop:
        rng = self.rng
        look = replace(self.look, palette=rng.new_seed())
        kind = rng.pick(self.style.backdrop)
        # Two frames of bare paper in a row would read as one.
        if self.stick or (slot.kind == "open" and not after_open and rng.chance(0.6)):
            bare = min(look.light) > 190 and not self.coloured
            props, posters = rng.chance(0.15), rng.chance(self.style.posters * (1 + self.stick) / 1.3)
            kind = "paper" if slot.kind == "open" or (slot.kind == "inked" and bare) else "plain"
            props = props and slot.kind != "open"
            return Backdrop(kind, rng.new_seed(), look, props=props, ruled=self.ruled, posters=posters)
        real = self.work and slot.kind != "open" and rng.chance(0.9)
        if self.work and real and (panel := take(self.hand, np.ptp(slot.outline, axis=0), entire=False)):
            # It is inked already, so it takes only the page's colours.
            kind = "colour" if look.kind in COLOURED else "grey"
            if self.work.grey == (look.kind in COLOURED) and look.kind != "tint":  # printed the other way
                kind = "flat" if look.kind in COLOURED else look.kind
            printed = replace(look, kind=kind, pressure=1)
            return Backdrop("panel", rng.new_seed(), printed, panel.source, peopled=True, panel=panel)
        if slot.kind == "inked" and not slot.layer and self.previous and rng.chance(self.same_place):
            return self.previous if rng.chance(0.5) else replace(self.previous, seed=rng.new_seed())
        if kind == "plain" and (slot.kind == "open" or slot.stage is not None):
            kind = "scene"
        scene = self.scenes.pop(0) if kind == "scene" and self.scenes else None
        if kind == "scene" and not scene:
            kind = "drawn"
        if look.kind in MONOCHROME:
            look = replace(look, gamma=look.gamma * rng.choice((0.5, 0.8, 1, 1, 1.3, 2.5)))
            if kind in ("plain", "effect") and look.kind != "stark":
                look = replace(look, kind=rng.choice(("grey", "tone")))
        elif look.kind == "flat" and kind in ("plain", "effect"):
            look = replace(look, kind="colour")
        elif look.kind in ("colour", "inked") and rng.chance(0.6 if slot.kind == "painted" else 0.25):
            look = replace(look, light=mix(look.light, rng.colour((0.15, 0.7), (0.6, 1)), rng.uniform(0.4, 1)))
        backdrop = Backdrop(
            kind,
            rng.new_seed(),
            look,
            source=f"art/{scene.name}" if scene else None,
            peopled=bool(scene and scene.peopled),
            props=kind != "effect" and slot.kind != "open" and rng.chance(self.style.props),
            ruled=self.ruled,
            posters=slot.kind != "open" and rng.chance(self.style.posters),
            vignette=slot.kind == "open",
        )
        self.previous = self.previous if backdrop.vignette else backdrop
        return backdrop

    def _break_out(self, figure: Figure, slot: Slot, low: np.ndarray, size: np.ndarray, shown: np.ndarray) -> None:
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
        within = ring_of(free.buffer(-self.layout.border))
        self.overhangs.append(Overhang(figure, within, rng.choice((0, 0, 0, 3)), slot))


def _may_break_out(figure: Figure, size: np.ndarray) -> bool:
    return figure.face_height < 0.42 * size.min() and abs(figure.tilt) < 30 and size.min() > 60
