"""Round frames, and others that are no rectangles."""

import numpy as np
import shapely

from comicpage.geometry import bounds_of, ring_of
from procgen.layout.slots import boxes_of
from procgen.plan import Slot
from procgen.rng import Rng

ROUND_CORNERS = 32


def ellipse(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, ROUND_CORNERS, endpoint=False)
    return (low + high) / 2 + (high - low) / 2 * np.column_stack([np.cos(angles), np.sin(angles)])


def make_round(rng: Rng, slots: list[Slot]) -> None:
    squarish = [s for s in boxes_of(slots, 0) if 0.6 < np.divide(*np.ptp(s.outline, axis=0)) < 1.6]
    if squarish:
        slot = rng.choice(squarish)
        slot.outline = ellipse(slot.outline.min(0), slot.outline.max(0))
        slot.kind = rng.choice(("inked", "inked", "painted"))


def reshape(rng: Rng, slots: list[Slot], unit: float) -> None:
    """Give a frame another outline inside its own, or another edge."""
    if not (boxes := [slot for slot in boxes_of(slots, 0.15 * unit) if slot.edge == "plain"]):
        return
    slot, kind = rng.choice(boxes), rng.choice(("barrel", "barrel", "arch", "octagon", "cloud", "cloud", "torn"))
    if kind in ("cloud", "torn"):
        slot.edge = kind
        return
    low, high = slot.outline.min(0), slot.outline.max(0)
    size, shape = high - low, shapely.Polygon(slot.outline)
    if kind == "barrel":
        beyond = size * np.where(size < size.max(), rng.uniform(0.08, 0.45), 0)
        shape = shape.intersection(shapely.Polygon(ellipse(low - beyond, high + beyond)))
        slot.kind = rng.choice(("inked", "painted"))
    else:
        radius = size.min() * (rng.uniform(0.25, 0.48) if kind == "arch" else rng.uniform(0.1, 0.25))
        shape = shape.buffer(-radius, join_style="mitre").buffer(radius, quad_segs=5 if kind == "arch" else 1)
        if kind == "arch":  # square at the foot, or at one side
            start = low + size * rng.choice(((0, 0.5), (0, 0.5), (0.5, 0)))
            shape = shape.union(shapely.box(*start, *high)).convex_hull
    slot.outline = ring_of(shape.simplify(0.2))


def overlap_round(rng: Rng, slots: list[Slot], unit: float, gutter: float) -> None:
    """Make a frame a circle about as tall as its row. Its neighbours reach in under it, or cut it off."""
    boxes = boxes_of(slots, 0.17 * unit)
    choices = [(slot, beside) for slot in boxes if (beside := _beside(slot, boxes, 4 * gutter))]
    if not (choices := [(s, beside) for s, beside in choices if 0.5 < np.divide(*np.ptp(s.outline, axis=0)) < 1.8]):
        return
    slot, neighbours = rng.choice(choices)
    low, high = slot.outline.min(0), slot.outline.max(0)
    on_top = rng.chance(0.5)
    growth = rng.uniform(1.05, 1.25) if on_top and rng.chance(0.25) else rng.uniform(0.92, 1.04)
    radii = (high - low)[1] / 2 * growth * np.array([rng.choice((1, 1, rng.uniform(0.85, 1.2))), 1])
    centre = (low + high) / 2
    sides = [int(np.sign(other.outline[:, 0].mean() - centre[0])) for other in neighbours]
    if len(neighbours) == 1:  # against the margin
        centre[0] = (low if sides[0] > 0 else high)[0] + sides[0] * radii[0]
    if any(
        ((other.outline[:, 0] - centre[0]) * side).max() < radii[0] + 0.14 * unit
        for other, side in zip(neighbours, sides, strict=True)
    ):
        return  # too little of a neighbour would show
    for other, side in zip(neighbours, sides, strict=True):
        edge = centre[0] + side * radii[0] * rng.uniform(0.25 if on_top else 0.5, 0.97)
        near = (other.outline[:, 0] - other.outline[:, 0].mean()) * side < 0
        other.outline = np.column_stack([np.where(near, edge, other.outline[:, 0]), other.outline[:, 1]])
    slot.outline = ellipse(centre - radii, centre + radii)
    if not on_top:
        cuts = shapely.union_all([shapely.Polygon(other.outline) for other in neighbours])
        cuts = cuts.buffer(rng.choice((-1, -1, gutter)), join_style="mitre")
        slot.outline = ring_of(shapely.Polygon(slot.outline).difference(cuts))
        slot.kind = rng.choice(("inked", "inked", "painted"))
        return
    slot.layer = 1 + max(other.layer for other in slots)
    slot.halo = rng.choice((0, gutter / 2, gutter, gutter))
    slot.halo_inked = rng.chance(0.75)
    slot.heavier = rng.choice((1, 1, 2))


def _beside(slot: Slot, boxes: list[Slot], widest: float) -> list[Slot]:
    """Those that lie next to it, and are as tall or taller."""
    x0, y0, x1, y1 = bounds_of(slot.outline)
    spans = [(other, *bounds_of(other.outline)) for other in boxes if other is not slot]
    return [
        other
        for other, left, top, right, bottom in spans
        if top < y0 + 1 and bottom > y1 - 1 and min(abs(left - x1), abs(x0 - right)) < widest
    ]
