"""Pictures, screens, signs and doors inside a frame: closed rectangles that a model must not take for insets."""

import cv2
import numpy as np

from comicpage.geometry import box_corners
from procgen.figures.puppets import Puppet, draw_puppet
from procgen.render.backdrops import Sketch, draw_place
from procgen.render.primitives import Window, blend, fill, stroke, wash
from procgen.rng import BLACK, WHITE, Rng, mix

SMALLEST = 14  # pixels a side
FITTINGS = {"moulding": 3.0, "stand": 1.5, "cord": 1.0, "depth": 1.5, "bare": 1.2}


def add_posters(pixels: np.ndarray, rng: Rng) -> None:
    """Hang one to three of a kind on a backdrop."""
    sketch = Sketch(pixels, rng)
    fitting, content = rng.pick(FITTINGS), rng.choice(("place", "face", "face", "writing", "writing", "blank"))
    if fitting == "bare" and content in ("place", "face"):
        fitting = "moulding"  # a bare picture is what an inset looks like
    count, lean = rng.count((5, 2, 1)), rng.choice((0, 0, rng.gauss(0, 0.12)))
    for _ in range(count):
        size = sketch.size.min() * rng.uniform(0.2, 0.65) / count**0.5 * np.array([rng.scale(0.65, 1.6), 1])
        if size.min() < SMALLEST:
            continue
        low = (sketch.size - size) * (rng.uniform(-0.1, 1.1), rng.uniform(0, 0.9))
        quad = box_corners((*low, *(low + size)))
        quad[:, 1] += lean * size[0] * np.array([-0.5, 0.5, -0.1, 0.1])  # perspective
        _fitting(sketch, rng, quad, fitting)
        _paste(pixels, _content(sketch, rng, content, *size.astype(int).tolist()), quad)
        stroke(pixels, [quad], mix(sketch.ink, WHITE, 0.3 * (fitting == "bare")), 1, closed=True)


def _fitting(sketch: Sketch, rng: Rng, quad: np.ndarray, fitting: str) -> None:
    centre, size = quad.mean(0), np.ptp(quad, axis=0)
    top, foot = quad[:2].mean(0), quad[2:].mean(0)
    if fitting == "stand":
        half, drop = np.array([size[0] * rng.uniform(0.03, 0.12), 0]), np.array([0, size[1] * rng.uniform(0.2, 2)])
        sketch.shape(np.array([foot - half, foot + half, foot + half + drop, foot - half + drop]) / sketch.size)
    elif fitting == "cord":
        stroke(sketch.pixels, [[quad[0], top - (0, 0.3 * size[1]), quad[1]]], sketch.ink, 1)
    elif fitting == "depth":
        back = size.min() * np.array([rng.uniform(0.08, 0.3), -rng.uniform(0.05, 0.2)])
        for edge in (quad[:2], quad[1:3]):
            sketch.shape(np.concatenate([edge, edge[::-1] + back]) / sketch.size)
    if fitting == "moulding" or (fitting != "bare" and rng.chance(0.7)):
        rim = np.sign(quad - centre) * max(3, size.min() * rng.uniform(0.04, 0.14))
        sketch.shape((quad + rim) / sketch.size, rng.choice((None, None, BLACK)))


def _content(sketch: Sketch, rng: Rng, kind: str, width: int, height: int) -> np.ndarray:
    if kind == "place":
        return draw_place(rng, width, height)
    picture = wash(width, height, rng.choice((WHITE, sketch.colour())))
    if kind == "face":
        figure, scale = np.zeros((height, width, 4), np.uint8), height * rng.uniform(0.2, 0.35)
        puppet = Puppet.named(f"{rng.choice(('stick', 'puppet'))}-{rng.new_seed()}")
        draw_puppet(figure, puppet, rng.new_seed(), np.array([[scale, 0, width / 2], [0, scale, 0.55 * height]]))
        blend(picture, np.ascontiguousarray(figure[..., :3]), np.ascontiguousarray(figure[..., 3]))
    elif kind == "writing":  # scribbles: lettering that can be read would need a box
        pitch = height / rng.uniform(3, 9)
        for y in np.arange(pitch, height - 0.5 * pitch, pitch):
            xs = np.arange(0.1 * width, width * rng.uniform(0.5, 0.9), 3)
            stroke(picture, [[(x, y + rng.uniform(-0.2, 0.2) * pitch) for x in xs]], sketch.ink, 1)
    elif rng.chance(0.5):  # a glint on glass
        fill(picture, np.array([(0.5, 0), (0.75, 0), (0.3, 1), (0.05, 1)]) * (width, height), WHITE)
    return picture


def _paste(pixels: np.ndarray, picture: np.ndarray, quad: np.ndarray) -> None:
    window = Window.around(quad, Window(0, 0, pixels.shape[1], pixels.shape[0]))
    if not window.empty:
        corners = box_corners((0, 0, picture.shape[1], picture.shape[0]))
        warp = cv2.getPerspectiveTransform(corners.astype(np.float32), (quad - window.origin).astype(np.float32))
        placed = cv2.warpPerspective(picture, warp, (window.width, window.height), borderMode=cv2.BORDER_REPLICATE)
        blend(window.of(pixels), placed, window.mask(quad))
