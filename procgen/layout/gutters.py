"""Gutters that are not straight strips of paper: curved, jagged and black ones."""

from itertools import pairwise

import numpy as np
import shapely
from shapely.ops import split

from comicpage.geometry import ring_of
from procgen.plan import Slot
from procgen.rng import Rng

CURVE_POINTS = 17


def bend_gutter(rng: Rng, slots: list[Slot], widest: float, jagged: bool) -> None:
    """Redraw one gutter, of at most `widest` pixels, that two neighbours share from end to end."""
    plain = [slot for slot in slots if slot.kind == "inked" and not slot.tags and len(slot.outline) == 4]
    pairs = [(pair, ends) for pair in pairwise(plain) if (ends := _facing_corners(*pair, widest)) is not None]
    if not pairs:
        return
    pair, ends = rng.choice(pairs)
    start, end = ends.mean(1)
    gap = np.linalg.norm(ends[0, 0] - ends[0, 1])
    shapes = [shapely.Polygon(slot.outline) for slot in pair]
    length = np.linalg.norm(end - start)
    along, offsets = (_zigzag if jagged else _curve)(rng)
    depth = min(length, *(shape.area / length for shape in shapes))
    normal = (end - start)[::-1] * (1, -1) / length
    # It runs on past both ends, so that it parts the pair.
    along, offsets = np.array([-0.3, *along, 1.3]), np.pad(offsets, 1, "edge")
    path = shapely.LineString(start + along[:, None] * (end - start) + depth * offsets[:, None] * normal)
    pieces = split(shapely.union_all(shapes).convex_hull, path).geoms
    if len(pieces) != 2:
        return
    gutter = path.buffer(gap / 2, join_style="mitre")
    for slot, shape in zip(pair, shapes, strict=True):
        piece = max(pieces, key=lambda piece, shape=shape: piece.intersection(shape).area)  # type: ignore[misc]
        slot.outline = ring_of(piece.difference(gutter).simplify(0.3))


def _facing_corners(first: Slot, second: Slot, widest: float) -> np.ndarray | None:
    """(2, 2, 2): at each end of their gutter, one corner of each."""
    near = np.argwhere(np.linalg.norm(first.outline[:, None] - second.outline, axis=2) < widest)
    return np.array([(first.outline[i], second.outline[j]) for i, j in near]) if len(near) == 2 else None


def _curve(rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Places along a gutter from 0 to 1, and its offsets there as shares of a frame's depth."""
    along = np.linspace(0, 1, CURVE_POINTS)
    half_waves = rng.choice((1, 1, 1, 2, 3))
    offsets = np.sin(half_waves * np.pi * along) * rng.sign() * rng.uniform(0.06, 0.25) / half_waves
    return along, offsets - offsets.mean() + rng.gauss(0, 0.12) * (along - 0.5)


def _zigzag(rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    reach = rng.sign() * rng.uniform(0.05, 0.16)
    if rng.chance(0.55):  # a step, or a bolt of lightning
        at, lean = rng.uniform(0.25, 0.75), rng.choice((0, 1))
        return np.array([0, at, at - 0.04 * lean, 1]), reach * np.array([1 - lean, 1, -1, lean - 1])
    count = rng.randint(4, 12)
    return np.linspace(0, 1, count), np.array([(-1) ** i * rng.uniform(0.3, 1) for i in range(count)]) * reach / 2.5


def black_backing(rng: Rng, slots: list[Slot], width: int, height: int, gutter: float) -> np.ndarray | None:
    """A black ground behind the live area, or behind the frames above or below some row, as in a flashback."""
    if len(slots) < 2:
        return None
    corners = np.concatenate([slot.outline for slot in slots])
    rim = rng.choice((0, gutter))
    low, high = corners.min(0) - rim, corners.max(0) + rim
    if rng.chance(0.5):
        at = rng.choice(slots[1:]).outline[:, 1].min() - gutter / 2
        low, high = ((-9, at), (width + 9, height + 9)) if rng.chance(0.5) else ((-9, -9), (width + 9, at))
    ground = shapely.box(*low, *high)
    for slot in slots:
        if slot.kind in ("open", "blank") and ground.intersects(shapely.Polygon(slot.outline)):
            slot.kind, slot.standing = "inked", False  # they are made of bare paper
    return ring_of(ground)
