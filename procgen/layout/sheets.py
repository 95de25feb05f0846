"""Lays out a sheet: its size, its margins and the slots of its frames."""

from dataclasses import dataclass, field

import numpy as np

from comicpage.page import Bounds
from procgen.layout.cells import OFF_PAGE, Cell
from procgen.layout.gutters import bend_gutter, black_backing
from procgen.layout.insets import add_corner_inset, add_insets, underlay
from procgen.layout.rounds import make_round, overlap_round, reshape
from procgen.layout.slots import attach_captions, carve_l_shape, slots_of, stagger, unsettle
from procgen.layout.splits import ACROSS, DOWN, Splitter
from procgen.plan import Slot
from procgen.rng import Rng
from procgen.style import Style

DENSE_FROM = 23  # frames. Such a page is left a plain grid


@dataclass
class Layout:
    width: int
    height: int
    unit: float
    border: float
    slots: list[Slot] = field(default_factory=list)  # in reading order
    titles: list[Bounds] = field(default_factory=list)  # bands left for a heading
    banners: list[Bounds] = field(default_factory=list)  # bands left for a heading in a box
    columns: list[Bounds] = field(default_factory=list)  # left for prose
    freehand: bool = False
    foot: Bounds | None = None  # the margin below the frames
    backing: np.ndarray | None = None  # a black ground behind frames


def sheet_size(rng: Rng, style: Style) -> tuple[int, int]:
    width = rng.within(style.width)
    return round(width * (2 if style.sheet == "spread" else 1)), round(width * rng.within(style.aspect))


def plan_layout(rng: Rng, style: Style, size: tuple[int, int], direction: str) -> Layout:
    width, height = size[0] / (2 if style.sheet == "spread" else 1), size[1]
    unit = min(width, 2 * height) if style.sheet == "strip" else min(width, height)
    border = max(1.0, rng.within(style.border) * unit)
    layout = Layout(*size, unit, border)
    row_gutter = rng.uniform(2, 5) if rng.chance(style.thin_gutters) else rng.within(style.row_gutter) * unit
    gutters = (max(2.0, row_gutter * rng.within(style.column_gutter)), max(2.0, row_gutter))
    shared = (0.5 if rng.chance(0.1) else 1) if rng.chance(style.shared_borders) else 0
    slant = rng.uniform(0.25, 0.8) if rng.chance(style.slanted) else 0
    splitter = Splitter(rng, style, unit, gutters, border, slant, shared)

    if rng.chance(style.frameless):
        layout.slots = [Slot(Cell.inside(_live_area(rng, style, layout), _whole(layout)).corners, "blank")]
    elif style.sheet == "webtoon":
        layout.slots = _webtoon(splitter, layout)
    elif style.sheet == "spread":
        layout.slots = _spread(splitter, layout)
    else:
        area = Cell.inside(_live_area(rng, style, layout), _whole(layout))
        columns = style.sheet == "columns"
        layout.slots = _columns(splitter, area, layout) if columns else _page(splitter, area)
    attach_captions(rng, style, layout.slots, unit)
    if rng.chance(style.freehand):
        layout.freehand = True
        unsettle(rng, layout.slots, min(gutters))

    if rng.chance(style.inkless):
        for slot in layout.slots:
            if slot.kind == "inked" and "shared_border" not in slot.tags and not slot.caption:
                slot.kind = "painted"
                if slot.layer and not slot.halo and rng.chance(0.85):  # or it would melt into the art below
                    slot.halo = max(3, row_gutter / 2)
    if direction == "rtl":
        _mirror(layout)
    captioned = layout.titles or layout.columns or any(slot.caption for slot in layout.slots)
    if rng.chance(style.black_gutters) and not captioned:
        layout.backing = black_backing(rng, layout.slots, *size, row_gutter)
    return layout


def _whole(layout: Layout) -> Bounds:
    return 0, 0, layout.width, layout.height


def _live_area(rng: Rng, style: Style, layout: Layout) -> Bounds:
    if rng.chance(style.cropped):
        left = top = right = bottom = rng.choice((0.0, 0.0, rng.uniform(0, 0.008) * layout.unit))
    else:
        margin = rng.within(style.margin) * layout.unit
        left, right = (margin * rng.uniform(0.75, 1.25) for _ in range(2))
        top, bottom = (min(margin * rng.uniform(0.8, 1.6), 0.2 * layout.height) for _ in range(2))
    if rng.chance(style.title):
        band = min(rng.uniform(0.04, 0.14) * layout.unit, 0.2 * layout.height)
        if rng.chance(0.2):  # credits, or a caption to the whole page
            bottom += band
            layout.titles.append(
                (left, layout.height - bottom + 2, layout.width - right, layout.height - bottom + band)
            )
        else:
            layout.titles.append((left, top / 2, layout.width - right, top + band - 2))
            top += band
    elif rng.chance(style.banner):
        band = min(rng.uniform(0.1, 0.25) * layout.unit, 0.25 * layout.height)
        layout.banners.append((left, top, layout.width - right, top + band))
        top += band + rng.uniform(0.015, 0.035) * layout.unit  # nearer, it would belong to a frame
    if rng.chance(style.text_column):
        band = rng.choice((rng.uniform(0.04, 0.1), rng.uniform(0.12, 0.3))) * layout.unit
        start = left / 2 if (first := rng.chance(0.5)) else layout.width - right - band + 4
        layout.columns.append((start, top, start + band - 4 + (left if first else right) / 2, layout.height - bottom))
        left, right = left + band * first, right + band * (not first)
    layout.foot = (left, layout.height - bottom, layout.width - right, layout.height)
    return left, top, layout.width - right, layout.height - bottom


