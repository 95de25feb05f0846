"""Hands and objects. They are drawn with the puppets' brush, so only their shapes tell them from people.

Each lies within REACH of (0, 0), and mostly within 1.
"""

from collections.abc import Callable

import numpy as np

from comicpage.geometry import box_corners
from procgen.figures.brush import Brush, curve, shaded
from procgen.render.primitives import oval, smooth
from procgen.rng import BLACK, WHITE, Colour, Rng, grey

REACH = 2.0
_PETAL = np.array([(0, 0), (0.55, 1), (0.85, 0.7), (1, 0), (0.85, -0.7), (0.55, -1)])  # along its ray, and across
SKINS: tuple[Colour, ...] = ((255, 236, 220), (255, 245, 235), (250, 215, 180), (215, 160, 115), (150, 100, 70), WHITE)


def _paint(rng: Rng) -> Colour:
    return rng.choice((WHITE, WHITE, grey(rng.uniform(15, 220)), rng.colour(), rng.colour(value=(0.7, 1))))


def _marks(brush: Brush, rng: Rng, over: Colour, reach: float = 0.6) -> None:
    """Creases and spots, which by chance look like eyes and mouths."""
    count = rng.randint(3, 12)
    bends = rng.spread(0.3 * reach, count, 3, 2).cumsum(1)
    brush.hatch(curve(rng.spread(reach, count, 1, 2) + bends), over)
    for x, y in rng.spread(reach, rng.randint(0, 5), 2):
        radius = rng.uniform(0.03, 0.16)
        brush.shape(oval(x, y, radius, radius * rng.uniform(0.4, 1.3), 10), rng.choice((BLACK, _paint(rng))))


def _dial(brush: Brush, rng: Rng) -> None:
    case = _paint(rng)
    for x, y in ((-0.6, -0.8), (0.6, -0.8), (-0.55, 0.85), (0.55, 0.85))[: rng.choice((0, 0, 2, 4))]:
        brush.shape(oval(x, y, 0.28, 0.24, 12), case)
    brush.shape(oval(0, 0, 1, 1), case)
    brush.shape(oval(0, 0, 1, 1) * rng.uniform(0.72, 0.92), WHITE)
    rays = oval(0, 0, 1, 1, rng.choice((8, 12, 12, 24)))
    brush.lines(rays[:, None] * np.array([[rng.choice((0.1, 0.55, 0.6))], [0.7]]), heavier=rng.randint(0, 1))
    brush.lines([[(0, 0), rays[rng.randrange(len(rays))] * length] for length in (0.4, 0.62)], heavier=1)


def _dish(brush: Brush, rng: Rng) -> None:
    depth, food = rng.uniform(0.3, 0.9), _paint(rng)
    brush.shape(smooth([(-1.1, -0.1), (1.1, -0.1), (0.6, 1), (-0.6, 1)]), _paint(rng))
    brush.shape(oval(0, 0, 1, depth), _paint(rng))
    brush.shape(oval(0, 0.05, 0.82, 0.78 * depth), food)
    _marks(brush, rng, food, 0.55 * depth + 0.1)


