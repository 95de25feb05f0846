"""The shots: how large figures and things are in a frame, and where. A frame is given by its corner and its size."""

from dataclasses import dataclass, replace

import numpy as np

from procgen.figures.characters import CharacterPool
from procgen.figures.things import pick_thing
from procgen.plan import Figure, Look, Thing
from procgen.render.looks import MONOCHROME
from procgen.rng import BLACK, WHITE, Rng, mix
from procgen.style import Style

MOST_ENLARGED = 4.0
FROM_BEHIND = 0.16  # of the puppets


@dataclass
class Camera:
    rng: Rng
    style: Style
    characters: CharacterPool
    look: Look
    stick: bool

    def __post_init__(self) -> None:
        self.pen = self.rng.choice((1, 2, 3.5) if self.stick else (1, 1, 1, 1, 2))

    def figure(
        self, character: str, low: np.ndarray, size: np.ndarray, across: float, count: int, fills: bool
    ) -> Figure:
        """One of `count`, at a share of the way across. If it `fills`, it shows how far a borderless frame reaches."""
        rng, build = self.rng, self.characters.build(character)
        _, top, _, bottom = build.extent
        room = min(size[1], 1.5 * size[0] / count)
        x = low[0] + size[0] * (across + rng.uniform(-1, 1) * (0.08 if fills else 0.3) / count)
        tilt = rng.gauss(0, rng.choice((7, 7, 22)) if build.full_length else 5)
        if self.stick or (build.full_length and size[1] > 130 and rng.chance(0.33)):
            tall = rng.uniform(0.4, 0.8) if self.stick else rng.uniform(0.75 if fills else 0.3, 1.1)
            face_height = tall * size[1] / (bottom - top)
            y = low[1] + size[1] * rng.uniform(0.9 if fills or self.stick else 0.75, 1.04) - bottom * face_height
            if not (self.stick or fills) and rng.chance(0.15):  # lying, falling or flying
                tilt, y = rng.sign() * rng.uniform(45, 110), low[1] + size[1] * rng.uniform(0.3, 0.75)
            return self.posed(character, (x, y), face_height, tilt)
        if not fills and rng.chance(self.style.close_up):
            face_height = room * (rng.uniform(0.35, 0.85) if rng.chance(0.85) else rng.uniform(0.85, 1.4))
            y = low[1] + size[1] * rng.uniform(0.35, 0.65)
        elif not fills and bottom > 3 and rng.chance(0.07):  # the head is out of the frame
            face_height = size[1] * rng.uniform(1, 2.2) / (bottom - 0.6)
            y = low[1] - face_height * rng.uniform(0.5, bottom - size[1] / face_height)
        else:
            face_height = room * rng.uniform(0.2 if fills else 0.13, 0.36)
            y = low[1] - top * face_height + size[1] * rng.uniform(-0.08, 0.12 if fills else 0.3)
        return self._cut_by(low[1] + size[1], character, (x, y), face_height, tilt)

    def close_up(self, character: str, low: np.ndarray, size: np.ndarray) -> Figure:
        rng = self.rng
        x, y = low + size * (rng.uniform(0.35, 0.65), rng.uniform(0.4, 0.6))
        return self._cut_by(low[1] + size[1], character, (x, y), size.min() * rng.uniform(0.25, 0.9), rng.gauss(0, 7))

    def crowd(self, low: np.ndarray, size: np.ndarray) -> list[Figure]:
        rng, figures = self.rng, []
        count = min(8, rng.randint(3, 5) + round(size[0] / size[1]))
        largest = min(0.2 * size[1], size[0] / count) * rng.uniform(0.5, 1)
        for place in range(count):
            character, near = self.characters.choose(rng, False), rng.uniform(0.55, 1)
            face = low + size * ((place + rng.random()) / count, near * rng.uniform(0.35, 0.6))
            figures.append(self._cut_by(low[1] + size[1], character, tuple(face), largest * near, rng.gauss(0, 5)))
        return sorted(figures, key=lambda figure: figure.face[1])

    def behind_counter(self, cast: list[str], low: np.ndarray, size: np.ndarray) -> tuple[list[Figure], list[Thing]]:
        """Small half figures, whose cuts a table hides."""
        rng, figures = self.rng, []
        (x, top), half = low + size * (rng.uniform(0.4, 0.6), rng.uniform(0.55, 0.8)), size[0] * rng.uniform(0.4, 0.7)
        for place, character in enumerate(cast):
            face_height = min(size[1] * rng.uniform(0.07, 0.17), 0.4 * half / len(cast))
            face = (x + 0.6 * half * ((2 * place + 1) / len(cast) - 1), top - face_height * rng.uniform(1.3, 2.8))
            figures.append(self._cut_by(top, character, face, face_height, rng.gauss(0, 5)))
        depth = 0.6 * (low[1] + size[1] - top)
        return figures, [Thing("counter", (x, top + depth), (half, depth), 0, self._look(), rng.new_seed(), True)]

    def still_life(self, low: np.ndarray, size: np.ndarray) -> Thing:
        """A thing where a face would be."""
        rng = self.rng
        centre = low + size * (rng.uniform(0.35, 0.65), rng.uniform(0.4, 0.65))
        return self._thing(centre, size.min() * rng.uniform(0.28, 0.55), False)

    def prop(self, low: np.ndarray, size: np.ndarray) -> Thing:
        rng = self.rng
        centre = low + size * (rng.betavariate(0.7, 0.7), rng.uniform(0.55, 0.95))
        return self._thing(centre, size.min() * rng.uniform(0.08, 0.26), rng.chance(0.5))

    def posed(self, character: str, face: tuple[float, float], face_height: float, tilt: float) -> Figure:
        rng = self.rng
        figure = Figure(character, face, face_height, rng.chance(0.5), self._look(), rng.new_seed(), tilt)
        return replace(figure, stretch=rng.scale(0.87, 1.18), from_behind=rng.chance(FROM_BEHIND), pen=self.pen)

    def _cut_by(
        self, foot: float, character: str, face: tuple[float, float], face_height: float, tilt: float
    ) -> Figure:
        """Lowered, if need be, until the cut at the foot of a half figure lies below `foot`."""
        build, (x, y) = self.characters.build(character), face
        left, _, right, bottom = build.extent
        face_height = min(face_height, MOST_ENLARGED * build.face_pixels)
        if not build.full_length:
            y = max(y, foot + face_height * (0.01 * abs(tilt) * (right - left) + 0.05 - bottom))
        return self.posed(character, (x, y), face_height, tilt)

    def _thing(self, centre: np.ndarray, radius: float, in_front: bool) -> Thing:
        rng, kind = self.rng, pick_thing(self.rng)
        radii = (radius * rng.sign() * rng.scale(0.8, 1.25), radius)
        tilt = rng.uniform(-110, 110) if kind == "hand" else rng.gauss(0, 12)
        return Thing(kind, (centre[0], centre[1]), radii, tilt, self._look(), rng.new_seed(), in_front)

    def _look(self) -> Look:
        rng, look = self.rng, self.look
        if look.kind in MONOCHROME:  # figures are lighter than scenery
            return replace(look, gamma=look.gamma * rng.uniform(0.55, 1.25), screen=look.screen * rng.chance(0.5))
        if look.kind == "tint":
            return look
        kind = "inked" if look.kind == "flat" else look.kind
        return replace(look, kind=kind, light=mix(look.light, WHITE, 0.4), dark=BLACK)
