"""Places balloons, captions, loose text, sound effects, titles and page numbers."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from comicpage.geometry import bounds_of, box_corners, ring_of
from comicpage.page import Bounds
from procgen.layout.sheets import Layout
from procgen.lettering.balloons import SHAPES, balloon_shape, flash_strokes, thought_trail, with_tail
from procgen.lettering.typesetting import TextSource, is_japanese, measure, type_size, wrap
from procgen.plan import Balloon, FramePlan, Lettering
from procgen.rng import BLACK, WHITE, Colour, Rng, grey
from procgen.style import Style

SOUNDS = {
    False: ("BAM!", "KRAK", "WHOOSH", "THUD", "ZZZ", "POW!", "CLANG", "VROOM", "SPLASH", "?!"),
    True: ("ドン", "ゴゴゴゴ", "バッ", "ザワザワ", "ガタッ", "パチパチ", "ばっ", "ドキドキ", "しーん", "ぐっ"),
}
DISPLAY_SIZE = 48  # large lettering is set at this size, then zoomed
ATTEMPTS = 5
LARGEST_BALLOON = 0.45  # the room for its text, as a share of its frame
LARGE_FRAME = 0.2  # of a square as wide as the page
LONGEST_PARAGRAPH = 260  # letters

Lobe = tuple[Lettering, np.ndarray, np.ndarray]  # a text, its centre, and half the size of the room that it needs


@dataclass
class Letterer:
    rng: Rng
    style: Style
    layout: Layout
    text_source: TextSource
    paper: Colour
    monochrome: bool

    def __post_init__(self) -> None:
        rng = self.rng
        self.japanese = rng.chance(self.style.japanese)
        self.size = type_size(max(8, rng.within(self.style.text_size) * self.layout.unit))
        self.capitals, self.font_choice = rng.chance(0.7), rng.random()
        self.leading = rng.uniform(1.15, 1.8) if self.japanese else rng.uniform(0.95, 1.4)
        self.shape = rng.pick(SHAPES | {"cloud": 0, "burst": 0, "flash": 0})
        self.pen = rng.choice((1, 1, 2)) if self.layout.unit < 1300 else 3
        self.white = self.paper if min(self.paper) > 190 else WHITE
        self.on_paper = BLACK if sum(self.paper) > 330 else WHITE
        self.caption_fill = (
            self.white
            if self.monochrome or rng.chance(0.3)
            else rng.colour((0.15, 0.8), (0.72, 1), rng.gauss(0.13, 0.15))
        )
        self.spill = rng.choice((0.3, 1, 1, 3)) * self.style.overhang * 1.2
        self.opens_border = rng.chance(0.2) and self.white == self.paper
        self.unlined = rng.chance(0.5)  # balloons on painted frames have no outline
        self.flush = rng.chance(self.style.flush_balloons)
        self.opens_border &= not self.flush or rng.chance(0.6)
        self.bold = rng.choice((0.03, 0.03, 0.15, 0.9)) * (self.size > 13)  # the chance for each speech
        self.wordy = not self.japanese and rng.chance(
            0.6 if self.flush else 0.2
        )  # long speeches, as in old comic books
        self.placed: list[Lettering] = []
        self.rules: list[Balloon] = []
        self.taken: list[Bounds] = []

    def letter_frame(self, frame: FramePlan, visible: shapely.Geometry, faces: list[Bounds], bare: bool) -> None:
        """`visible` is the part of the frame inside its border that no other frame covers."""
        rng = self.rng
        if visible.area < 400:
            return
        shapely.prepare(visible)
        if frame.text_only:
            self._prose(visible.bounds, *self._on_backdrop(frame))
            return
        if visible.area > LARGE_FRAME * self.layout.unit**2 and rng.chance(self.style.narration):
            self._narration(visible, faces)
        if frame.backdrop.kind == "panel" and rng.chance(0.6):  # it has lettering of its own
            return
        if bare and self.wordy and visible.area > 0.9 * visible.envelope.area:  # speech fills the top of the frame
            x0, y0, x1, y1 = visible.bounds
            self._prose((x0, y0, x1, y0 + (y1 - y0) * rng.uniform(0.25, 0.55)), *self._on_backdrop(frame))
            return
        if visible.area < 0.035 * self.layout.unit**2 and rng.chance(0.6):  # text would fill it
            return
        if rng.chance(self.style.sound) and visible.area > 0.04 * self.layout.unit**2:
            self._sound(visible.bounds)
        for _ in range(rng.count((4, 1)) * rng.chance(self.style.caption)):
            self._caption(visible, faces)
        for _ in range(rng.count(self.style.balloons, first=0) + (frame.slot.kind == "open")):
            if rng.chance(0.7 if bare else 0.08):
                self._loose(visible, faces, self._on_backdrop(frame)[0] if frame.backdrop.kind == "paper" else None)
            else:
                self._balloon(frame, visible, faces)

    def _on_backdrop(self, frame: FramePlan) -> tuple[Colour, Colour | None]:
        """The colour and the rim of lettering that has no balloon."""
        if frame.backdrop.kind != "paper":
            return BLACK, WHITE
        return BLACK if frame.slot.kind == "inked" else self.on_paper, None

    def letter_blank(self, area: shapely.Geometry) -> None:
        """Paper with no frame: loose text, a lone balloon, or the thin empty strips that mark passing time."""
        rng = self.rng
        if area.area < 400:
            return
        x0, y0, x1, y1 = area.bounds
        if y1 - y0 < 0.2 * self.layout.unit and rng.chance(0.5):
            count, fill = rng.randint(1, 3), rng.choice((self.paper, self.paper, self.on_paper, grey(110)))
            half, taper = min(rng.uniform(0.004, 0.014) * self.layout.unit, (y1 - y0) / 3 / count), rng.choice((0, 0.1))
            for step in range(count):
                middle, side = y0 + (y1 - y0) * (step + 0.5) / count, (x1 - x0) * taper * step
                self.rules.append(self._box((x0 + side, middle - half, x1 - side, middle + half), fill, self.on_paper))
            return
        for _ in range(rng.randint(0, 2 + int(6 * area.area / self.layout.unit**2))):
            if rng.chance(0.25):
                self._balloon(None, area, [])
            else:
                self._loose(area, [], self.on_paper, rng.uniform(1, 2))

    def letter_banner(self, band: Bounds) -> None:
        rng = self.rng
        fill = rng.choice((BLACK, WHITE, grey(rng.uniform(60, 230)) if self.monochrome else rng.colour((0.5, 1))))
        self.rules.append(self._box(band, fill, rng.choice((fill, self.on_paper))))
        self.letter_title(band, BLACK if sum(fill) > 330 else WHITE)

    def letter_column(self, band: Bounds) -> None:
        """Prose beside the frames: paragraphs down a wide band, or one long line down a narrow one."""
        x0, y0, x1, y1 = band
        if not self.japanese and x1 - x0 < 7 * self.size:
            text = self._line()
            block = self._block(text, [text], DISPLAY_SIZE, vertical=False)
            zoom = 0.8 * min(np.divide((y1 - y0, x1 - x0), measure(block)))
            centre = ((x0 + x1) / 2, (y0 + y1) / 2)
            self.placed.append(replace(block, centre=centre, zoom=zoom, tilt=90, colour=self.on_paper))
        else:
            for top, bottom in pairwise(np.linspace(y0, y1, self.rng.randint(2, 3 if self.japanese else 5))):
                self._prose((x0, top, x1, bottom), self.on_paper, None)
        self.taken.append(band)

    def letter_legend(self, band: Bounds) -> None:
        if not self.japanese:
            self._prose(band, self.on_paper, None)
        self.taken.append(band)

    def letter_logo(self, room: Bounds) -> None:
        """A story's title, across the top of its first frame."""
        rng, (x0, y0, x1, y1) = self.rng, room
        colour = rng.choice((BLACK, WHITE)) if self.monochrome else rng.colour((0.7, 1), (0.7, 1))
        depth = min(0.35 * (y1 - y0), rng.uniform(0.12, 0.25) * self.layout.unit)
        self.letter_title((x0, y0, x1, y0 + depth), colour, WHITE if colour == BLACK else BLACK)

    def _prose(self, room: Bounds, colour: Colour, rim: Colour | None, least: float = 0.08) -> None:
        """A paragraph that fills much of a space: at `least` that share, before it is zoomed to fit."""
        rng = self.rng
        low, size = np.array(room[:2]), np.subtract(room[2:], room[:2])
        letters = min(LONGEST_PARAGRAPH, size.prod() / self.size**2 * rng.uniform(least, 0.6))
        text = self._line()
        vertical = is_japanese(text)
        while len(text) < letters:
            text += " " * (not vertical) + self.text_source.line_like(rng, text)
        aspect = size[1] / size[0] if vertical else size[0] / size[1]
        block = self._block(text, wrap(rng, text, aspect), self.size, vertical)
        zoom = min(0.88 * min(size / measure(block)), rng.uniform(1, 2))
        if zoom * self.size >= 7:
            self._put(
                replace(block, colour=colour, rim=rim, zoom=zoom), low + size / 2, zoom * np.array(measure(block)) / 2
            )

    def letter_title(self, band: Bounds, colour: Colour | None = None, rim: Colour | None = None) -> None:
        rng = self.rng
        x0, y0, x1, y1 = band
        text = min((self._line() for _ in range(3)), key=len)
        block = self._block(text, [text], DISPLAY_SIZE, vertical=False)
        width, height = measure(block)
        zoom = min((x1 - x0) / width, (y1 - y0) / height) * rng.uniform(0.6, 0.9)
        if zoom * DISPLAY_SIZE < 8:
            return
        if not colour and y1 - y0 < 0.075 * self.layout.unit and rng.chance(0.25):  # reversed out of a bar
            self.rules.append(self._box(band, self.on_paper, self.on_paper))
            colour = self.paper
        x = (x0 + x1) / 2 + rng.choice((-1, 0, 0)) * (x1 - x0 - zoom * width) * 0.47
        block = replace(block, rim=rim, bold=rim is not None or rng.chance(0.3))
        self.placed.append(replace(block, centre=(x, (y0 + y1) / 2), zoom=zoom, colour=colour or self.on_paper))
        self.taken.append(band)

    def letter_foot(self, foot: Bounds) -> None:
        x0, y0, x1, y1 = foot
        if y1 - y0 > 1.4 * self.size and self.rng.chance(0.5):
            number = str(self.rng.randint(1, 240))
            centre = (self.rng.choice((x0 + 10, (x0 + x1) / 2, x1 - 10)), (y0 + y1) / 2)
            if self._free((centre[0] - self.size, y0, centre[0] + self.size, y1), self.taken):
                block = self._block(number, [number], self.size, vertical=False)
                self.placed.append(replace(block, centre=centre, colour=self.on_paper, labelled=False))

    def _line(self) -> str:
        return self.text_source.line(self.rng, self.japanese)

    def _block(self, text: str, lines: list[str], size: int, vertical: bool) -> Lettering:
        if self.capitals and not is_japanese(text) and self.text_source.fonts_for(text.upper()):
            text, lines = text.upper(), [line.upper() for line in lines]
        fonts = self.text_source.fonts_for(text)
        font = fonts[int(self.font_choice * len(fonts))]
        return Lettering(text, lines, font, size, vertical, (0, 0), BLACK, None, self.leading, self.style.text_margin)

    def _speech(self, room: Bounds, attempt: int, scale: float = 1, aspect: float = 1) -> tuple[Lettering, np.ndarray]:
        """A block of dialogue, and half its size. Later attempts take shorter lines."""
        rng = self.rng
        text = min((self._line() for _ in range(1 + attempt // 2)), key=len)
        vertical = is_japanese(text)
        if attempt <= self.wordy and not vertical and rng.chance(0.9 if self.wordy else 0.25):
            text = " ".join([text, *(self.text_source.line_like(rng, text) for _ in range(1 + self.wordy - attempt))])
        shape = min(max((room[2] - room[0]) / (room[3] - room[1]), 0.6), 1.5) ** (-0.5 if vertical else 0.5)
        size = type_size(self.size * scale * rng.choice((1, 1, 1, 1, 1, rng.uniform(0.8, 1.7))))
        block = self._block(text, wrap(rng, text, rng.uniform(1.4, 2.8) * shape * aspect), size, vertical)
        block.bold = rng.chance(self.bold)
        return block, np.array(measure(block)) / 2

    def _spot(self, room: Bounds, half: np.ndarray, reach: float = 0, pressed: bool = False) -> np.ndarray:
        """Balloons gather along the top and the sides. One that is `pressed` touches the top."""
        low, high = np.array(room[:2]) + half - reach, np.array(room[2:]) - half + reach
        if pressed:
            return low + (high - low) * (self.rng.choice((0, 1, self.rng.random())), 0)
        return low + (high - low) * (self.rng.betavariate(0.45, 0.45), self.rng.betavariate(0.5, 1.2))

    @staticmethod
    def _free(bounds: Bounds, obstacles: list[Bounds]) -> bool:
        x0, y0, x1, y1 = bounds
        return not any(x0 < right and left < x1 and y0 < bottom and top < y1 for left, top, right, bottom in obstacles)

    def _fits(self, centre: np.ndarray, half: np.ndarray, area: shapely.Geometry | None, faces: list[Bounds]) -> bool:
        (x, y), (across, down) = centre.tolist(), half.tolist()
        bounds = (x - across, y - down, x + across, y + down)
        on_page = min(bounds) > 2 and bounds[2] < self.layout.width - 2 and bounds[3] < self.layout.height - 2
        return on_page and self._free(bounds, self.taken + faces) and (not area or area.contains(shapely.box(*bounds)))

    def _box(self, bounds: Bounds, fill: Colour, ink: Colour) -> Balloon:
        corners = box_corners(bounds)
        return Balloon(corners, fill, [corners[[0, 1, 2, 3, 0]]], ink, self.pen)

    def _put(self, block: Lettering, centre: np.ndarray, half: np.ndarray) -> None:
        self.placed.append(replace(block, centre=(centre[0], centre[1])))
        self.taken.append((*(centre - half).tolist(), *(centre + half).tolist()))

    def _balloon(self, frame: FramePlan | None, visible: shapely.Geometry, faces: list[Bounds]) -> None:
        rng = self.rng
        spills = frame is None or frame.slot.kind == "open" or rng.chance(self.spill)
        flush = self.flush and frame is not None and frame.slot.kind != "open" and rng.chance(0.8)
        bounds = visible.bounds
        room = np.subtract(bounds[2:], bounds[:2])
        for attempt in range(ATTEMPTS):
            block, half = self._speech(bounds, attempt)
            padded = half + block.size * rng.uniform(0.35, 1.4 if self.japanese else 0.8)
            if block.vertical and rng.chance(0.3):
                padded[1] += block.size * rng.uniform(0.5, 2)
            out = frame is not None and spills and frame.slot.kind != "open"
            centre = self._spot(bounds, padded, rng.uniform(0, 1.1) * padded.min() * out)
            if flush:
                spills, centre = False, self._spot(bounds, half + 0.4 * block.size, pressed=True)
            across, down = (padded / room).tolist()
            if max(across, down) > (0.55 if spills else 0.7) or 4 * across * down > LARGEST_BALLOON:
                continue
            held = self._fits(centre, half if flush else padded, None, faces)
            if not held or not (spills or self._fits(centre, half, visible, [])):
                continue
            lobes = [(block, centre, padded)]
            if rng.chance(self.style.joined_balloons):
                lobes += self._second_lobe(visible, faces, centre, padded)
            self._enclose(lobes, frame, visible, spills, flush)
            return

    def _second_lobe(
        self, area: shapely.Geometry, faces: list[Bounds], centre: np.ndarray, half: np.ndarray
    ) -> list[Lobe]:
        """The rest of a speech, diagonally below its start, if there is room."""
        rng = self.rng
        block, own = self._speech(area.bounds, ATTEMPTS)
        padded = own + block.size * rng.uniform(0.4, 0.9)
        step = np.array([-1, rng.uniform(0.2, 0.7)] if block.vertical else [rng.uniform(-0.6, 0.6), 1])
        place = centre + step * (half + padded)
        return [(block, place, padded)] if self._fits(place, own, area, faces) else []

    def _enclose(
        self, lobes: list[Lobe], frame: FramePlan | None, visible: shapely.Geometry, spills: bool, flush: bool
    ) -> None:
        """Draw one balloon around the lobes, with a tail or a trail towards its speaker."""
        rng, size = self.rng, lobes[0][0].size
        kind = self.shape if rng.chance(0.75) else rng.pick(SHAPES)
        shapes = [balloon_shape(rng, kind, centre, half) for _, centre, half in lobes]
        if flush:  # it widens towards the borders beside it
            _, centre, half = lobes[0]
            side = np.sign(centre[0] - visible.centroid.x) * (lobes[0][0].vertical or rng.chance(0.5))
            shapes.append(balloon_shape(rng, kind, centre + half * (0.5 * side, -0.7), half))
        if len(lobes) > 1:  # a neck, in case they do not touch
            shapes.append(shapely.LineString([centre for _, centre, _ in lobes]).buffer(size / 2, quad_segs=1))
        shape = shapely.Polygon(ring_of(shapely.union_all(shapes))) if len(shapes) > 1 else shapes[0]
        speaker = rng.choice(frame.figures) if frame and frame.figures else None
        mouth = np.array(speaker.face if speaker else visible.centroid.coords[0])
        bubbles = thought_trail(shape, mouth, size) if kind == "cloud" else []
        if kind not in ("burst", "cloud", "flash") and rng.chance(0.55 if self.japanese else 0.9):
            shape = with_tail(rng, shape, mouth, size)
        edge = shapely.MultiLineString(flash_strokes(rng, shape)) if kind == "flash" else shape.boundary
        if frame is not None and (not spills or self.opens_border) and not visible.contains(shape):
            edge = edge.intersection(visible)
            # A flush one may take the border with it, and run into the gutter.
            reach = (
                visible.buffer(self.layout.border + 1, join_style="mitre") if flush and self.opens_border else visible
            )
            shape = shape if spills else shape.intersection(reach)
        strokes = [shapely.get_coordinates(part) for part in getattr(edge, "geoms", [edge]) if not part.is_empty]
        if frame and frame.slot.kind == "painted" and self.unlined:
            strokes = []
        fill, colour = (grey(10), WHITE) if rng.chance(0.025) else (self.white, BLACK)
        balloon = Balloon(ring_of(shape), fill, strokes, BLACK, 1 if kind == "flash" else self.pen, bubbles)
        for block, centre, half in lobes:
            name = speaker.character if speaker else None
            self._put(replace(block, colour=colour, balloon=balloon, speaker=name), centre, half)

    def _caption(self, visible: shapely.Geometry, faces: list[Bounds]) -> None:
        rng = self.rng
        x0, y0, x1, y1 = visible.bounds
        for attempt in range(ATTEMPTS):
            block, half = self._speech(visible.bounds, attempt, aspect=1 if self.japanese else rng.scale(1.5, 12))
            half = half + block.size * rng.uniform(0.25, 1.2)
            inset = rng.choice((0, 0, 0.6 * block.size, block.size, -block.size))
            if inset == 0 and not block.vertical and half[0] > 0.25 * (x1 - x0) and rng.chance(0.6):
                half[0] = max(half[0], (x1 - x0) / 2)  # a band right across the frame
            centre = np.array([
                x0 + inset + half[0] + rng.choice((0, 0, 1, rng.random())) * (x1 - x0 - 2 * inset - 2 * half[0]),
                y0 + inset + half[1] + rng.choice((0, 0, 0, 1, rng.random())) * (y1 - y0 - 2 * inset - 2 * half[1]),
            ])  # fmt: skip
            if (
                2 * half[0] <= x1 - x0
                and half[1] < (0.45 if block.vertical else 0.3) * (y1 - y0)
                and self._fits(centre, half, None, faces)
            ):
                box = self._box((*(centre - half), *(centre + half)), self.caption_fill, BLACK)
                self._put(replace(block, balloon=box), centre, half)
                return

    def _narration(self, visible: shapely.Geometry, faces: list[Bounds]) -> None:
        rng, count = self.rng, len(self.placed)
        low, room = np.array(visible.bounds[:2]), np.subtract(visible.bounds[2:], visible.bounds[:2])
        for _ in range(ATTEMPTS):
            size = np.minimum(self.layout.unit * np.array([rng.uniform(0.17, 0.45), rng.uniform(0.12, 0.36)]), room / 2)
            gap = rng.choice((0, 0, self.size, 2 * self.size))
            place = np.array([rng.choice((0, 1, rng.random())) for _ in "xy"])
            centre = low + gap + size / 2 + (room - size - 2 * gap) * place
            if self._fits(centre, size / 2, None, faces) and visible.contains(shapely.Point(centre)):
                self._prose((*(centre - 0.47 * size), *(centre + 0.47 * size)), BLACK, None, least=0.4)
                break
        if len(self.placed) > count:
            colour = self.caption_fill if self.monochrome or rng.chance(0.6) else rng.colour((0.3, 0.9), (0.75, 1))
            box = self._box((*(centre - size / 2), *(centre + size / 2)), colour, BLACK)
            if rng.chance(0.3):  # a second line
                box.strokes.append(centre + (box.strokes[0] - centre) * (1 - 10 / size))
            self.placed[-1] = replace(self.placed[-1], balloon=replace(box, width=self.pen + rng.choice((0, 0, 1, 2))))
            self.taken.append(bounds_of(box.outline))

    def _loose(self, area: shapely.Geometry, faces: list[Bounds], colour: Colour | None, scale: float = 1) -> None:
        for attempt in range(ATTEMPTS):
            block, half = self._speech(area.bounds, attempt, scale, aspect=1.5)
            half = half + 0.3 * block.size
            centre = self._spot(area.bounds, half + 2)
            if self._fits(centre, half, area, faces):
                ink, rim = (
                    (colour, None) if colour else self.rng.choice(((BLACK, WHITE), (BLACK, WHITE), (WHITE, BLACK)))
                )
                self._put(replace(block, colour=ink, rim=rim), centre, half)
                return

    def _sound(self, room: Bounds) -> None:
        rng = self.rng
        text = rng.choice(SOUNDS[self.japanese])
        block = self._block(text, [text], DISPLAY_SIZE, self.japanese and rng.chance(0.6))
        length = rng.uniform(0.35, 1) * min(room[2] - room[0], room[3] - room[1], 0.45 * self.layout.unit)
        zoom = length / max(measure(block))
        colour = rng.choice((BLACK, WHITE)) if self.monochrome else rng.colour((0.7, 1), (0.7, 1))
        x, y = (low + (high - low) * rng.uniform(0.15, 0.85) for low, high in (room[::2], room[1::2]))
        block.bold = rng.chance(0.5)
        sound = replace(block, centre=(x, y), colour=colour, rim=WHITE if colour == BLACK else BLACK, labelled=False)
        self.placed.insert(0, replace(sound, zoom=zoom, tilt=rng.uniform(-25, 25)))  # below all that is read
