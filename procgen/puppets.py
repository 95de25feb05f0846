"""Characters that the code draws, sharp at any size.

Coordinates are in face heights from the middle of the face, which runs from the eyebrows at -0.5 to the chin at 0.5.
"""

import math
from dataclasses import dataclass

import numpy as np

from procgen.dice import BLACK, WHITE, Colour, Dice, grey, mix
from procgen.paint import Points, fill, oval, smooth, stroke

SKINS: tuple[Colour, ...] = ((255, 236, 220), (255, 245, 235), (250, 215, 180), (215, 160, 115), (150, 100, 70), WHITE)


@dataclass(frozen=True)
class Puppet:
    """What stays the same from pose to pose."""

    name: str
    stick: bool
    half_width: float  # of the face
    feet: float  # their y

    @classmethod
    def named(cls, name: str) -> "Puppet":
        dice = Dice(name)
        stick = name.startswith("stick")
        return cls(name, stick, dice.uniform(0.48, 0.66), dice.uniform(3.6, 5.2) if stick else dice.uniform(3.2, 9))

    @property
    def extent(self) -> tuple[float, float, float, float]:
        reach = 1.1 + 0.42 * self.feet
        return -reach, -1.7, reach, self.feet + 0.4


class _Brush:
    def __init__(self, pixels: np.ndarray, matrix: np.ndarray, width: int) -> None:
        self.pixels, self.matrix, self.width = pixels, matrix, width

    def _placed(self, points: Points) -> np.ndarray:
        return np.asarray(points) @ self.matrix[:, :2].T + self.matrix[:, 2]

    def shape(self, points: Points, colour: Colour, outlined: bool = True) -> None:
        placed = self._placed(points)
        fill(self.pixels, placed, (*colour, 255))
        if outlined:
            stroke(self.pixels, [placed], (*BLACK, 255), self.width, closed=True)

    def line(self, points: Points, heavier: int = 0) -> None:
        stroke(self.pixels, [self._placed(points)], (*BLACK, 255), self.width + heavier)

    def limb(self, joints: np.ndarray, girth: float, colour: Colour) -> None:
        along = joints[-1] - joints[0]
        across = np.array([-along[1], along[0]]) / np.hypot(*along) * girth * np.array([[1], [0.85], [0.6]])
        self.shape(
            smooth(np.concatenate([joints + across, (joints - across)[::-1]])[[0, 0, 1, 2, 2, 3, 3, 4, 5, 5]], 1),
            colour,
        )


def draw_puppet(pixels: np.ndarray, puppet: Puppet, pose: int, matrix: np.ndarray) -> None:
    """Draw on clear RGBA pixels. `matrix` (2, 3) takes the puppet's coordinates to theirs."""
    traits, moves = Dice(f"traits of {puppet.name}"), Dice(pose)
    scale = float(np.hypot(*matrix[0, :2]))
    brush = _Brush(pixels, matrix, max(1, min(4, round(traits.uniform(0.6, 1.3) * (1 + scale / 130)))))
    if puppet.stick:
        _stick_figure(brush, puppet, traits, moves)
        return
    skin = traits.choice(SKINS)
    hair = traits.choice((grey(15), grey(25), grey(235), traits.colour(), traits.colour((0.3, 0.7), (0.2, 0.9), 0.08)))
    length = traits.choice((0.1, 0.1, 0.6, 1.2, 2.0))
    bald = traits.chance(0.1)
    wide = puppet.half_width
    if not bald:
        back = [(-wide - 0.25, length), (-wide - 0.3, -0.9), (0, -1.5), (wide + 0.3, -0.9), (wide + 0.25, length)]
        brush.shape(smooth(back), hair)
        for x in np.linspace(-wide - 0.12, wide + 0.12, 9):
            brush.line([(x, -0.4), (x * moves.uniform(1, 1.1), length * 0.5), (x, length * moves.uniform(0.6, 0.9))])
    _body(brush, puppet, skin, traits, moves)
    turn = moves.uniform(-0.2, 0.2)
    _head(brush, wide, turn, skin, traits, moves)
    if not bald:
        _fringe(brush, wide, hair, traits)


