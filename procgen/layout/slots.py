"""Turns cells into frames that bleed, lose their borders, overlap and take other shapes."""

import numpy as np
import shapely
from shapely import affinity

from comicpage.geometry import ring_of
from procgen.layout.cells import Cell
from procgen.plan import Slot
from procgen.rng import Rng
from procgen.style import Style

ROUND_CORNERS = 32


def slots_of(rng: Rng, style: Style, cells: list[Cell]) -> list[Slot]:
    full_bleed = rng.chance(style.full_bleed)
    slots: list[Slot] = []
    for cell in cells:
        in_run = bool(slots) and slots[-1].kind == "open" and style.negative > 0
        kind, bleed = "inked", style.bleed
        tall = len(cells) > 2 and cell.size[1] > 1.7 * cell.size[0]  # where a figure often stands in for a frame
        if rng.chance(max(style.negative * (1 + 3 * tall), 0.18 * in_run)):
            kind = "open"
            # Two frames that both filled a gutter would have nothing between them.
            if not in_run and not any(s.kind == "painted" for s in slots) and rng.chance(0.4):
                kind, bleed, cell = "painted", min(1, 4 * style.bleed), cell.filling_gutters()
        elif len(cells) > 3 and rng.chance(style.blank):
            kind = "blank"
        shares = any(side.gap < 0 and side.margin is None and cell.touches(side) for side in cell.sides)
        margins = cell.margins()
        if full_bleed:  # even here a frame may stop short, and the paper that it leaves is no frame
            kept = rng.choice(margins) if margins and len(cells) > 1 and rng.chance(0.16) else None
            cell = cell.bleeding([margin for margin in margins if margin != kept])
        elif margins and rng.chance(bleed):
            cell = cell.bleeding(margins if rng.chance(0.55) else [rng.choice(margins)])
        if shares and kind != "inked":
            # Its neighbours' lines bound it, unless a neighbour has none either.
            lone = all(slot.kind == "inked" for slot in slots)
            kind = "painted" if lone and kind != "blank" else "inked"
        slots.append(Slot(cell.corners, kind, tags={"shared_border"} if shares else set()))
    return slots


def stagger(rng: Rng, slots: list[Slot], unit: float, gutter: float) -> None:
    """Pull some frames back from their places, and push others over their neighbours."""
    halo = rng.choice((0, 0, gutter))
    halo_inked = rng.chance(0.4)
    everything = np.concatenate([slot.outline for slot in slots])
    for slot in slots:
        if slot.kind != "inked" or slot.tags or not rng.chance(0.55):
            continue
        low, high = slot.outline.min(0), slot.outline.max(0)
        moves = [rng.uniform(-0.22, 0.17) if rng.chance(0.4) else 0 for _ in range(4)]
        if rng.chance(0.2):  # one corner goes well into a neighbour
            moves[rng.choice((0, 2))], moves[rng.choice((1, 3))] = rng.uniform(0.1, 0.35), rng.uniform(0.1, 0.35)
        reach = np.minimum(high - low, 0.45 * unit)
        new_low = np.maximum(low - reach * moves[:2], everything.min(0))
        new_high = np.minimum(high + reach * moves[2:], everything.max(0))
        slot.outline = new_low + (slot.outline - low) * (new_high - new_low) / (high - low)
        if max(moves) > 0:
            slot.layer, slot.halo = 1 + max(other.layer for other in slots), halo
            slot.halo_inked = halo_inked
            if rng.chance(0.15):
                slot.outline = ring_of(affinity.rotate(shapely.Polygon(slot.outline), rng.uniform(-6, 6)))


def make_round(rng: Rng, slots: list[Slot]) -> None:
    squarish = [s for s in _boxes(slots, 0) if 0.6 < np.divide(*np.ptp(s.outline, axis=0)) < 1.6]
    if squarish:
        slot = rng.choice(squarish)
        slot.outline = _ellipse(slot.outline.min(0), slot.outline.max(0))
        slot.kind = rng.choice(("inked", "inked", "painted"))


def overlap_round(rng: Rng, slots: list[Slot], unit: float, gutter: float) -> None:
    """Make a frame a circle about as tall as its row. Its neighbours reach in under it, or cut it off."""
    boxes = _boxes(slots, 0.17 * unit)
    choices = [(slot, beside) for slot in boxes if (beside := _beside(slot, boxes, 4 * gutter))]
    if not (choices := [(s, beside) for s, beside in choices if 0.55 < np.divide(*np.ptp(s.outline, axis=0)) < 1.7]):
        return
    slot, neighbours = rng.choice(choices)
    low, high = slot.outline.min(0), slot.outline.max(0)
    radii = (high - low)[1] / 2 * rng.uniform(0.9, 1.1) * np.array([rng.choice((1, 1, rng.uniform(0.85, 1.2))), 1])
    centre = (low + high) / 2
    sides = [int(np.sign(other.outline[:, 0].mean() - centre[0])) for other in neighbours]
    if len(neighbours) == 1:  # against the margin
        centre[0] = (low if sides[0] > 0 else high)[0] + sides[0] * radii[0]
    edges = [centre[0] + side * radii[0] * rng.uniform(0.25, 0.95) for side in sides]
    on_top = rng.chance(0.45)
    if not on_top:
        edges = [centre[0] + side * radii[0] * rng.uniform(0.45, 0.95) for side in sides]
    for other, side, edge in zip(neighbours, sides, edges, strict=True):
        if ((other.outline[:, 0] - centre[0]) * side).max() < radii[0] + 0.14 * unit:
            return  # too little of it would show
        near = (other.outline[:, 0] - other.outline[:, 0].mean()) * side < 0
        other.outline = np.column_stack([np.where(near, edge, other.outline[:, 0]), other.outline[:, 1]])
    slot.outline = _ellipse(centre - radii, centre + radii)
    if not on_top:
        cuts = shapely.union_all([shapely.Polygon(other.outline) for other in neighbours])
        cuts = cuts.buffer(rng.choice((-1, -1, gutter)), join_style="mitre")
        slot.outline = ring_of(shapely.Polygon(slot.outline).difference(cuts))
        slot.kind = rng.choice(("inked", "inked", "painted"))
        return
    slot.layer = 1 + max(other.layer for other in slots)
    slot.halo = rng.choice((0, gutter / 2, gutter, gutter))
    slot.halo_inked = rng.chance(0.75)


