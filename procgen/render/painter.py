"""Paints a plan."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely

from comicpage.geometry import box_corners, ring_of, signed_area
from procgen.art import crop_panel, crop_scene, load_scene
from procgen.figures.brush import Brush
from procgen.figures.characters import CharacterPool
from procgen.figures.things import REACH, draw_thing
from procgen.lettering.typesetting import typeset
from procgen.people import ArtPeople, Person
from procgen.plan import Backdrop, Balloon, Figure, FramePlan, Lettering, Overhang, PagePlan, Slot, Thing
from procgen.render.backdrops import add_props, draw_effect, draw_place, draw_plain
from procgen.render.borders import Border
from procgen.render.canvas import ART, Canvas
from procgen.render.looks import COLOURED, MONOCHROME, apply_look
from procgen.render.posters import add_posters
from procgen.render.primitives import Window, oval, solid, stroke, tint, wash
from procgen.rng import BLACK, WHITE, Colour, Rng, mix

LARGEST_LETTER = 0.04  # of the page's width: a title's box gets no wider a margin than such letters do
MOST_HIDDEN = 0.42  # of a frame's outline, by a figure from elsewhere
LEAST_CONTRAST = 28  # levels


@dataclass
class Painter:
    plan: PagePlan
    art: Path | None
    characters: CharacterPool
    panels: Path | None
    people: ArtPeople

    def paint(self) -> Canvas:
        plan = self.plan
        self.canvas = Canvas(wash(plan.width, plan.height, plan.paper, plan.paper_foot))
        self.crossings: list[np.ndarray] = []  # the outlines of what was drawn over the borders
        if plan.backing is not None:
            self.canvas.flat(plan.backing, BLACK)
        for rule in plan.rules:
            self._balloon(rule)
        stacked = sorted(plan.frames, key=lambda frame: (frame.slot.layer, frame.slot.kind == "inked"))
        for frame in (frame for frame in stacked if "inset" not in frame.slot.tags):
            self._frame(frame)
        for overhang in plan.overhangs:
            self._overhang(overhang)
        for frame in (frame for frame in stacked if "inset" in frame.slot.tags):  # a figure could hide one whole
            self._frame(frame)
        for sound in (block for block in plan.lettering if not block.labelled):
            self._text(sound)
        for balloon in {id(block.balloon): block.balloon for block in plan.lettering if block.balloon}.values():
            self._balloon(balloon)
        for block in (block for block in plan.lettering if block.labelled):
            self._text(block)
        return self.canvas

    def _frame(self, frame: FramePlan) -> None:
        canvas, pen, slot, backdrop = self.canvas, self.plan.pen, frame.slot, frame.backdrop
        border = Border(slot, pen, self.plan.seed)
        if slot.halo:
            self._halo(slot)
        if slot.kind == "inked":
            self._border(border)
        inside = border.at(border.width * (2 + 1 / pen.width if border.own and pen.ornament == "double" else 1))
        if len(inside) < 3 or (window := Window.around(inside, canvas.whole)).empty:
            return
        mask = window.mask(inside)
        if backdrop.kind != "paper" or slot.kind == "inked":
            alpha = cv2.min(mask, _vignette(backdrop.seed, window)) if backdrop.vignette else mask
            (pixels, people), ground = self._backdrop(backdrop, window), self._ground(slot)
            if slot.kind == "painted" or (slot.kind == "inked" and _alike(pen.ink, ground)):
                pixels = _set_off(pixels, ground)
            canvas.paint(window, pixels, alpha, self._add_art(backdrop, window, people))
        for thing in (thing for thing in frame.things if not thing.in_front):
            self._thing(thing, window, mask)
        for figure in frame.figures:
            self._figure(figure, window, mask)
        for thing in (thing for thing in frame.things if thing.in_front):
            self._thing(thing, window, mask)

    def _add_art(self, backdrop: Backdrop, window: Window, people: list[Person] | None) -> int:
        """Record what a frame's art holds, and return its owner."""
        if backdrop.posters or (people is None and backdrop.peopled):
            self.canvas.unboxed_people.append(window)
        if backdrop.kind == "panel":
            self.canvas.unboxed_text.append(window)
        art = self.canvas.add_instance(ART, window) if people else 0
        for person in people or ():
            if not (own := Window.around(np.reshape(person.bounds, (2, 2)) + window.origin, window, pad=0)).empty:
                self.canvas.add_part(person.category, own, art, person.least_area)
        return art

    def _ground(self, slot: Slot) -> Colour:
        return BLACK if self.plan.on_backing(slot.outline) else self.plan.paper

    def _border(self, border: Border) -> None:
        pen, pixels, width = border.pen, self.canvas.pixels, round(border.width)
        outer = border.at(0)
        if border.own and pen.ornament == "shadow":
            self.canvas.flat(outer + min(6, 2 + border.width), mix(pen.ink, self.plan.paper, self.plan.seed % 3 / 3))
        self.canvas.flat(outer, pen.ink)
        if border.own and pen.ornament == "double":
            self.canvas.flat(border.at(border.width), self.plan.paper)
            self.canvas.flat(border.at(border.width * 2), pen.ink)
        stroke(pixels, border.overshoots(), pen.ink, max(1, width - 1))
        stroke(pixels, border.gaps(), self._ground(border.slot), width + 2)

    def _halo(self, slot: Slot) -> None:
        pen = self.plan.pen
        rim = shapely.Polygon(slot.outline).buffer(slot.halo, join_style="mitre")
        for below in (frame.slot for frame in self.plan.frames if slot.halo_inked):
            if below.layer < slot.layer and below.kind == "inked":
                border = rim.buffer(pen.width, join_style="mitre").intersection(shapely.Polygon(below.outline))
                self.canvas.flat(ring_of(border), pen.ink)
        # A black rim round a black line would not show on dark art.
        lost = _alike(pen.ink, self.plan.paper) and slot.halo < 12 and self.plan.seed % 4
        self.canvas.flat(ring_of(rim), WHITE if lost else self.plan.paper)

    def _backdrop(self, backdrop: Backdrop, window: Window) -> tuple[np.ndarray, list[Person] | None]:
        """Its pixels; and its people, if they are known."""
        rng, size = Rng(backdrop.seed), (window.width, window.height)
        monochrome = backdrop.look.kind in MONOCHROME
        colourless = backdrop.look.kind not in COLOURED
        folder = self.panels if backdrop.kind == "panel" else self.art
        scene = load_scene(folder / backdrop.scene, colourless) if folder and backdrop.scene else None
        people = None
        if scene is not None:
            whole = scene.shape[1], scene.shape[0]
            is_panel = backdrop.kind == "panel"
            crop = crop_panel(whole, rng, *size) if is_panel else crop_scene(whole, rng, *size, backdrop.vignette)
            pixels, people = crop.of(scene), self.people.within(backdrop.scene or "", crop)
        elif backdrop.kind == "paper":
            pixels = wash(*size, (255, 255, 255))
        elif backdrop.kind in ("plain", "effect"):
            pixels = (draw_plain if backdrop.kind == "plain" else draw_effect)(rng, *size, monochrome)
        else:
            pixels = draw_place(rng, *size)
        if pixels.ndim == 2 and (backdrop.props or backdrop.posters or not colourless):
            pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        bare = pixels.copy() if people and (backdrop.props or backdrop.posters) else None
        if backdrop.props:
            add_props(pixels, rng, backdrop.ruled)
        if backdrop.posters:
            add_posters(pixels, rng)
        if people and bare is not None:
            people = [person.under(bare, pixels) for person in people]
        return apply_look(pixels, backdrop.look), people

    def _thing(self, thing: Thing, within: Window, clip: np.ndarray) -> None:
        linear = cv2.getRotationMatrix2D((0, 0), thing.tilt, 1)[:, :2] * thing.radii
        window = Window.around(oval(0, 0, REACH, REACH, 8) @ linear.T + thing.centre, within)
        if window.empty:
            return
        pixels, rng = np.zeros((window.height, window.width, 4), np.uint8), Rng(thing.seed)
        width = max(1, min(3, round(rng.uniform(0.6, 1.3) * (0.7 + thing.radii[1] / 140))))
        draw_thing(Brush(pixels, np.column_stack([linear, thing.centre - window.origin]), width), thing.kind, rng)
        alpha = cv2.min(cv2.extractChannel(pixels, 3), window.relative_to(within).of(clip))
        if not (tight := Window(*cv2.boundingRect(alpha))).empty:
            colours = apply_look(cv2.cvtColor(tight.of(pixels), cv2.COLOR_RGBA2RGB), thing.look)
            self.canvas.paint(tight.inside(window), colours, tight.of(alpha))

    def _overhang(self, overhang: Overhang) -> None:
        window = Window.around(overhang.within, self.canvas.whole)
        self._figure(overhang.figure, window, window.mask(overhang.within), overhang)

    def _hides_a_frame(self, window: Window, alpha: np.ndarray, home: Slot | None) -> bool:
        """Nobody could tell the outline of such a frame, so its label would teach a model to guess."""
        for slot in (frame.slot for frame in self.plan.frames if frame.slot is not home):
            if "inset" not in slot.tags:
                points = ring_of(shapely.Polygon(slot.outline).segmentize(12))
                points = points[((points > 0) & (points < (self.plan.width, self.plan.height))).all(1)]
                x, y = (points - window.origin).astype(int).T
                under = (x >= 0) & (y >= 0) & (x < window.width) & (y < window.height)
                if np.count_nonzero(alpha[y[under], x[under]]) > MOST_HIDDEN * len(points):
                    return True
        return False

    def _figure(self, figure: Figure, within: Window, clip: np.ndarray, overhang: Overhang | None = None) -> None:
        canvas, halo = self.canvas, overhang.halo if overhang else 0
        if within.empty or not (drawn := self.characters.draw(figure, within)):
            return
        window, pixels, face = drawn
        opacity = cv2.extractChannel(pixels, 3)
        alpha = cv2.min(opacity, window.relative_to(within).of(clip))
        if overhang and self._hides_a_frame(window, alpha, overhang.home):
            if not overhang.home:
                return
            alpha, halo = cv2.min(alpha, window.mask(overhang.home.outline)), 0
        tight = Window(*cv2.boundingRect(alpha))
        if tight.empty:
            return
        if halo:
            rim = cv2.min(
                cv2.dilate(alpha, np.ones((2 * halo + 1,) * 2, np.uint8)), window.relative_to(within).of(clip)
            )
            canvas.paint(window, wash(window.width, window.height, figure.look.light), rim)
        window = tight.inside(window)
        alpha = tight.of(alpha)
        colours = cv2.cvtColor(tight.of(pixels), cv2.COLOR_RGBA2RGB)
        if figure.look.kind != "colour" and figure.character in self.characters.builds:  # ink the silhouette
            inside = cv2.erode(solid(tight.of(opacity), 199), None)
            colours = cv2.bitwise_and(colours, cv2.cvtColor(inside, cv2.COLOR_GRAY2RGB))
        colours = apply_look(colours, figure.look)
        body = canvas.add_instance("body", window, min(0.25 * figure.face_height**2, 900), character=figure.character)
        canvas.paint(window, colours, alpha, body)
        if face is None or (face_window := Window.around(face, window, pad=0)).empty:
            # A body counts on the next number being its face's.
            canvas.add_instance("face", Window(window.x, window.y, 1, 1))
        else:
            least = 0.3 * min(abs(signed_area(face)), within.width * within.height)
            owner = canvas.add_instance("face", face_window, least, character=figure.character)
            shown = cv2.inRange(face_window.of(canvas.owners), body, body)
            canvas.claim(face_window, shown & solid(face_window.mask(face)), owner)
        if overhang:
            contours, _ = cv2.findContours(solid(alpha), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            outlines = (cv2.approxPolyDP(contour, 3, True)[:, 0] for contour in contours)
            self.crossings += [outline + window.origin for outline in outlines if len(outline) > 2]

    def _balloon(self, balloon: Balloon) -> None:
        for shape in (balloon.outline, *balloon.bubbles):
            self.canvas.flat(shape, balloon.fill)
        stroke(self.canvas.pixels, balloon.bubbles, balloon.ink, balloon.width, closed=True)
        stroke(self.canvas.pixels, balloon.strokes, balloon.ink, balloon.width)
        self.crossings.append(balloon.outline)

    def _text(self, block: Lettering) -> None:
        ink = typeset(block)
        if block.bold:
            ink = cv2.dilate(ink, np.ones((max(2, block.size // 12),) * 2, np.uint8))
        if block.zoom < 0.6:
            ink = cv2.GaussianBlur(ink, (0, 0), 0.4 / block.zoom)
        height, width = ink.shape
        placing = cv2.getRotationMatrix2D((width // 2, height // 2), block.tilt, block.zoom)
        placing[:, 2] += np.round(block.centre) - (width // 2, height // 2)
        corners = box_corners((0, 0, width, height)) @ placing[:, :2].T + placing[:, 2]
        window = Window.around(corners, self.canvas.whole, pad=0)
        if window.empty:
            return
        placing[:, 2] -= window.origin
        if block.tilt or block.zoom != 1:
            ink = cv2.warpAffine(ink, placing, (window.width, window.height))
        else:
            x, y = (-placing[:, 2]).round().astype(int)
            ink = ink[y : y + window.height, x : x + window.width]
        if block.rim:
            reach = 2 * max(1, round(0.06 * block.size * block.zoom)) + 3
            rim = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), iterations=reach // 4)
            rim = cv2.dilate(rim, np.ones((reach - reach // 4 * 2,) * 2, np.uint8))  # an octagon
            tint(window.of(self.canvas.pixels), block.rim, rim)
            self.canvas.claim(window, solid(rim), 0)
        tint(window.of(self.canvas.pixels), block.colour, ink)
        if block.labelled:
            margin = round(block.margin * min(block.size * block.zoom, LARGEST_LETTER * self.plan.width))
            outline = block.balloon.outline if block.balloon else None
            owner = self.canvas.add_instance("text", window, 0, block.text, block.speaker, margin, outline)
            self.canvas.claim(window, solid(ink, 63), owner)


def _alike(first: Colour, second: Colour) -> bool:
    return max(abs(a - b) for a, b in zip(first, second, strict=True)) < 2.5 * LEAST_CONTRAST


def _set_off(pixels: np.ndarray, ground: Colour) -> np.ndarray:
    """Darken or lighten art that has no line round it, if over half of its edge would not show against the ground."""
    edge = np.concatenate([pixels[0, ::4], pixels[-1, ::4], pixels[::4, 0], pixels[::4, -1]])
    if (np.abs(edge - np.array(ground)).max(1) < LEAST_CONTRAST).mean() < 0.5:
        return pixels
    return cv2.convertScaleAbs(pixels, alpha=0.84, beta=0 if max(ground) > 110 else 40)


def _vignette(seed: int, window: Window) -> np.ndarray:
    """A ragged patch that reaches nearly to the window's edges."""
    np_rng = np.random.default_rng(seed)
    axis = np.abs(np.linspace(-1, 1, 48))
    power = np_rng.uniform(3, 8)
    distance = (axis[:, None] ** power + axis**power) ** (1 / power)
    distance += 0.16 * cv2.resize(np_rng.random((9, 9)), (48, 48), interpolation=cv2.INTER_CUBIC)
    field = cv2.resize(((1.25 - distance) * 400).clip(0, 255).astype(np.uint8), (window.width, window.height))
    steepness = np_rng.choice([4.0, 8.0, 40.0])
    return cv2.addWeighted(field, steepness, field, 0, -80 * steepness)