def _joints(start: tuple[float, float], length: float, first: float, second: float) -> np.ndarray:
    steps = [start, *((math.sin(angle) * length / 2, math.cos(angle) * length / 2) for angle in (first, second))]
    return np.cumsum(steps, axis=0)


def _stick_figure(brush: _Brush, puppet: Puppet, traits: Dice, moves: Dice) -> None:
    hip = 0.55 * puppet.feet
    brush.line([(0, 0.5), (moves.uniform(-0.1, 0.1), hip / 2), (0, hip)])
    for side in (-1, 1):
        brush.line(_joints((0, 0.7), 0.36 * puppet.feet, side * moves.uniform(0.2, 0.9), side * moves.uniform(-1, 2.4)))
        brush.line(_joints((0, hip), puppet.feet - hip, side * moves.uniform(0.1, 0.5), side * moves.uniform(0, 0.3)))
    brush.shape(oval(0, -0.1, puppet.half_width, 0.6), WHITE)
    if traits.chance(0.6):
        for side in (-1, 1):
            brush.shape(oval(0.2 * side, -0.2, 0.04, 0.05, 8), BLACK)
        brush.line([(-0.18, 0.18), (0, moves.uniform(0.12, 0.3)), (0.18, 0.18)])
    if traits.chance(0.4):
        brush.shape(smooth([(-0.75, 0.3), (-0.7, -0.85), (0.7, -0.85), (0.65, -0.3), (-0.4, -0.6)]), BLACK)


def _body(brush: _Brush, puppet: Puppet, skin: Colour, traits: Dice, moves: Dice) -> None:
    top, legs = (traits.choice((WHITE, grey(20), traits.colour(), traits.colour())) for _ in range(2))
    shoulder = min(1.25, 0.35 + 0.12 * puppet.feet) * traits.uniform(0.8, 1.1)
    hip, waist = 0.5 * puppet.feet, shoulder * traits.uniform(0.6, 0.95)
    for side in (-1, 1):
        bends = (side * moves.uniform(-0.05, 0.3), side * moves.uniform(-0.15, 0.15))
        leg = _joints((side * waist / 2, hip - 0.2), puppet.feet - hip + 0.1, *bends)
        brush.limb(leg, waist / 2, legs)
        brush.shape(oval(leg[2, 0] + 0.1 * side, leg[2, 1], 0.45 * waist, 0.17, 12), grey(40))
    if traits.chance(0.35):
        brush.shape(
            [(-waist, hip - 0.3), (waist, hip - 0.3), (1.5 * waist, 1.4 * hip), (-1.5 * waist, 1.4 * hip)], legs
        )
    brush.shape([(-0.2, 0.2), (0.2, 0.2), (0.24, 1), (-0.24, 1)], skin)
    half = [(0.22, 0.62), (shoulder, 0.8), (shoulder, 1.2), (waist, 0.75 * hip), (waist * 1.1, hip), (waist, hip)]
    brush.shape(smooth([(0, 1.05), *half, *((-x, y) for x, y in reversed(half))], 1), top)
    if traits.chance(0.5):
        brush.shape([(-0.3, 0.68), (0, 0.95), (0.3, 0.68), (0.3, 1.05), (0, 0.6 * hip + 0.4), (-0.3, 1.05)], WHITE)
        brush.line([(0, 0.95), (0, hip)])
    for _ in range(6):  # folds
        x, y = moves.uniform(-0.8, 0.8) * waist, moves.uniform(1.1, max(1.2, hip - 0.4))
        brush.line([(x, y), (x * 0.85, y + 0.2), (x * 0.6, y + moves.uniform(0.25, 0.4))])
    for side in (-1, 1):
        bends = (side * moves.uniform(0.05, 0.7), side * moves.choice((0.1, moves.uniform(-2.4, 2.2))))
        arm = _joints((side * shoulder * 0.82, 0.95), 0.38 * puppet.feet, *bends)
        brush.limb(arm, 0.27 * shoulder, top)
        brush.shape(oval(arm[2, 0], arm[2, 1], 0.2, 0.23, 10), skin)