def _beside(slot: Slot, boxes: list[Slot], widest: float) -> list[Slot]:
    """Those of its own height that lie next to it."""
    (x0, y0), (x1, y1) = slot.outline.min(0), slot.outline.max(0)
    spans = [(other, *other.outline.min(0), *other.outline.max(0)) for other in boxes if other is not slot]
    return [
        other
        for other, left, top, right, bottom in spans
        if abs(top - y0) + abs(bottom - y1) < 2 and min(abs(left - x1), abs(x0 - right)) < widest
    ]


def carve_l_shape(rng: Rng, slots: list[Slot], unit: float, gutter: float) -> None:
    """Give one corner of a large frame to a small one, with a gutter between them."""
    if not (roomy := _boxes(slots, 0.33 * unit)):
        return
    slot = rng.choice(roomy)
    low, high = slot.outline.min(0), slot.outline.max(0)
    size = (high - low) * [rng.uniform(0.33, 0.55) for _ in range(2)]
    first = rng.chance(0.5)
    corner = shapely.box(*low, *(low + size)) if first else shapely.box(*(high - size), *high)
    rest = shapely.Polygon(slot.outline).difference(corner.buffer(gutter, join_style="mitre"))
    slot.outline = ring_of(rest.simplify(0.01))
    slots.insert(slots.index(slot) + (not first), Slot(ring_of(corner), layer=slot.layer))


def add_inset(rng: Rng, slots: list[Slot], unit: float, gutter: float) -> None:
    hosts = [s for s in slots if s.kind in ("inked", "painted") and np.ptp(s.outline, axis=0).min() > 0.26 * unit]
    if not (hosts := [host for host in hosts if "inset" not in host.tags]):
        return
    host = rng.choices(hosts, [shapely.Polygon(s.outline).area ** 2 for s in hosts])[0]
    low, high = np.maximum(host.outline.min(0), 0), host.outline.max(0)
    size = np.maximum((high - low) * [rng.uniform(0.17, 0.48) for _ in range(2)], 0.12 * unit)
    if rng.chance(0.25):  # nearly as long as the frame's shorter side
        size[(high - low).argmin()] = (high - low).min() * rng.uniform(0.6, 0.8)
        size[(high - low).argmax()] = (high - low).max() * rng.uniform(0.22, 0.38)
    place = np.array([rng.choice((0.0, 1.0, rng.random())), rng.choice((0.0, 1.0, 1.0, rng.random()))])
    clearance = rng.choice((0.015, 0.025, 0.04, 0.08, -0.03, -0.06, 0, 0, 0)) * unit
    start = low + clearance + place * (high - low - size - 2 * clearance)
    shape = shapely.box(*start, *(start + size))
    if rng.chance(0.1):
        shape = shapely.Polygon(_ellipse(start, start + size.mean()))
    elif rng.chance(0.3):
        shape = rng.choice((affinity.rotate, affinity.skew))(shape, rng.sign() * rng.uniform(3, 15))
    if not clearance:  # flush with a side or a corner, where it shares its host's border
        shape = shape.intersection(shapely.Polygon(host.outline))
    if shape.area < 0.6 * size.prod():
        return
    for other in slots:
        covered = shape.intersection(shapely.Polygon(other.outline)).area
        if covered > ("inset" not in other.tags) * 0.33 * shapely.Polygon(other.outline).area:
            return
    layer = 1 + max(slot.layer for slot in slots)
    inset = Slot(ring_of(shape), layer=layer, halo=rng.choice((0, gutter)), tags={"inset"})
    inset.halo_inked = clearance != 0 and rng.chance(0.4)  # flush, that would draw an L-shaped frame
    slots.insert(slots.index(host) + bool(place.max() > 0), inset)


def _boxes(slots: list[Slot], shortest: float) -> list[Slot]:
    """The bordered upright rectangles that have a gutter all round."""
    return [
        slot
        for slot in slots
        if slot.kind == "inked"
        and not slot.tags
        and slot.outline.min() >= 0
        and np.ptp(slot.outline, axis=0).min() > shortest
        and shapely.Polygon(slot.outline).area > 0.9999 * np.ptp(slot.outline, axis=0).prod()
    ]


def _ellipse(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, ROUND_CORNERS, endpoint=False)
    return (low + high) / 2 + (high - low) / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