def _page(splitter: Splitter, area: Cell) -> list[Slot]:
    rng, style, unit, standing = splitter.rng, splitter.style, splitter.unit, None
    if rng.chance(style.splash):
        cells = [area.bleeding(area.margins()) if rng.chance(0.5) else area]
    elif style.sheet == "strip":
        cells = splitter.strip(area)
    elif rng.chance(style.standing):
        cells, standing = splitter.beside_figure(area)
    else:
        cells = splitter.page(area)
    slots = slots_of(rng, style, cells, standing)
    gutter = max(splitter.gutters[0], 0.008 * unit)
    if len(slots) > DENSE_FROM or (rng.chance(style.underlay) and underlay(rng, slots, area, gutter)):
        return slots
    for jagged, chance in ((False, style.curved_gutters), (True, style.jagged_gutters)):
        for _ in range(rng.randint(1, 3) * rng.chance(chance)):
            bend_gutter(rng, slots, 1.5 * max(splitter.gutters), jagged)
    for _ in range(rng.randint(1, 2) * rng.chance(style.round_overlap)):
        overlap_round(rng, slots, unit, gutter)
    if rng.chance(style.staggered):
        stagger(rng, slots, unit, gutter)
    if rng.chance(style.round):
        make_round(rng, slots)
    for _ in range(rng.count((3, 1, 1)) * rng.chance(style.shaped)):
        reshape(rng, slots, unit)
    if rng.chance(style.l_shape):
        carve_l_shape(rng, slots, unit, gutter)
    if rng.chance(style.inset * (1 + (len(slots) <= 3))):
        for _ in range(rng.count((5, 2, 0.7))):
            add_insets(rng, slots, area, unit, gutter)
    if rng.chance(style.corner_inset):
        add_corner_inset(rng, slots, unit, gutter)
    return slots


def _spread(splitter: Splitter, layout: Layout) -> list[Slot]:
    rng = splitter.rng
    live = _live_area(rng, splitter.style, layout)
    area = Cell.inside(live, _whole(layout))
    if rng.chance(0.1):  # frames cross the fold, so the spread reads as one wide page
        return _page(splitter, area)
    inner_margins = max(splitter.gutters[0], 2 * live[0] * rng.uniform(0.5, 1.3))
    halves = area.cut(ACROSS, layout.width / 2, 0, inner_margins)
    return [slot for half in halves for slot in _page(splitter, half)]


def _columns(splitter: Splitter, area: Cell, layout: Layout) -> list[Slot]:
    rng = splitter.rng
    count = 2 if layout.width > 0.5 * layout.height else 1
    titled = rng.chance(0.7)
    cells = []
    for column in splitter.split(area, ACROSS, count, 0, gap=rng.uniform(0.035, 0.08) * layout.unit):
        if titled:
            heading, column = column.cut(DOWN, column.corners[:, 1].min() + 0.045 * layout.height, 0, 6)
            layout.titles.append((*heading.corners.min(0), *heading.corners.max(0)))
        cells += splitter.split(column, DOWN, 4, 0)
    return slots_of(rng, splitter.style, cells)


def _webtoon(splitter: Splitter, layout: Layout) -> list[Slot]:
    """Frames far apart down a scroll. The first and last may be cut by the image's ends."""
    rng, width = splitter.rng, layout.width
    slots: list[Slot] = []
    top = rng.uniform(-0.25, 0.3) * width
    while top < layout.height - 0.2 * width:
        bottom = top + rng.uniform(0.45, 1.3) * width
        left, right = rng.choice(((0.05, 0.05), (0.1, 0.1), (0.04, 0.3), (0.3, 0.04), (-1, -1), (-1, -1), (-1, 0.2)))
        left, right = (side * width * rng.uniform(0.8, 1.2) if side > 0 else -OFF_PAGE for side in (left, right))
        cell = Cell.inside((left, top, width - right, bottom), (left, top, width - right, bottom))
        if rng.chance(splitter.slant):
            cell = cell.cut(DOWN, bottom - 0.12 * width, rng.uniform(-11, 11), 0)[0]
        for _ in range(rng.randint(1, 2) * rng.chance(splitter.style.diagonal)):
            parts = cell.cut(ACROSS, rng.uniform(0.3, 0.7) * width, rng.sign() * rng.uniform(12, 35), 0)
            cell = max(parts, key=lambda part: part.thickness)
        cells = splitter.split(cell, rng.choice((ACROSS, DOWN)), 2, 0.2) if rng.chance(0.15) and top > 0 else [cell]
        slots += slots_of(rng, splitter.style, cells)
        top = bottom + rng.scale(0.04, 0.8) * width
        if top - bottom > 0.22 * width and bottom < layout.height - 0.15 * width:
            gap = (0.05 * width, bottom + 5, 0.95 * width, min(top, layout.height) - 5)
            slots.append(Slot(Cell.inside(gap, gap).corners, "blank"))
    return slots


def _mirror(layout: Layout) -> None:
    for slot in layout.slots:
        slot.outline = slot.outline[::-1] * (-1, 1) + (layout.width, 0)
        slot.stage = None if slot.stage is None else slot.stage[::-1] * (-1, 1) + (layout.width, 0)
    for bands in (layout.titles, layout.banners, layout.columns):
        bands[:] = [(layout.width - x1, y0, layout.width - x0, y1) for x0, y0, x1, y1 in bands]