def _head(brush: _Brush, wide: float, turn: float, skin: Colour, traits: Dice, moves: Dice) -> None:
    jaw = traits.uniform(0.55, 0.95)
    for side in (-1, 1):
        brush.shape(oval(side * wide, -0.1, 0.1, 0.16, 10), skin)
    half = [(0.12, 0.52), (jaw * wide, 0.33), (wide, -0.1), (wide * 1.05, -0.8), (0.4 * wide, -1.15)]
    outline = np.array([*half, *((-x, y) for x, y in reversed(half))])
    outline[:, 0] += turn * 0.6 * (outline[:, 1] > 0.4)
    brush.shape(smooth(outline), skin)
    eye_width, eye_height = traits.uniform(0.08, 0.17), traits.uniform(0.05, 0.16)
    iris, glasses, frown = traits.colour(value=(0.1, 0.6)), traits.chance(0.15), moves.uniform(-0.05, 0.06)
    shut, glance = moves.chance(0.12), moves.uniform(-0.03, 0.03)
    for side in (-1, 1):
        x = turn + side * 0.47 * wide * (1 - side * turn)
        eye = oval(x, -0.2, eye_width, eye_height, 16)
        if not shut:
            brush.shape(eye, WHITE, outlined=eye_height < 0.1)
            brush.shape(oval(x + glance, -0.2, 0.6 * min(eye_width, 1.5 * eye_height), 0.92 * eye_height, 12), iris)
            brush.shape(oval(x + glance - 0.02, -0.2 - 0.4 * eye_height, 0.022, 0.022, 8), WHITE, outlined=False)
        brush.line(eye[8:], heavier=brush.width > 1)
        brush.line([(x - side * 0.13, -0.44 + frown), (x, -0.48), (x + side * 0.15, -0.45 - frown / 2)])
        if glasses:
            brush.line(oval(x, -0.19, 0.22, 0.17, 12)[[*range(12), 0]])
    nose = traits.uniform(0.02, 0.1)
    brush.line([(turn * 1.2, 0.05 - 2 * nose), (turn * 1.3 + math.copysign(nose, turn), 0.07), (turn * 1.1, 0.1)])
    mouth = moves.uniform(0.07, 0.2)
    if moves.chance(0.45):
        brush.shape(oval(turn, 0.26, mouth, moves.uniform(0.03, 0.11), 12), mix(skin, (150, 20, 30), 0.7))
    else:
        brush.line([(turn - mouth, 0.25), (turn, 0.25 + moves.uniform(-0.04, 0.06)), (turn + mouth, 0.25)])


def _fringe(brush: _Brush, wide: float, hair: Colour, traits: Dice) -> None:
    spiky, low, sweep = traits.choice((0.02, 0.02, 0.16)), traits.uniform(-0.7, -0.3), traits.uniform(-0.15, 0.15)
    angles = np.linspace(-0.25, math.pi + 0.25, 21)
    reach = 1 + spiky * (-1) ** np.arange(21)
    crown = np.column_stack([(wide + 0.17) * np.cos(angles) * reach, -0.5 - 0.85 * np.sin(angles) * reach])
    across = np.linspace(-wide, wide, 2 * traits.randint(3, 9) + 1)
    locks = [(x, -0.8) if i % 2 else (x + sweep, low + traits.uniform(-0.12, 0.1)) for i, x in enumerate(across)]
    brush.shape(np.concatenate([crown, [(-wide, 0.1)], locks, [(wide, 0.1)]]), hair)
    for x in across[1::2]:
        brush.line([(0.3 * x, -1.25), (0.8 * x, -1.05), (x, -0.8)])
    if max(hair) < 60:
        for x in across:
            brush.shape([(0.7 * x, -1.05), (0.7 * x + 0.03, -1.02), (0.85 * x, -0.88)], WHITE, outlined=False)
