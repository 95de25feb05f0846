"""Turns cells into frames that bleed, lose their borders, overlap and take other shapes."""

import numpy as np
import shapely
from shapely import affinity

from comicpage.geometry import bounds_of, box_corners, next_corners, ring_of
from procgen.layout.cells import Cell
from procgen.plan import Slot
from procgen.rng import Rng
from procgen.style import Style


def slots_of(rng: Rng, style: Style, cells: list[Cell], standing: Cell | None = None) -> list[Slot]:
    """`standing` is the cell, if any, that a figure fills in place of a frame."""
    full_bleed = rng.chance(style.full_bleed)
    slots: list[Slot] = []
    for cell in cells:
        in_run = any(slot.kind == "open" for slot in slots[-3:])
        rarer = 0.25 if in_run else 1  # little shows where one borderless frame ends and the next begins
        kind, bleed, stands = "inked", style.bleed, cell is standing
        tall = len(cells) > 2 and cell.size[1] > 1.7 * cell.size[0]  # where a figure often stands in for a frame
        if stands:
            kind, bleed = "open", 0
        elif not standing and len(cells) > 1 and rng.chance(style.negative * (1 + 2 * tall) * rarer):
            kind, bleed = "open", 0  # nothing would show that it bleeds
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
        if shares and kind != "inked" and not stands:
            # Its neighbours' lines bound it, unless a neighbour has none either.
            lone = all(slot.kind == "inked" for slot in slots)
            kind = "painted" if lone and kind != "blank" else "inked"
        slots.append(Slot(cell.corners, kind, tags={"shared_border"} if shares else set(), standing=stands))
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


def unsettle(rng: Rng, slots: list[Slot], gutter: float) -> None:
    """Move corners as a hand does that has no ruler, but not so far that a gutter closes."""
    for slot in slots:
        if len(slot.outline) == 4 and not (slot.tags or slot.caption) and slot.outline.min() >= 0:
            size = np.hypot(*(next_corners(slot.outline) - slot.outline).T).min()
            moves = [[rng.uniform(-0.3 * gutter, 0.035 * size) for _ in "xy"] for _ in range(4)]
            moved = slot.outline + np.sign(slot.outline.mean(0) - slot.outline) * moves
            slot.outline = moved if shapely.Polygon(moved).is_valid else slot.outline  # a short side may cross


def attach_captions(rng: Rng, style: Style, slots: list[Slot], unit: float) -> None:
    """Set aside one side of some frames for a band or a column of narration, which belongs to the frame."""
    legends, parting = rng.chance(style.legends), rng.pick({"line": 5, "hairline": 2.5, "open": 1.5})
    depth = rng.uniform(0.03, 0.08) * unit
    for slot in boxes_of(slots, 0.16 * unit):
        ends, shape = np.reshape(bounds_of(slot.outline), (2, 2)), shapely.Polygon(slot.outline)
        if slot.stage is not None or slot.edge != "plain" or not (legends or rng.chance(style.band)):
            continue
        if any(other.layer > slot.layer and shape.intersects(shapely.Polygon(other.outline)) for other in slots):
            continue
        size = ends[1] - ends[0]
        if legends:
            axis, end, band = 1, 1, min(depth, size[1] / 3)
        elif size[0] > 0.36 * unit and rng.chance(0.5):
            axis, end, band = 0, int(rng.chance(0.25)), min(rng.uniform(0.1, 0.26) * unit, 0.42 * size[0])
        else:
            axis, end, band = 1, int(rng.chance(0.2)), min(rng.uniform(0.04, 0.16) * unit, 0.4 * size[1])
        ends[end, axis] += -band if end else band
        slot.stage, slot.caption = box_corners(tuple(ends.ravel())), "open" if legends else parting


def carve_l_shape(rng: Rng, slots: list[Slot], unit: float, gutter: float) -> None:
    """Give one corner of a large frame to a small one, with a gutter between them."""
    if not (roomy := boxes_of(slots, 0.33 * unit)):
        return
    slot = rng.choice(roomy)
    low, high = slot.outline.min(0), slot.outline.max(0)
    size = (high - low) * [rng.uniform(0.33, 0.55) for _ in range(2)]
    first = rng.chance(0.5)
    corner = shapely.box(*low, *(low + size)) if first else shapely.box(*(high - size), *high)
    rest = shapely.Polygon(slot.outline).difference(corner.buffer(gutter, join_style="mitre"))
    slot.outline = ring_of(rest.simplify(0.01))
    slots.insert(slots.index(slot) + (not first), Slot(ring_of(corner), layer=slot.layer))


def boxes_of(slots: list[Slot], shortest: float) -> list[Slot]:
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
