"""Places captions, prose and titles."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from comicpage.geometry import bounds_of, ring_of
from comicpage.page import Bounds
from procgen.lettering.placement import ATTEMPTS, DISPLAY_SIZE, Placer
from procgen.lettering.typesetting import is_japanese, measure, wrap
from procgen.plan import Balloon, Slot
from procgen.rng import BLACK, WHITE, Colour, grey

LONGEST_PARAGRAPH = 260  # letters


class NarrationPlacer(Placer):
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
            self.placed.append(replace(block, centre=centre, zoom=zoom, tilt=90, colour=self.on_paper, kind="other"))
        else:
            for top, bottom in pairwise(np.linspace(y0, y1, self.rng.randint(2, 3 if self.japanese else 5))):
                self._prose((x0, top, x1, bottom), self.on_paper, None)
        self.taken.append(band)

    def letter_band(self, slot: Slot) -> None:
        """Narration in the part of a frame that its stage leaves."""
        outer = shapely.Polygon(slot.outline)
        band = outer.difference(shapely.Polygon(slot.stage))
        picture, count, pen = shapely.Polygon(slot.stage), len(self.placed), max(1, round(self.layout.border))
        boxed = slot.caption != "open"
        self._prose(band.buffer(-pen).bounds, BLACK if boxed else self.on_paper, None, least=0.45)
        if len(self.placed) == count:
            return
        edge = shapely.get_coordinates(shapely.box(*picture.bounds).buffer(-pen / 2, join_style="mitre").boundary)
        if boxed:
            hairline = self.rng.uniform(1.5, 3.5) * (slot.caption == "hairline")
            own = band.difference(picture.buffer(hairline, join_style="mitre")).buffer(-pen / 2, join_style="mitre")
            box = replace(self._box(own.bounds, self.caption_fill, BLACK), width=pen)
            self.placed[-1] = replace(self.placed[-1], balloon=box)
        if slot.caption != "line":  # paper takes the band's place, and the picture gets a fourth side
            cover = ring_of(band.buffer(1.5, join_style="mitre").difference(picture))
            self.covers.append(Balloon(cover, self.paper, [edge], BLACK, pen))
        self.taken.append(band.bounds)

    def letter_logo(self, room: Bounds) -> None:
        """A story's title, across the top of its first frame."""
        rng, (x0, y0, x1, y1) = self.rng, room
        colour = rng.choice((BLACK, WHITE)) if self.monochrome else rng.colour((0.7, 1), (0.7, 1))
        depth = min(0.35 * (y1 - y0), rng.uniform(0.12, 0.25) * self.layout.unit)
        self.letter_title((x0, y0, x1, y0 + depth), colour, WHITE if colour == BLACK else BLACK)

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
        block = replace(block, rim=rim, bold=rim is not None or rng.chance(0.3), kind="other")
        self.placed.append(replace(block, centre=(x, (y0 + y1) / 2), zoom=zoom, colour=colour or self.on_paper))
        self.taken.append(band)

    def _prose(
        self, room: Bounds, colour: Colour, rim: Colour | None, least: float = 0.08, kind: str = "caption"
    ) -> None:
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
                replace(block, colour=colour, rim=rim, zoom=zoom, kind=kind),
                low + size / 2,
                zoom * np.array(measure(block)) / 2,
            )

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
                self._put(replace(block, balloon=box, kind="caption"), centre, half)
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
