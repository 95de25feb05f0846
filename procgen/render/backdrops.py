"""Backdrops that the code draws: places, plain washes and effects."""

from itertools import pairwise

import cv2
import numpy as np

from comicpage.geometry import box_corners
from procgen.render.primitives import Points, Window, blend, fill, fixed, outlined, oval, smooth, stroke, wash
from procgen.rng import BLACK, WHITE, Colour, Rng, grey, mix


class Sketch:
    """Outlined shapes in one palette. Coordinates are shares of the picture's width and height."""

    def __init__(self, pixels: np.ndarray, rng: Rng) -> None:
        self.pixels, self.rng = pixels, rng
        self.size = np.array(pixels.shape[1::-1])
        self.aspect = self.size[0] / self.size[1]
        self.hue = rng.random()
        self.pen = rng.choice((1, 1, 1, 2))
        self.ink = grey(rng.uniform(0, 70))

    def colour(self) -> Colour:
        hue = self.hue + self.rng.gauss(0, 0.13)
        return self.rng.colour((0.05, 0.6), (0.15, 0.5) if self.rng.chance(0.15) else (0.6, 1), hue)

    def shape(self, points: Points, colour: Colour | None = None) -> None:
        outlined(self.pixels, fixed(np.asarray(points) * self.size), colour or self.colour(), self.ink, self.pen)

    def box(self, x: float, y: float, width: float, height: float, colour: Colour | None = None) -> None:
        self.shape(box_corners((x, y, x + width, y + height)), colour)

    def lines(self, lines: list) -> None:
        stroke(self.pixels, np.array(lines) * self.size, self.ink, self.pen)

    def blob(self, x: float, y: float, radius: float, squash: float, colour: Colour) -> None:
        bumps = np.array([[self.rng.uniform(0.7, 1.15)] for _ in range(14)])
        self.shape(smooth(oval(0, 0, radius / self.aspect, radius * squash, 14) * bumps + (x, y)), colour)

    def panes(self, x: float, y: float, width: float, height: float, across: int, down: int) -> None:
        self.box(x, y, width, height)
        glass, bar = self.colour(), self.rng.uniform(0.05, 0.25)
        for column in range(across):
            for row in range(down):
                left, top = x + width * (column + bar) / across, y + height * (row + bar) / down
                self.box(left, top, width * (1 - 2 * bar) / across, height * (1 - 2 * bar) / down, glass)


