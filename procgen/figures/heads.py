"""A puppet's head, from the front to profile and from behind. It looks towards +x."""

import math

import numpy as np

from procgen.figures.brush import Brush, curve, shaded
from procgen.render.primitives import oval, smooth
from procgen.rng import BLACK, WHITE, Colour, Rng, grey, mix

# A head's outline from the far temple round by the chin: each point's y, then its x in half faces for each view.
OUTLINE_Y = (-0.9, -0.5, -0.25, 0.02, 0.13, 0.3, 0.51, 0.51, 0.28, 0.02, -0.4, -0.95, -1.25)
FRONT = (1, 1, 1, 0.97, 0.9, 0.72, 0.2, -0.2, -0.74, -0.97, -1, -1, 0)
THREE_QUARTERS = (0.95, 1, 0.9, 1.02, 0.92, 0.76, 0.5, 0.2, -0.6, -0.95, -1.3, -1.3, -0.2)
PROFILE = (0.7, 0.8, 0.66, 1.2, 0.72, 0.82, 0.72, 0.42, -0.5, -0.8, -1.7, -1.65, -0.45)
JAW = [4, 5, 6, 7, 8]


class Head:
    def __init__(self, brush: Brush, wide: float, turn: float, skin: Colour, traits: Rng, moves: Rng) -> None:
        """`turn` runs from 0, the front, to 1, the profile."""
        self.brush, self.wide, self.turn, self.skin, self.traits, self.moves = brush, wide, turn, skin, traits, moves
        browns = traits.colour((0.3, 0.7), (0.2, 0.9), 0.08)
        self.hair = traits.choice((grey(12), grey(25), grey(240), grey(170), traits.colour(), browns, browns))
        self.length = traits.choice((-0.2, 0.0, 0.1, 0.5, 1.1, 2.0))
        self.cut = traits.pick({"bald": 1.2, "short": 2, "locks": 6, "curls": 0.8})
        self.skull = np.array([-0.45 * turn * wide, -0.6])
        self.radii = np.array([wide * (1 + 0.25 * turn), 0.66]) + traits.uniform(0.05, 0.2) * (self.cut != "short")

    def draw_hair_behind(self) -> None:
        if self.cut != "locks":
            return
        (x, y), (across, _) = self.skull, self.radii
        back = [(x - across, self.length), (x - across, y), (x + across, y), (x + 0.9 * across, self.length)]
        self.brush.shape(back, shaded(self.hair))
        for side in (-0.3, 0.3, -0.7, 0.7, -0.95, 0.95):
            tip = (x + side * across * self.moves.uniform(0.9, 1.35), self.length + self.moves.uniform(0.1, 0.4))
            self.brush.lock([(x + side * across * 0.8, -0.9), (x + side * across * 1.15, -0.2), tip], 0.17, self.hair)

    def draw_from_behind(self) -> None:
        for side in (-1, 1):
            self.brush.shape(oval(self.skull[0] + side * self.wide, -0.1, 0.1, 0.17, 10), self.skin)
        scalp = self.skin if self.cut == "bald" else self.hair
        self.brush.shape(oval(self.skull[0], -0.5, self.radii[0], 0.82), scalp)
        if self.turn > 0.5:  # a cheek shows past the hair
            self.brush.shape(
                smooth([(0.5, -0.4), (1, -0.4), (1.05, 0.1), (0.6, 0.5), (0.2, 0.3)]) * (self.wide, 1), self.skin
            )
        if self.cut != "bald":
            self._crown(np.linspace(-1, 1, 9), max(0.2, self.length))

    def draw(self) -> None:
        brush, traits, wide, turn = self.brush, self.traits, self.wide, self.turn
        views = np.array([FRONT, THREE_QUARTERS, PROFILE])
        across = np.clip(1 - np.abs(2 * turn - np.arange(3)), 0, 1) @ views
        across[JAW] *= 1 + (traits.uniform(0.8, 1.3) - 1) * (1 - turn)
        outline = np.column_stack([across * wide, OUTLINE_Y])
        if turn < 0.25:
            brush.shape(oval(wide, -0.1, 0.1, 0.16, 10), self.skin)
        brush.shape(smooth(outline, 1 if turn > 0.75 else 2), self.skin)
        if traits.chance(0.5):
            shadow = [*outline[8:11] * 0.93, *(outline[10:7:-1] * 0.93 + (0.14, 0))]
            brush.shape(smooth(shadow, 1), shaded(self.skin, 0.14), outlined=False)
        if self.moves.chance(0.93):  # people in the background often have none
            self._eyes()
        self._nose_and_mouth()
        ear = -wide * (1 - 0.1 * turn)
        brush.shape(oval(ear, -0.1, 0.09 + 0.04 * turn, 0.17, 10), self.skin)
        brush.line(oval(ear, -0.1, 0.045, 0.1, 10)[4:9])
        if self.cut != "bald":
            self._hair()
        if traits.chance(0.12):
            (x, _), (across, _), colour = self.skull, self.radii, traits.colour()
            brush.shape(oval(x, -0.85, across * 1.02, 0.65)[12:], colour)
            brush.shape(oval(x + 0.3 * turn, -0.82, across * traits.uniform(1.05, 1.6), 0.13), colour)

    def _at(self, bearing: float) -> tuple[float, float]:
        """The x of what lies at a bearing from the nose, and how much of its width shows."""
        angle = bearing + 1.15 * self.turn
        return self.wide * (0.92 - 0.17 * self.turn) * math.sin(angle), math.cos(angle)

    def _eyes(self) -> None:
        brush, traits, moves = self.brush, self.traits, self.moves
        width, height = (
            traits.uniform(0.12, 0.23),
            traits.choice((traits.uniform(0.04, 0.08), traits.uniform(0.08, 0.17))),
        )
        iris, glasses, dots = traits.colour(value=(0.05, 0.6)), traits.chance(0.15), traits.chance(0.12)
        pupil, lashes, brows = traits.uniform(0.5, 1), traits.uniform(0.012, 0.045), traits.uniform(0.01, 0.04)
        cheeks = traits.choice(("plain", "plain", "blush", "lined"))
        shut, glance, frown = moves.chance(0.17), moves.uniform(-0.3, 0.3), moves.uniform(-0.06, 0.08)
        y, arch = -0.25 + 0.5 * height, moves.choice((-0.1, 0.07))
        for side in (-1, 1) if self.turn < 0.75 else (-1,):
            x, shown = self._at(0.54 * side)
            half = width * (0.35 + 0.7 * shown)
            lid = curve([(x - half, y), (x, y + (arch if shut else -2 * height)), (x + half, y)])
            if dots and not shut:
                brush.shape(oval(x, y, 0.04, 0.03 + 0.4 * height, 8), BLACK)
            elif shut:
                brush.line(lid, heavier=1)
            else:
                brush.shape([*lid, *curve([lid[-1], (x, y + 2 * height), lid[0]])], WHITE, outlined=height < 0.09)
                middle, radius = x + glance * half, pupil * min(0.7 * half, 1.3 * height)
                brush.shape(oval(middle, y, radius, height * (0.45 + pupil / 2), 12), iris)
                brush.shape(oval(middle, y, radius / 2, pupil * height / 2, 8), BLACK, outlined=False)
                brush.shape(oval(middle - radius / 3, y - height / 3, radius / 4, radius / 4, 6), WHITE, outlined=False)
                brush.shape([*lid, *(lid[::-1] - (0, lashes))], BLACK)
            brow = [(x - side * half, -0.43 + frown), (x, -0.52), (x + side * half * 1.25, -0.45 - frown / 2)]
            brush.lock(brow, brows, shaded(self.hair, 0.5))
            if cheeks == "blush":
                strokes = x + side * 0.04 + np.arange(-2, 3)[:, None] * 0.04 + (0.015, -0.015)
                brush.hatch(np.stack([strokes, np.tile((0.03, 0.1), (5, 1))], 2), self.skin)
            elif cheeks == "lined":
                fold = self._at(0.3 * side)[0]
                creases = [lid * (1, -0.5) + (0, 1.5 * y + height + 0.07), lid + np.array([0, -0.06])]
                brush.hatch(np.array([*creases, curve([(fold, 0.06), (x, 0.15), (x, 0.3)])]), self.skin)
            if glasses:
                brush.line(oval(x, y, 1.45 * half, 0.16, 12)[[*range(12), 0]])

    def _nose_and_mouth(self) -> None:
        brush, traits, moves = self.brush, self.traits, self.moves
        x, shown = self._at(0)
        nose, beard = traits.uniform(0.01, 0.11), traits.chance(0.08)
        if beard:
            brush.shape(oval(0.7 * x, 0.3, 0.6 * self.wide, 0.22, 12), self.hair)
        if self.turn < 0.75:
            brush.line([(x, 0.03 - 2.5 * nose), (1.15 * x + nose, 0.05), (x - nose / 2, 0.09)])
        half, x = moves.uniform(0.06, 0.24) * shown, 0.8 * x
        lip = curve([(x - half, 0.24), (x, 0.24 + moves.uniform(-0.06, 0.07)), (x + half, 0.24)])
        if moves.chance(0.5):
            brush.line(lip)
            brush.hatch(np.array([[(x - half / 3, 0.33), (x + half / 3, 0.33)]]), self.skin)
            return
        inside = moves.choice((WHITE, (50, 10, 15), mix(self.skin, (170, 30, 40), 0.6)))
        brush.shape([*lip, *oval(x, 0.25, half, moves.uniform(0.05, 0.19), 12)[1:6]], inside)
        if moves.chance(0.5):
            brush.shape([*lip[1:-1], *(lip[-2:0:-1] + np.array([0, 0.035]))], WHITE, outlined=False)

    def _hair(self) -> None:
        brush, traits, wide = self.brush, self.traits, self.wide
        dome = oval(*self.skull, *self.radii)[[*range(10, 24), 0]]
        hairline = [(0.8 * wide, -0.78), (0, -0.85), (-0.65 * wide, -0.75), (-0.8 * wide, -0.3)]
        brush.shape([*dome, *hairline], self.hair)
        if self.cut == "curls":
            for x, y in (*dome, *hairline[:3]):
                brush.shape(oval(x, y, 0.17, 0.17, 10), self.hair)
        elif self.cut == "short":
            self._crown(np.linspace(-0.9, 0.8, 6), -0.75)
        else:
            self._crown(np.linspace(-0.8, 0.85, traits.randint(5, 9)), traits.uniform(-0.65, -0.25))
            self._crown(np.array([-1, -0.85, 1][: 2 + (self.turn < 0.6)]), min(self.length, traits.uniform(-0.1, 0.9)))

    def _crown(self, places: np.ndarray, reach: float) -> None:
        """Locks that fall from the parting to a height, at places from -1 to 1 across the skull."""
        traits, (x, y), (across, up) = self.traits, self.skull, self.radii
        parting, sweep, ruffle = traits.uniform(-0.4, 0.5), traits.uniform(-0.2, 0.2), traits.choice((0.03, 0.08, 0.2))
        strands = []
        for place in sorted(places, key=abs, reverse=True):
            root = (x + across * (parting + place) / 4, y - 0.88 * up)
            tip = (x + across * place + sweep + traits.gauss(0, ruffle), reach + traits.uniform(-0.1, 0.1))
            bend = (x + across * place * 1.15, y - 0.8 * up)
            self.brush.lock([root, bend, tip], traits.uniform(0.09, 0.17), self.hair)
            strands.append(curve([root, bend, tip])[1:5])
        self.brush.hatch(np.array(strands), self.hair)
        if ruffle > 0.1:
            for point in oval(x, y, across, up, 14)[7:]:
                tip = point + (point - self.skull) * traits.uniform(0.1, 0.35) + (traits.gauss(0, 0.1), 0.08)
                self.brush.lock([0.7 * point + 0.3 * self.skull, point, tip], 0.09, self.hair)
