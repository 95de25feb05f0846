"""Places balloons, and text that has none."""

from dataclasses import replace

import numpy as np
import shapely

from comicpage.geometry import ring_of
from comicpage.page import Bounds
from procgen.lettering.balloons import SHAPES, balloon_shape, flash_strokes, thought_trail, with_tail
from procgen.lettering.placement import ATTEMPTS, Placer
from procgen.lettering.speakers import choose_speaker
from procgen.plan import Balloon, FramePlan, Lettering
from procgen.rng import BLACK, WHITE, Colour, grey

LARGEST_BALLOON = 0.45  # the room for its text, as a share of its frame

Lobe = tuple[Lettering, np.ndarray, np.ndarray]  # a text, its centre, and half the size of the room that it needs


class SpeechPlacer(Placer):
    def _on_gutter(self, room: Bounds) -> np.ndarray:
        """Near the middle of one of a frame's shorter sides, that which faces the middle of the page."""
        low, high = np.reshape(room, (2, 2))
        across, middle = int((high - low).argmax()), (low + high) / 2
        centre = middle + (high - low) * self.rng.uniform(-0.2, 0.2)
        centre[across] = (high if middle[across] < (self.layout.width, self.layout.height)[across] / 2 else low)[across]
        return centre + self.rng.spread(self.size, 2)

    def _balloon(
        self, frame: FramePlan | None, visible: shapely.Geometry, faces: list[Bounds], astride: bool = False
    ) -> None:
        """One that lies `astride` a gutter hides much of it."""
        rng = self.rng
        spills = astride or frame is None or frame.slot.kind == "open" or rng.chance(self.spill)
        flush = self.flush and not astride and frame is not None and frame.slot.kind != "open" and rng.chance(0.8)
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
            centre = self._on_gutter(bounds) if astride else centre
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
        tailed = kind == "cloud" or (kind not in ("burst", "flash") and rng.chance(self.tails))
        speaker, mouth = choose_speaker(rng, frame, visible, lobes[0][1], tailed)
        bubbles = thought_trail(shape, mouth, size) if kind == "cloud" else []
        if tailed and kind != "cloud":
            shape = with_tail(rng, shape, mouth, size, self.tail_length * rng.uniform(0.7, 1.4))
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
            self._put(replace(block, colour=colour, balloon=balloon, speaker=speaker), centre, half)

    def _loose(
        self,
        area: shapely.Geometry,
        faces: list[Bounds],
        colour: Colour | None,
        scale: float = 1,
        speakers: FramePlan | None = None,
    ) -> None:
        """Text with no balloon: narration, unless it is spoken in the frame `speakers`."""
        for attempt in range(ATTEMPTS):
            block, half = self._speech(area.bounds, attempt, scale, aspect=1.5)
            half = half + 0.3 * block.size
            centre = self._spot(area.bounds, half + 2)
            if self._fits(centre, half, area, faces):
                ink, rim = (
                    (colour, None) if colour else self.rng.choice(((BLACK, WHITE), (BLACK, WHITE), (WHITE, BLACK)))
                )
                speaker = choose_speaker(self.rng, speakers, area, centre, tailed=False)[0]
                kind = "speech" if speakers else "caption"
                self._put(replace(block, colour=ink, rim=rim, speaker=speaker, kind=kind), centre, half)
                return
