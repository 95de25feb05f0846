"""Paints a plan."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely

from comicpage.geometry import bounds_of, box_corners, ring_of, signed_area
from comicpage.page import Box
from procgen.art import Crop, crop_panel, crop_scene, load_scene
from procgen.art_labels import ArtLabels, Part, parts_within
from procgen.figures.brush import Brush
from procgen.figures.characters import CharacterPool
from procgen.figures.things import REACH, draw_thing
from procgen.lettering.typesetting import typeset
from procgen.panels import PanelPool
from procgen.plan import Backdrop, Balloon, Figure, FramePlan, Lettering, Overhang, PagePlan, Slot, Thing
from procgen.render.backdrops import add_props, draw_effect, draw_place, draw_plain
from procgen.render.borders import Border
from procgen.render.canvas import UNPLACED, Canvas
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
    folders: dict[str, Path]  # by the first part of a source
    characters: CharacterPool
    panels: PanelPool
    labels: ArtLabels

    def paint(self) -> Canvas:
        plan = self.plan
        self.canvas = Canvas(wash(plan.width, plan.height, plan.paper, plan.paper_foot))
        self.crossings: list[np.ndarray] = []  # the outlines of what was drawn over the borders
        if plan.reprint:
            self._art(plan.reprint, self.canvas.whole, np.full((plan.height, plan.width), 255, np.uint8))
            return self.canvas
        if plan.backing is not None:
            self.canvas.flat(plan.backing, BLACK)
        for rule in plan.rules:
            self._balloon(rule)
        stacked = sorted(plan.frames, key=lambda frame: (frame.slot.layer, frame.slot.kind == "inked"))
        for frame in (frame for frame in stacked if "inset" not in frame.slot.tags):
            self._frame(frame)
        for cover in plan.covers:
            self._balloon(cover)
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
        if backdrop.entire:
            inside = slot.outline
        else:
            if slot.kind == "inked":
                self._border(border)
            inside = border.at(border.width * (2 + 1 / pen.width if border.own and pen.ornament == "double" else 1))
        if len(inside) < 3 or (window := Window.around(inside, canvas.whole, pad=not backdrop.entire)).empty:
            return
        mask = window.mask(inside)
        if backdrop.kind != "paper" or slot.kind == "inked":
            alpha = cv2.min(mask, _vignette(backdrop.seed, window)) if backdrop.vignette else mask
            ground = self._ground(slot)
            unlined = slot.kind == "painted" or (slot.kind == "inked" and _alike(pen.ink, ground))
            self._art(backdrop, window, alpha, ground if unlined and not backdrop.entire else None)
        for thing in (thing for thing in frame.things if not thing.in_front):
            self._thing(thing, window, mask)
        for figure in frame.figures:
            self._figure(figure, window, mask)
        for thing in (thing for thing in frame.things if thing.in_front):
            self._thing(thing, window, mask)

    def _art(self, backdrop: Backdrop, window: Window, alpha: np.ndarray, ground: Colour | None = None) -> None:
        """Paint a backdrop, set off against `ground` if that is given, and record what it holds."""
        canvas, (pixels, parts) = self.canvas, self._backdrop(backdrop, window)
        labelled = self.labels[backdrop.source].labelled if backdrop.source in self.labels else ()
        if backdrop.posters or (backdrop.peopled and "face" not in labelled):
            canvas.unboxed_people.append(window)
        if backdrop.source and "text" not in labelled:
            canvas.unboxed_text.append(window)
        art = canvas.add_instance(None, window) if parts else 0
        for part in parts:
            if not (own := Window.around(np.reshape(part.box.bounds, (2, 2)) + window.origin, window, pad=0)).empty:
                canvas.add_part(part.box, own, art, part.least_area)
        canvas.paint(window, _set_off(pixels, ground) if ground else pixels, alpha, art)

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

    def _image(self, source: str, colourless: bool) -> np.ndarray | None:
        option, _, name = source.partition("/")
        return self.panels.pixels(source) if option == "real" else load_scene(self.folders[option] / name, colourless)

    def _backdrop(self, backdrop: Backdrop, window: Window) -> tuple[np.ndarray, list[Part]]:
        """Its pixels, and what is boxed in them."""
        rng, size = Rng(backdrop.seed), (window.width, window.height)
        monochrome = backdrop.look.kind in MONOCHROME
        colourless = backdrop.look.kind not in COLOURED
        parts = []
        if backdrop.source and (image := self._image(backdrop.source, colourless)) is not None:
            crop = _crop_for(backdrop, (image.shape[1], image.shape[0]), size, rng)
            pixels = crop.of(image)
            parts = parts_within(self.labels[backdrop.source], crop) if backdrop.source in self.labels else []
        elif backdrop.kind == "paper":
            pixels = wash(*size, (255, 255, 255))
        elif backdrop.kind in ("plain", "effect"):
            pixels = (draw_plain if backdrop.kind == "plain" else draw_effect)(rng, *size, monochrome)
        else:
            pixels = draw_place(rng, *size)
        if pixels.ndim == 2 and (backdrop.props or backdrop.posters or not colourless):
            pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        bare = pixels.copy() if parts and (backdrop.props or backdrop.posters) else None
        if backdrop.props:
            add_props(pixels, rng, backdrop.ruled)
        if backdrop.posters:
            add_posters(pixels, rng)
        if bare is not None:
            parts = [part.under(bare, pixels) for part in parts]
        return apply_look(pixels, backdrop.look), parts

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
        body_box, face_box = (Box(category, UNPLACED, character=figure.character) for category in ("body", "face"))
        body = canvas.add_instance(body_box, window, min(0.25 * figure.face_height**2, 900))
        canvas.paint(window, colours, alpha, body)
        if face is None or (face_window := Window.around(face, window, pad=0)).empty:
            # A body counts on the next number being its face's.
            canvas.add_instance(None, Window(window.x, window.y, 1, 1))
        else:
            least = 0.3 * min(abs(signed_area(face)), within.width * within.height)
            owner = canvas.add_instance(face_box, face_window, least)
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
            box = Box("text", UNPLACED, text=block.text, character=block.speaker, balloon=outline, kind=block.kind)
            self.canvas.claim(window, solid(ink, 63), self.canvas.add_instance(box, window, margin=margin))


def _crop_for(backdrop: Backdrop, whole: tuple[int, int], size: tuple[int, int], rng: Rng) -> Crop:
    if not (panel := backdrop.panel):
        return crop_scene(whole, rng, *size, backdrop.vignette)
    bounds = bounds_of(panel.outline) if backdrop.entire and panel.outline is not None else panel.inside
    low, high = ends = (np.reshape(bounds, (2, 2)) * whole / panel.whole).round().astype(int)
    return Crop(whole, (*low, *(high - low)), size, False) if backdrop.entire else crop_panel(whole, ends, rng, *size)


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