def _flowers(brush: Brush, rng: Rng) -> None:
    count, colour = rng.count((3, 0, 1, 1)), _paint(rng)
    for _ in range(count):
        centre, radius = np.array([rng.uniform(-0.6, 0.6) for _ in "xy"]) * (count > 1), count**-0.5
        rays = oval(0, 0, radius, radius, rng.randint(5, 16 // count + 4))
        for ray in np.concatenate([rays, 0.6 * rays]):
            side = ray[::-1] * (-2.4, 2.4) / len(rays)
            brush.shape(centre + _PETAL @ (ray, side), colour)
        brush.shape(oval(centre[0], centre[1], radius / 6, radius / 6, 10), _paint(rng))


def _sheet(brush: Brush, rng: Rng) -> None:
    """A book, a letter or a screen, seen askew."""
    half, lean = rng.uniform(0.5, 1), rng.sign() * rng.uniform(0.1, 0.35)
    corners = np.array([(lean - half, -0.9), (lean + 0.85 * half, -1), (half - lean, 0.9), (-half - lean, 0.8)])
    brush.shape(corners + 0.08, _paint(rng))
    brush.shape(corners, rng.choice((WHITE, WHITE, _paint(rng))))
    rows = np.linspace(-0.65, 0.65, rng.randint(3, 10))
    brush.hatch(np.array([[(x * half - lean * y, y) for x in (-0.7, rng.uniform(0, 0.7))] for y in rows]), WHITE)


def _vessel(brush: Brush, rng: Rng) -> None:
    """A bottle, a vase, a cup or a lamp: something turned on a lathe."""
    half = [(rng.uniform(0.12, 0.65), y) for y in np.linspace(-1, 1, rng.randint(3, 6))]
    colour = _paint(rng)
    brush.shape(smooth([half[0], *half, half[-1], *((-x, y) for x, y in [half[-1], *half[::-1], half[0]])]), colour)
    brush.shape(oval(0, -1, half[0][0], 0.09, 12), shaded(colour))
    _marks(brush, rng, colour, 0.25)


def _lumps(brush: Brush, rng: Rng) -> None:
    """A bag, a bush, a heap of cloth or of rocks."""
    for number in range(rng.randint(1, 5)):
        radius, colour = rng.uniform(0.6, 1) / (1 + 0.4 * number), _paint(rng)
        bumps = np.array([[rng.uniform(0.7, 1.2)] for _ in range(rng.choice((6, 9, 20)))])
        centre = (rng.uniform(-0.5, 0.5), rng.uniform(-0.5, 0.5))
        brush.shape(smooth(oval(0, 0, radius, radius, len(bumps)) * bumps + centre, rng.randint(0, 2)), colour)
    _marks(brush, rng, colour)


def _machine(brush: Brush, rng: Rng) -> None:
    colour, top = _paint(rng), rng.uniform(-0.9, -0.3)
    brush.shape([(-1, top), (-0.75, top - 0.2), (1.15, top - 0.2), (1.15, 0.5), (0.9, 0.75), (-1, 0.75)], colour)
    brush.line([(-1, top), (0.9, top), (0.9, 0.75)])
    for _ in range(rng.randint(2, 6)):
        x, y, half = rng.uniform(-0.65, 0.55), rng.uniform(top + 0.3, 0.7), rng.uniform(0.08, 0.3)
        part = oval(x, y, half, half, 12) if rng.chance(0.5) else box_corners((x - half, y - 0.2, x + half, y))
        brush.shape(part, rng.choice((BLACK, _paint(rng))))


def _hand(brush: Brush, rng: Rng) -> None:
    skin, spread, curl = rng.choice(SKINS), rng.uniform(0.02, 0.3), rng.choice((0, 0.3, 1.1)) * rng.sign()
    brush.limb(np.array([(rng.uniform(-0.3, 0.3), 1.5), (0, 1.1), (0, 0.5)]), 0.42, rng.choice((skin, _paint(rng))))
    brush.shape(smooth([(-0.3, 0.8), (-0.55, 0.2), (-0.45, -0.3), (0.45, -0.3), (0.55, 0.3), (0.3, 0.8)]), skin)
    for place, y, length in (
        (-1.5, -0.1, 0.75),
        (-0.5, -0.15, 0.95),
        (0.5, -0.15, 1),
        (1.5, -0.1, 0.9),
        (2, 0.45, 0.7),
    ):
        first = place * spread + 0.6 * (place == 2)
        angles = np.array([first, first + curl * rng.uniform(0.3, 1.6)])
        steps = np.column_stack([np.sin(angles), -np.cos(angles)]) * length / 2
        brush.limb(np.cumsum([(0.22 * place, y), *steps], axis=0), 0.13, skin)
    brush.line(curve([(-0.3, 0.1), (0, 0.1), (0.15, 0.5)]))


def _counter(brush: Brush, rng: Rng) -> None:
    """A table or a wall that figures stand behind. Its top is at -1."""
    colour, depth, inward = _paint(rng), rng.uniform(-0.8, 0.2), rng.uniform(0, 0.2)
    brush.shape(box_corners((-1, depth, 1, REACH)), shaded(colour))
    brush.shape([(inward - 1, -1), (1 - inward, -1), (1, depth), (-1, depth)], colour)


THINGS: dict[str, Callable[[Brush, Rng], None]] = {
    "dial": _dial,
    "dish": _dish,
    "flowers": _flowers,
    "sheet": _sheet,
    "vessel": _vessel,
    "lumps": _lumps,
    "machine": _machine,
    "hand": _hand,
}


def pick_thing(rng: Rng) -> str:
    return rng.choice((*THINGS, "hand", "hand", "lumps"))


def draw_thing(brush: Brush, kind: str, rng: Rng) -> None:
    THINGS.get(kind, _counter)(brush, rng)
