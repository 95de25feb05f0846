"""Characters that the code draws, sharp at any size.

Coordinates are in face heights from the middle of the face, which runs from the eyebrows at -0.5 to the chin at 0.5.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from comicpage.page import Bounds
from procgen.figures.brush import Brush, curve, shaded
from procgen.figures.heads import Head
from procgen.figures.things import SKINS, draw_thing, pick_thing
from procgen.render.primitives import oval, smooth
from procgen.rng import BLACK, WHITE, Colour, Rng, grey

NECK = (0.0, 0.5)
DETAIL_FROM = 24  # pixels of face. Below it, fingers and folds would be blots

Point = tuple[float, float]


@dataclass(frozen=True)
class Puppet:
    """What stays the same from pose to pose."""

    name: str
    stick: bool
    half_width: float  # of the face
    feet: float  # their y

    @classmethod
    @lru_cache(maxsize=32)
    def named(cls, name: str) -> "Puppet":
        rng = Rng(name)
        stick = name.startswith("stick")
        feet = rng.uniform(2.2, 5.2) if stick else rng.uniform(2.8, 10.5)
        return cls(name, stick, rng.uniform(0.42, 0.6) + 0.11 * (feet < 5), feet)  # children have wide faces

    @property
    def extent(self) -> tuple[float, float, float, float]:
        reach = 1.3 + 0.45 * self.feet
        return -reach, -1.9, reach, self.feet + 0.6


def draw_puppet(
    pixels: np.ndarray, puppet: Puppet, pose: int, matrix: np.ndarray, facing: bool = True, pen: float = 1
) -> Bounds | None:
    """Draw on clear RGBA pixels, and return the face, if it shows. `matrix` (2, 3) takes our coordinates to theirs."""
    traits, moves = Rng(f"traits of {puppet.name}"), Rng(pose)
    scale, wide = float(np.hypot(*matrix[:, 1])), puppet.half_width
    brush = Brush(pixels, matrix, max(1, min(5, round(pen * traits.uniform(0.5, 1.15) * (0.7 + scale / 140)))))
    if puppet.stick:
        _stick_figure(brush, puppet, traits, moves)
        return -wide, -0.5, wide, 0.5
    skin = traits.choice(SKINS)
    turn = moves.choice(
        (moves.uniform(0, 0.25), moves.uniform(0.2, 0.65), moves.uniform(0.2, 0.65), moves.uniform(0.8, 1))
    )
    head = Head(brush, puppet.half_width, turn, skin, Rng(f"head of {puppet.name}"), moves)
    if facing:
        head.draw_hair_behind()
    aside = brush.at(-0.3 * turn, 0, 1)  # the neck is behind the face
    body = _Body(aside.turned(moves.gauss(0, 0.09), NECK), puppet, skin, traits, moves)
    body.draw(moves.uniform(0, turn), facing)
    if brush.shows(0, 0, 1.7, 2.2):
        (head.draw if facing else head.draw_from_behind)()
    # In profile a face runs from the nose to before the ear.
    return (-wide * (1 - 0.4 * turn**2), -0.5, wide * (1 + 0.12 * turn**2), 0.5) if facing else None


def _joints(start: Point, length: float, first: float, second: float) -> list[Point]:
    joints = [start]
    for angle in (first, second):
        joints.append((joints[-1][0] + math.sin(angle) * length / 2, joints[-1][1] + math.cos(angle) * length / 2))
    return joints


def _stick_figure(brush: Brush, puppet: Puppet, traits: Rng, moves: Rng) -> None:
    hip = 0.55 * puppet.feet
    brush.line([(0, 0.5), (moves.uniform(-0.1, 0.1), hip / 2), (0, hip)])
    for side in (-1, 1):
        brush.line(_joints((0, 0.7), 0.36 * puppet.feet, side * moves.uniform(0.2, 0.9), side * moves.uniform(-1, 2.4)))
        brush.line(_joints((0, hip), puppet.feet - hip, side * moves.uniform(0.1, 0.5), side * moves.uniform(0, 0.3)))
    cartoon = traits.chance(0.45)  # with a belly, and perhaps an animal's ears
    colour = traits.choice((WHITE, traits.colour(value=(0.7, 1)))) if cartoon else WHITE
    if cartoon:
        belly, ear = traits.uniform(0.3, 0.8), traits.choice((0, 0.2, 0.5))
        brush.shape(oval(0, 0.25 + hip / 2, belly, hip / 2), traits.choice((colour, traits.colour(), BLACK)))
        for side in (-1, 1) if ear else ():
            brush.shape(oval(0.4 * side, -0.55 - ear, 0.18, ear + 0.05, 12), colour)
    brush.shape(oval(0, -0.1, puppet.half_width, 0.6), colour)
    if cartoon or traits.chance(0.6):
        for side in (-1, 1):
            brush.shape(oval(0.2 * side, -0.2, 0.04, 0.05, 8), BLACK)
        brush.line([(-0.18, 0.18), (0, moves.uniform(0.12, 0.3)), (0.18, 0.18)])
    if traits.chance(0.4):
        brush.shape(smooth([(-0.75, 0.3), (-0.7, -0.85), (0.7, -0.85), (0.65, -0.3), (-0.4, -0.6)]), BLACK)


class _Body:
    def __init__(self, brush: Brush, puppet: Puppet, skin: Colour, traits: Rng, moves: Rng) -> None:
        self.brush, self.feet, self.skin, self.moves = brush, puppet.feet, skin, moves
        self.top, self.legs, self.trim = (
            traits.choice((WHITE, grey(18), *(traits.colour() for _ in "ab"))) for _ in "abc"
        )
        self.shoulder = min(1.35, 0.4 + 0.12 * puppet.feet) * traits.uniform(0.8, 1.15)
        self.hip, self.waist = 0.48 * puppet.feet, self.shoulder * traits.uniform(0.6, 0.95)
        self.skirt, self.sleeves = traits.chance(0.3), traits.chance(0.75)
        self.front = traits.choice(("jacket", "jacket", "collar", "stripes", "plain"))
        self.neck = traits.uniform(0.15, 0.27)

    def draw(self, turn: float, facing: bool) -> None:
        self.shoulder *= 1 - 0.35 * turn
        self.waist *= 1 - 0.2 * turn
        if self.brush.shows(0, (self.hip + self.feet) / 2, self.hip + 1, (self.feet - self.hip) / 2 + self.waist + 0.3):
            self._legs()
        if turn > 0.3:
            self._arm(1)
        self._trunk(0.35 * turn, facing)
        for side in (-1,) if turn > 0.3 else (-1, 1):
            self._arm(side)
        # Something held, or printed on the shirt.
        if facing and self.moves.chance(0.25) and self.brush.shows(0, 0.6 + 0.5 * self.hip, 1, 0.5):
            held = self.brush.at(self.moves.uniform(-0.3, 0.6), 0.6 + 0.5 * self.hip, 0.25 + 0.4 * self.waist)
            draw_thing(held.turned(self.moves.gauss(0, 0.4), (0, 0)), pick_thing(self.moves), self.moves)

    def _legs(self) -> None:
        brush, moves, hip, waist = self.brush, self.moves, self.hip, self.waist
        seated = moves.chance(0.2)
        for side in (1, -1):
            bends = (side * moves.uniform(-0.05, 0.35), side * moves.uniform(-0.2, 0.15))
            bends = (moves.uniform(1.1, 1.8), moves.uniform(-0.6, 0.2)) if seated else bends
            leg = _joints((side * waist / 2, hip - 0.2), self.feet - hip + 0.1, *bends)
            brush.limb(leg, waist / 2, self.skin if self.skirt else self.legs)
            brush.shape(oval(leg[2][0] + 0.1 * side, leg[2][1], 0.45 * waist, 0.17, 12), grey(40))
            self._folds(leg[1], waist / 3, 3 * (not self.skirt), self.legs)
        if self.skirt:
            hem = [(x * waist, 1.4 * hip + moves.uniform(-0.1, 0.1)) for x in np.linspace(1.5, -1.5, 7)]
            brush.shape([(-waist, hip - 0.3), (waist, hip - 0.3), *hem], self.legs)
            brush.hatch(np.array([[(0.6 * x, hip), (x, y)] for x, y in hem]), self.legs)

    def _trunk(self, middle: float, facing: bool) -> None:
        brush, hip, waist, shoulder, neck = self.brush, self.hip, self.waist, self.shoulder, self.neck
        brush.shape([(-neck, 0), (neck, 0), (neck + 0.04, 1.1), (-neck - 0.04, 1.1)], self.skin)
        brush.shape([(-neck, 0.3), (neck, 0.3), (neck, 0.56), (-neck, 0.7)], shaded(self.skin), outlined=False)
        half = [(neck, 0.62), (shoulder, 0.95), (shoulder, 1.3), (waist, 0.78 * hip), (waist * 1.1, hip), (waist, hip)]
        brush.shape(smooth([(middle, 1.0 if facing else 0.7), *half, *((-x, y) for x, y in half[::-1])], 1), self.top)
        shadow = [(-0.92 * shoulder, 1.3), (-0.95 * waist, 0.8 * hip), (-waist, hip), (-0.4 * waist, 0.9 * hip)]
        brush.shape(smooth(shadow, 1), shaded(self.top), outlined=False)
        if self.front == "stripes":
            ribs = np.linspace(-0.85, 0.85, 11)
            brush.hatch(np.array([[(x * shoulder, 1.15), (x * waist, hip - 0.1)] for x in ribs]), self.top)
        elif facing and self.front != "plain":
            if self.front == "jacket":
                foot = 0.5 * hip + 0.6
                brush.shape(
                    [(-neck, 0.7), (middle, 0.95), (neck, 0.7), (neck + 0.15, 1), (middle, foot), (-neck - 0.15, 1)],
                    WHITE,
                )
                brush.shape(
                    [(middle, 0.95), (middle + 0.1, 0.8 * foot), (middle, foot), (middle - 0.1, 0.8 * foot)], self.trim
                )
                lapels = [[(s * (neck + 0.1), 0.75), (s * (neck + 0.35), 1.2), (middle, foot + 0.1)] for s in (-1, 1)]
                brush.hatch(np.array(lapels), self.top)
            for side in (-1, 1):
                brush.shape([(side * neck, 0.62), (middle, 0.97), (side * (neck + 0.14), 1.05)], WHITE)
            brush.line([(middle, 0.97), (middle, hip)])
        self._folds((0, (1.1 + hip) / 2), 0.7 * min(waist, (hip - 1.1) / 2), 7, self.top)

    def _arm(self, side: int) -> None:
        brush, moves, girth = self.brush, self.moves, 0.1 + 0.2 * self.shoulder
        bends = (side * moves.uniform(0, 0.55), side * moves.choice((0.05, -0.3, moves.uniform(-2.7, 2.4))))
        arm = _joints((side * self.shoulder * 0.8, 1.1), 0.36 * self.feet, *bends)
        brush.limb(arm, girth, self.top if self.sleeves else self.skin)
        self._folds(arm[1], girth / 2, 3 * self.sleeves, self.top)
        size, spread = 0.12 + 0.015 * self.feet, moves.uniform(0.1, 0.35)
        if not brush.shows(*arm[2], 3 * size, 3 * size):
            return
        brush.shape(oval(*arm[2], size, size, 10), self.skin)
        for finger in (-3, -1.5, -0.5, 0.5, 1.5) if brush.scale > DETAIL_FROM else ():
            joints = _joints(arm[2], 2.4 * size, bends[1] + 2 * finger * spread, bends[1] + finger * spread)
            brush.lock(joints, 0.28 * size, self.skin)

    def _folds(self, around: Point, reach: float, count: int, cloth: Colour) -> None:
        if count and self.brush.scale > DETAIL_FROM and self.brush.shows(*around, 2 * reach, 2 * reach):
            starts = self.moves.spread(reach, count, 1, 2) + around
            bends = self.moves.spread(min(reach, 0.4) / 2, count, 3, 2).cumsum(1)
            self.brush.hatch(curve(starts + bends), cloth)