def draw_place(rng: Rng, width: int, height: int) -> np.ndarray:
    sketch = Sketch(wash(width, height, rng.colour((0, 0.5), (0.7, 1)), rng.colour((0, 0.25), (0.85, 1))), rng)
    rng.choice((_country, _town, _town, _room, _room, _room, _corridor, _corridor))(sketch, rng)
    if rng.chance(0.7):
        _clutter(sketch, rng)
    if rng.chance(0.3):  # a tilted camera
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-25, 25), 1.3)
        return cv2.warpAffine(sketch.pixels, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
    return sketch.pixels


def _clutter(sketch: Sketch, rng: Rng) -> None:
    """Small things, and hatching."""
    for _ in range(rng.randint(2, 9)):
        x, y, size = rng.random(), rng.uniform(0.2, 1), rng.scale(0.03, 0.16)
        if rng.chance(0.5):
            sketch.box(x, y, size / sketch.aspect, size * rng.uniform(0.5, 2))
        elif rng.chance(0.5):
            sketch.blob(x, y, size, 1, sketch.colour())
        else:
            dx, dy = rng.gauss(0, size) / sketch.aspect, rng.gauss(0, size)
            steps = np.arange(rng.randint(5, 16))[:, None] * rng.uniform(3, 7) / sketch.size * (1, 0.3)
            sketch.lines([[(x + sx, y + sy), (x + sx + dx, y + sy + dy)] for sx, sy in steps])


def _country(sketch: Sketch, rng: Rng) -> None:
    for _ in range(rng.randint(0, 4)):
        sketch.blob(rng.random(), rng.uniform(0, 0.4), rng.uniform(0.1, 0.3), 0.35, WHITE)
    horizon = rng.uniform(0.35, 0.7)
    for depth in range(rng.randint(1, 3)):
        roughness = rng.choice((0, 0.04, 0.15))
        ridge = [(x, horizon + 0.13 * depth + rng.uniform(-1, 1) * roughness) for x in np.linspace(-0.4, 1.4, 9)]
        sketch.shape(smooth([*ridge, (1.6, 1.6), (-0.6, 1.6)]))
    leaves = sketch.colour()
    for _ in range(rng.randint(0, 5)):
        x, y, size = rng.random(), rng.uniform(horizon, 1.05), rng.uniform(0.08, 0.3)
        sketch.box(x - 0.1 * size / sketch.aspect, y - 2 * size, 0.2 * size / sketch.aspect, 2 * size)
        sketch.blob(x, y - 2 * size, size, 0.9, leaves)
    tufts = [(rng.random(), rng.uniform(horizon + 0.1, 1)) for _ in range(30)]
    sketch.lines([[(x, y), (x + rng.uniform(-0.01, 0.01), y - 0.03)] for x, y in tufts])


def _corridor(sketch: Sketch, rng: Rng) -> None:
    """A street or a passage in perspective: long slanted lines, and uprights from edge to edge."""
    vanishing = np.array([rng.uniform(-0.1, 1.1), rng.uniform(0.25, 0.7)])
    top, far = rng.uniform(-1.5, -0.1), rng.uniform(0.1, 0.4)

    def towards(x: float, y: float, depth: float) -> np.ndarray:
        return vanishing + ((x, y) - vanishing) * depth

    sketch.shape([towards(-0.6, 1.3, 1), towards(-0.6, 1.3, far), towards(1.6, 1.3, far), towards(1.6, 1.3, 1)])
    for x in (-0.6, 1.6):
        depths = sorted([far, 1, *(rng.scale(far, 1) for _ in range(rng.randint(1, 5)))])
        for near, further in pairwise(depths):
            sketch.shape([towards(x, y, d) for y, d in ((top, near), (top, further), (1.3, further), (1.3, near))])
        rails = np.linspace(top, 1.3, rng.randint(3, 9))
        sketch.lines([[towards(x, y, far), towards(x, y, 1)] for y in rails])


def _town(sketch: Sketch, rng: Rng) -> None:
    ground, x = rng.uniform(0.7, 1.05), -0.05
    while x < 1:
        width, top = rng.uniform(0.2, 0.5) / max(1, sketch.aspect), rng.uniform(-0.15, 0.55)
        sketch.panes(x, top, width, ground - top, rng.randint(2, 3), rng.randint(3, 5))
        x += width * rng.uniform(0.9, 1.3)
    sketch.box(-0.1, ground, 1.2, 0.5)


def _room(sketch: Sketch, rng: Rng) -> None:
    floor, corner = rng.uniform(0.6, 0.95), rng.uniform(0.1, 0.9)
    side = rng.choice((-0.1, 1.1))
    sketch.shape([(corner, -0.1), (side, -0.1), (side, 1.1), (corner, 1.1)])
    sketch.shape([(corner, floor), (side, floor + 0.2), (side, 1.3), (1 - side, 1.3), (1 - side, floor)])
    sketch.lines([[(corner + (x - corner) * 0.6, floor + 0.1), (x, 1.1)] for x in np.linspace(-0.5, 1.5, 9)])
    for _ in range(rng.randint(1, 3)):
        _furnish(sketch, rng, floor)


def _furnish(sketch: Sketch, rng: Rng, floor: float) -> None:
    x, width = rng.uniform(-0.1, 0.85), rng.uniform(0.2, 0.5) / max(1, sketch.aspect * 0.7)
    thing = rng.choice(("door", "window", "window", "shelves", "table", "pole", "pole", "fence", "beam"))
    if thing == "door":
        top = rng.uniform(-0.1, 0.25)
        sketch.box(x, top, width, floor - top)
        sketch.box(x + 0.08 * width, top + 0.04, 0.84 * width, floor - top - 0.04)
    elif thing == "window":
        sketch.panes(x, rng.uniform(-0.05, 0.3), width, rng.uniform(0.25, 0.6), *rng.choices((1, 2, 3), k=2))
    elif thing == "shelves":
        sketch.panes(x, floor - 0.65, width, 0.65, 1, 4)
        for _ in range(10):
            sketch.box(x + width * rng.uniform(0.1, 0.8), floor - 0.1625 * rng.randint(1, 4) + 0.04, width / 12, 0.1)
    elif thing == "table":
        top = rng.uniform(0.6, 0.85)
        sketch.shape([(x, top), (x + 1.5 * width, top), (x + 1.8 * width, 1.1), (x - 0.3 * width, 1.1)])
    elif thing == "beam":
        y, slope, depth = rng.random(), rng.choice((0, rng.uniform(-0.3, 0.3))), rng.uniform(0.02, 0.08)
        sketch.shape([(-0.1, y), (1.1, y + slope), (1.1, y + slope + depth), (-0.1, y + depth)])
    else:
        lean, girth = rng.choice((0, 0, rng.uniform(-0.15, 0.15))), rng.uniform(8, 28) / sketch.size[0]
        colour, top = rng.choice((WHITE, BLACK, sketch.colour(), sketch.colour())), rng.choice((-0.1, -0.1, 0.4))
        for left in x + 0.1 + girth * rng.uniform(2, 4) * np.arange(1 if thing == "pole" else rng.randint(3, 9)):
            sketch.shape([(left + lean, top), (left + lean + girth, top), (left + girth, 1.1), (left, 1.1)], colour)


def add_props(pixels: np.ndarray, rng: Rng, ruled: bool) -> None:
    """Long straight lines in the art, which a model must not take for borders."""
    sketch = Sketch(pixels, rng)
    for _ in range(rng.count((3, 2, 1))):
        if rng.chance(0.55):
            _wall(sketch, rng, ruled)
        else:
            _furnish(sketch, rng, rng.uniform(0.8, 1.1))


def _wall(sketch: Sketch, rng: Rng, ruled: bool) -> None:
    """A wall, a pillar, a shadow or a counter: right across the picture, with other art on its far side."""
    upright = rng.chance(0.68)
    length = sketch.size[int(not upright)]
    start, lean = rng.uniform(0.1, 0.9), rng.choice((0, 0, rng.gauss(0, 0.03), rng.gauss(0, 0.25)))
    end = rng.choice((-0.5, 1.5, start + rng.scale(10, 90) / length, start + rng.scale(10, 90) / length))

    def edge(at: float, bow: float = 0) -> np.ndarray:
        along = np.linspace(-0.05, 1.05, 9)
        line = np.column_stack([at + lean * (along - 0.5) + bow * (along - 0.5) ** 2, along])
        return (line if upright else line[:, ::-1]) * sketch.size

    bow = rng.choice((0, 0, 0, 0, rng.uniform(-0.4, 0.4)))
    outline = np.concatenate([edge(start, bow), edge(end, bow)[::-1]])
    width, height = sketch.size.tolist()
    surface = rng.random()
    band = 0 < end < 1.4
    if surface < (0.35 if ruled or band else 0.6):  # the art goes on beyond it
        shade = rng.choice((rng.uniform(0.25, 0.75), rng.uniform(1.3, 2)))
        other = cv2.convertScaleAbs(sketch.pixels, alpha=shade, beta=40 * (shade > 1))
    elif surface < 0.45:
        other = cv2.flip(sketch.pixels, -1)
    else:
        colour = rng.choice((sketch.colour(), sketch.colour(), grey(rng.uniform(0, 255)), BLACK))
        colour = colour if ruled or band else mix(colour, WHITE, 0.4)  # a black one could hide a border
        other = wash(width, height, colour, mix(colour, sketch.colour(), rng.random()))
    blend(sketch.pixels, other, Window(0, 0, width, height).mask(outline))
    if rng.chance(0.6) and (ruled or band):
        mouldings = [start + np.sign(end - start) * rng.uniform(3, 25) / length for _ in range(rng.randint(0, 2))]
        stroke(sketch.pixels, [edge(at, bow) for at in (start, end, *mouldings)], sketch.ink, rng.choice((1, 1, 2)))


def draw_plain(rng: Rng, width: int, height: int, monochrome: bool) -> np.ndarray:
    if rng.chance(0.55 if monochrome else 0.12):
        return wash(width, height, WHITE)
    first = BLACK if rng.chance(0.22 if monochrome else 0.05) else rng.colour((0.1, 0.75), (0.5, 1))
    second = rng.choice((WHITE, mix(first, rng.colour(), 0.5), mix(first, BLACK, 0.6)))
    finish = rng.random()
    if finish < 0.4:
        return wash(width, height, first)
    if finish < 0.7:
        return wash(width, height, *rng.sample((first, second), 2))
    clouds = np.random.default_rng(rng.new_seed()).random((rng.randint(3, 12), rng.randint(3, 12), 1))
    coarse = (np.array(first) + np.subtract(second, first) * clouds).astype(np.uint8)
    return cv2.resize(cv2.resize(coarse, (64, 64), interpolation=cv2.INTER_CUBIC), (width, height))


def draw_effect(rng: Rng, width: int, height: int, monochrome: bool) -> np.ndarray:
    """Speed lines, focus lines, stripes, dots or sparkles."""
    pixels = draw_plain(rng, width, height, monochrome)
    ink = WHITE if pixels[height // 2, width // 2].mean() < 110 else grey(rng.uniform(0, 110))
    np_rng = np.random.default_rng(rng.new_seed())
    size, count = np.array([width, height]), rng.randint(30, 110)
    reach = float(np.hypot(width, height))
    effect = rng.choice(("focus", "focus", "speed", "speed", "dots", "sparkles", "stripes"))
    if effect == "focus":
        centre, angles = size * np_rng.uniform(0.3, 0.7, 2), np_rng.uniform(0, 2 * np.pi, count)
        rays = np.column_stack([np.cos(angles), np.sin(angles)])
        starts = centre + rays * size * np_rng.uniform(0.2, 0.5, (count, 1))
        stroke(pixels, np.stack([starts, centre + rays * reach], axis=1), ink, 1)
    elif effect == "speed":
        angle = rng.choice((0, np.pi / 2, rng.uniform(0, np.pi)))
        along = np.array([np.cos(angle), np.sin(angle)]) * np_rng.uniform(0.1, 0.7, (count, 1)) * reach
        middles = np_rng.random((count, 2)) * size
        stroke(pixels, np.stack([middles - along, middles + along], axis=1), ink, rng.choice((1, 1, 2)))
    elif effect == "stripes":
        pitch, lean = rng.scale(14, 90), rng.choice((0, 0, rng.uniform(-0.3, 0.3))) * height
        bar, colour = pitch * rng.uniform(0.25, 0.6), rng.choice((ink, BLACK))
        for x in np.arange(-abs(lean) - pitch * rng.random(), width + abs(lean), pitch):
            fill(pixels, [(x, -2), (x + bar, -2), (x + bar + lean, height + 2), (x + lean, height + 2)], colour)
    elif effect == "dots":
        pitch = rng.randint(8, 30)
        tile = np.zeros((pitch, pitch), np.uint8)
        cv2.circle(tile, (pitch // 2, pitch // 2), max(1, pitch // 7), 255, -1)
        pixels[np.tile(tile, (height // pitch + 1, width // pitch + 1))[:height, :width] > 0] = ink
    else:
        spots = np_rng.random((count // 3, 3)) * (width, height, 0.08 * reach)
        stroke(pixels, [oval(x, y, r, r, rng.choice((5, 24, 24))) for x, y, r in spots], ink, 1, closed=True)
    return pixels
