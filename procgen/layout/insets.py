"""Frames that lie on other frames."""

import numpy as np
import shapely
from shapely import affinity

from comicpage.geometry import bounds_of, box_corners, ring_of
from procgen.layout.cells import Cell
from procgen.layout.rounds import ellipse
from procgen.plan import Slot
from procgen.rng import Rng

MOST_COVERED = 0.33  # of a frame, by one inset


def add_insets(rng: Rng, slots: list[Slot], area: Cell, unit: float, gutter: float) -> None:
    """Lay one small frame on a large one, or a row of them."""
    if not (hosts := _hosts(slots, 0.24 * unit)):
        return
    host = rng.choices(hosts, [shapely.Polygon(s.outline).area ** 1.5 for s in hosts])[0]
    low, high = np.maximum(host.outline.min(0), 0), host.outline.max(0)
    room, along = high - low, int((high - low).argmax())
    size = np.maximum(room * [rng.uniform(0.2, 0.48) for _ in range(2)], 0.13 * unit)
    count = rng.randint(2, 4) if room.min() > 0.4 * unit and rng.chance(0.3) else 1
    if count > 1:
        along = rng.choice((0, 0, 0, 1))
        size[along] = min(size[along], 0.85 * room[along] / count - gutter)
    elif rng.chance(0.3):  # nearly as long as the frame's shorter side
        size[1 - along], size[along] = room.min() * rng.uniform(0.55, 0.85), room.max() * rng.uniform(0.2, 0.38)
    step = (size + gutter) * (np.arange(2) == along)
    place = np.array([rng.choice((0.0, 1.0, rng.random())), rng.choice((0.0, 1.0, 1.0, rng.random()))])
    clearance = rng.choice((0.012, 0.02, 0.03, 0.045, 0.08, -0.03, -0.06, 0, 0)) * unit
    start = low + clearance + place * (room - size - (count - 1) * step - 2 * clearance)
    if count == 1 and clearance and rng.chance(0.22):  # astride a gutter
        axis = rng.randrange(2)
        moved = rng.choice((low, high))[axis] - size[axis] * rng.uniform(0.3, 0.7)
        if area.corners[:, axis].min() < moved < area.corners[:, axis].max() - size[axis]:
            start[axis] = moved
    form = rng.pick({"upright": 6, "round": 0.9, "turned": 1.8, "skewed": 0.8})
    halo, heavier = rng.choice((0, gutter)), rng.choice((1, 1, 1.5, 2.2))
    halo_inked = (clearance != 0 or count > 1) and rng.chance(0.4)  # flush, one would draw an L-shaped frame
    at = slots.index(host) + bool(place.max() > 0)
    for number in range(count):
        shape = _formed(rng, form, start + number * step, size)
        if not clearance:  # flush with a side or a corner, where it shares its host's border
            shape = shape.intersection(shapely.Polygon(host.outline))
        if shape.area > 0.6 * size.prod() and all(_may_cover(shape, other) for other in slots):
            layer = 1 + max(slot.layer for slot in slots)
            slots.insert(at, Slot(ring_of(shape), "inked", layer, halo, halo_inked, {"inset"}, heavier=heavier))
            at += 1


def add_corner_inset(rng: Rng, slots: list[Slot], unit: float, gutter: float) -> None:
    """Give a frame's corner to a small one with slanted sides, parted from it by a thin line, as manga does."""
    if not (hosts := _hosts(slots, 0.22 * unit)):
        return
    host = rng.choice(hosts)
    low, high = np.maximum(host.outline.min(0), 0), host.outline.max(0)
    place = np.array([rng.random() < 0.5, rng.random() < 0.6])
    size = np.maximum((high - low) * [rng.uniform(0.22, 0.5) for _ in "xy"], 0.12 * unit)
    lean = [rng.choice((0, rng.uniform(-0.3, 0.3))), rng.sign() * rng.uniform(0.08, 0.35)][:: rng.sign()]
    corners = np.array([(-1, -1), (1 + 2 * lean[0], -1), (1, 1), (-1, 1 + 2 * lean[1])]) * size * np.where(place, -1, 1)
    shape = shapely.Polygon(np.where(place, high, low) + corners).intersection(shapely.Polygon(host.outline))
    if shape.area > 0.6 * size.prod() and all(_may_cover(shape, other) for other in slots):
        layer, halo = 1 + max(slot.layer for slot in slots), rng.choice((0, 0, 0, gutter / 2))
        inset = Slot(ring_of(shape), "inked", layer, halo, tags={"inset"}, heavier=rng.choice((0.6, 1, 1)))
        slots.insert(slots.index(host) + bool(place.any()), inset)


def _hosts(slots: list[Slot], shortest: float) -> list[Slot]:
    roomy = [s for s in slots if s.kind in ("inked", "painted") and np.ptp(s.outline, axis=0).min() > shortest]
    return [slot for slot in roomy if "inset" not in slot.tags and slot.stage is None]


def _formed(rng: Rng, form: str, start: np.ndarray, size: np.ndarray) -> shapely.Polygon:
    if form == "round":
        return shapely.Polygon(ellipse(start, start + size.mean()))
    shape = shapely.box(*start, *(start + size))
    if form == "upright":
        return shape
    return (affinity.rotate if form == "turned" else affinity.skew)(shape, rng.sign() * rng.uniform(3, 15))


def _may_cover(shape: shapely.Geometry, slot: Slot) -> bool:
    below = shapely.Polygon(slot.outline)
    return shape.intersection(below).area <= ("inset" not in slot.tags) * MOST_COVERED * below.area


def underlay(rng: Rng, slots: list[Slot], area: Cell, gutter: float) -> bool:
    """Spread a wide frame to the page's edges, and under some or all of the others. False if none will do."""
    wide = [s for s in slots if (np.ptp(s.outline, axis=0) > area.size * (0.9, 0.25)).all()]
    if len(slots) < 2 or not wide or any("shared_border" in slot.tags for slot in slots):
        return False
    host = rng.choice(wide)
    x0, y0, x1, y1 = bounds_of(area.bleeding(area.margins()).corners)
    (_, top, _, bottom), live = bounds_of(host.outline), bounds_of(area.corners)
    if bottom - top < 0.4 * area.size[1] or rng.chance(0.4):  # it ends partway under the next row
        above, below = (rng.uniform(0.04, 0.14) * area.size[1] for _ in range(2))
        y0, y1 = (top - above if top - above > live[1] else y0), (bottom + below if bottom + below < live[3] else y1)
    host.stage, host.outline, host.kind = host.outline, box_corners((x0, y0, x1, y1)), "painted"
    ground = shapely.Polygon(host.outline)
    halo, heavier = rng.choice((0, gutter / 2, gutter)), rng.choice((1, 1.5, 2))
    rim = max(0, 0.06 * area.size[0] - min(side.gap for side in area.sides))  # enough of it must show beside them
    within = shapely.box(live[0] + rim, live[1], live[2] - rim, live[3])
    for slot in slots:
        shape = shapely.Polygon(slot.outline)
        if slot is not host and ground.intersects(shape):
            if (kept := shape.intersection(within)).area > 0.4 * shape.area:
                slot.outline = ring_of(kept)
            slot.kind, slot.layer, slot.halo, slot.heavier, slot.standing = "inked", 1, halo, heavier, False
            slot.tags = {"inset"} if ground.contains(shapely.Polygon(slot.outline)) else set()
    return True
