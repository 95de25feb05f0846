"""Decides what lettering each frame gets, and places sound effects and page numbers."""

from dataclasses import replace

import shapely

from comicpage.page import Bounds
from procgen.lettering.narration import NarrationPlacer
from procgen.lettering.placement import DISPLAY_SIZE
from procgen.lettering.speech import SpeechPlacer
from procgen.lettering.typesetting import measure
from procgen.plan import FramePlan
from procgen.rng import BLACK, WHITE, Colour, grey

SOUNDS = {
    False: ("BAM!", "KRAK", "WHOOSH", "THUD", "ZZZ", "POW!", "CLANG", "VROOM", "SPLASH", "?!"),
    True: ("ドン", "ゴゴゴゴ", "バッ", "ザワザワ", "ガタッ", "パチパチ", "ばっ", "ドキドキ", "しーん", "ぐっ"),
}
LARGE_FRAME = 0.2  # of a square as wide as the page


class Letterer(SpeechPlacer, NarrationPlacer):
    def letter_frame(self, frame: FramePlan, visible: shapely.Geometry, faces: list[Bounds], bare: bool) -> None:
        """`visible` is the part of the frame inside its border that no other frame covers."""
        rng = self.rng
        if visible.area < 400:
            return
        shapely.prepare(visible)
        if frame.text_only:
            self._prose(visible.bounds, *self._on_backdrop(frame))
            return
        if self.hides_gutters and rng.chance(0.5):
            self._balloon(frame, visible, faces, astride=True)
        if frame.backdrop.kind == "panel" and rng.chance(0.9 if frame.backdrop.entire else 0.7):
            return  # it has lettering of its own
        if visible.area > LARGE_FRAME * self.layout.unit**2 and rng.chance(self.style.narration):
            self._narration(visible, faces)
        if bare and self.wordy and visible.area > 0.9 * visible.envelope.area:  # speech fills the top of the frame
            x0, y0, x1, y1 = visible.bounds
            self._prose(
                (x0, y0, x1, y0 + (y1 - y0) * rng.uniform(0.25, 0.55)), *self._on_backdrop(frame), kind="speech"
            )
            return
        if visible.area < 0.035 * self.layout.unit**2 and rng.chance(0.6):  # text would fill it
            return
        if rng.chance(self.style.sound) and visible.area > 0.04 * self.layout.unit**2:
            self._sound(visible.bounds)
        for _ in range(rng.count((4, 1)) * rng.chance(self.style.caption)):
            self._caption(visible, faces)
        for _ in range(rng.count(self.style.balloons, first=0) + (frame.slot.kind == "open")):
            if rng.chance(0.7 if bare else 0.08):
                colour = self._on_backdrop(frame)[0] if frame.backdrop.kind == "paper" else None
                self._loose(visible, faces, colour, speakers=frame if bare else None)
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

    def letter_foot(self, foot: Bounds) -> None:
        x0, y0, x1, y1 = foot
        if y1 - y0 > 1.4 * self.size and self.rng.chance(0.5):
            number = str(self.rng.randint(1, 240))
            centre = (self.rng.choice((x0 + 10, (x0 + x1) / 2, x1 - 10)), (y0 + y1) / 2)
            if self._free((centre[0] - self.size, y0, centre[0] + self.size, y1), self.taken):
                block = self._block(number, [number], self.size, vertical=False)
                self.placed.append(replace(block, centre=centre, colour=self.on_paper, labelled=False))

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
