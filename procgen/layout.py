"""Lays out a sheet: its size, its margins and the slots of its frames."""

from dataclasses import dataclass, field

import numpy as np

from comicpage.page import Bounds
from procgen.cells import OFF_PAGE, Cell
from procgen.cutting import ACROSS, DOWN, Cutter
from procgen.dice import Dice
from procgen.plan import Slot
from procgen.slots import add_inset, carve_l_shape, make_round, slots_of, stagger
from procgen.style import Style


@dataclass
class Layout:
    width: int
    height: int
    unit: float
    border: float
    slots: list[Slot] = field(default_factory=list)  # in reading order
    titles: list[Bounds] = field(default_factory=list)  # bands left for a heading
    foot: Bounds | None = None  # the margin below the frames


def plan_layout(dice: Dice, style: Style, direction: str) -> Layout:
    width = dice.within(style.width)
    height = width * dice.within(style.aspect)
    unit = min(width, 2 * height) if style.sheet == "strip" else min(width, height)
    border = max(1.0, dice.within(style.border) * unit)
    layout = Layout(round(width * (2 if style.sheet == "spread" else 1)), round(height), unit, border)
    row_gutter = dice.within(style.row_gutter) * unit
    gutters = (max(2.0, row_gutter * dice.within(style.column_gutter)), max(2.0, row_gutter))
    shared = (0.5 if dice.chance(0.1) else 1) if dice.chance(style.shared_borders) else 0
    slant = dice.uniform(0.25, 0.8) if dice.chance(style.slanted) else 0
    cutter = Cutter(dice, style, unit, gutters, border, slant, shared)

    if dice.chance(style.frameless):
        layout.slots = [Slot(Cell.inside(_live_area(dice, style, layout), _whole(layout)).corners, "blank")]
    elif style.sheet == "webtoon":
        layout.slots = _webtoon(cutter, layout)
    elif style.sheet == "spread":
        layout.slots = _spread(cutter, layout)
    else:
        area = Cell.inside(_live_area(dice, style, layout), _whole(layout))
        layout.slots = _columns(cutter, area, layout) if style.sheet == "columns" else _page(cutter, area)

    if dice.chance(style.inkless):
        for slot in layout.slots:
            if slot.kind == "inked" and "shared_border" not in slot.tags:
                slot.kind = "painted"
    if direction == "rtl":
        _mirror(layout)
    return layout


def _whole(layout: Layout) -> Bounds:
    return 0, 0, layout.width, layout.height


def _live_area(dice: Dice, style: Style, layout: Layout) -> Bounds:
    if dice.chance(style.cropped):
        left = top = right = bottom = dice.choice((0.0, 0.0, dice.uniform(0, 0.008) * layout.unit))
    else:
        margin = dice.within(style.margin) * layout.unit
        left, right = (margin * dice.uniform(0.75, 1.25) for _ in range(2))
        top, bottom = (min(margin * dice.uniform(0.8, 1.6), 0.2 * layout.height) for _ in range(2))
    if dice.chance(style.title):
        band = min(dice.uniform(0.04, 0.14) * layout.unit, 0.2 * layout.height)
        if dice.chance(0.2):  # credits, or a caption to the whole page
            bottom += band
            layout.titles.append(
                (left, layout.height - bottom + 2, layout.width - right, layout.height - bottom + band)
            )
        else:
            layout.titles.append((left, top / 2, layout.width - right, top + band - 2))
            top += band
    layout.foot = (left, layout.height - bottom, layout.width - right, layout.height)
    return left, top, layout.width - right, layout.height - bottom


def _page(cutter: Cutter, area: Cell) -> list[Slot]:
    dice, style = cutter.dice, cutter.style
    if dice.chance(style.splash):
        cells = [area.bleeding(area.margins()) if dice.chance(0.5) else area]
    else:
        cells = cutter.strip(area) if style.sheet == "strip" else cutter.page(area)
    slots = slots_of(dice, style, cells)
    gutter = max(cutter.gutters[0], 0.008 * cutter.unit)
    if dice.chance(style.staggered):
        stagger(dice, slots, cutter.unit, gutter)
    if dice.chance(style.round):
        make_round(dice, slots)
    if dice.chance(style.l_shape):
        carve_l_shape(dice, slots, cutter.unit, gutter)
    if dice.chance(style.inset):
        for _ in range(dice.count((5, 2, 1))):
            add_inset(dice, slots, cutter.unit, gutter)
    return slots


def _spread(cutter: Cutter, layout: Layout) -> list[Slot]:
    dice = cutter.dice
    live = _live_area(dice, cutter.style, layout)
    area = Cell.inside(live, _whole(layout))
    if dice.chance(0.1):  # frames cross the fold, so the spread reads as one wide page
        return _page(cutter, area)
    inner_margins = max(cutter.gutters[0], 2 * live[0] * dice.uniform(0.5, 1.3))
    return [slot for half in area.cut(ACROSS, layout.width / 2, 0, inner_margins) for slot in _page(cutter, half)]


def _columns(cutter: Cutter, area: Cell, layout: Layout) -> list[Slot]:
    dice = cutter.dice
    count = 2 if layout.width > 0.5 * layout.height else 1
    titled = dice.chance(0.7)
    cells = []
    for column in cutter.split(area, ACROSS, count, 0, gap=dice.uniform(0.035, 0.08) * layout.unit):
        if titled:
            heading, column = column.cut(DOWN, column.corners[:, 1].min() + 0.045 * layout.height, 0, 6)
            layout.titles.append((*heading.corners.min(0), *heading.corners.max(0)))
        cells += cutter.split(column, DOWN, 4, 0)
    return slots_of(dice, cutter.style, cells)


def _webtoon(cutter: Cutter, layout: Layout) -> list[Slot]:
    """Frames far apart down a scroll. The first and last may be cut by the image's ends."""
    dice, width = cutter.dice, layout.width
    slots: list[Slot] = []
    top = dice.uniform(-0.25, 0.3) * width
    while top < layout.height - 0.2 * width:
        bottom = top + dice.uniform(0.45, 1.3) * width
        left, right = dice.choice(((0.05, 0.05), (0.1, 0.1), (0.04, 0.3), (0.3, 0.04), (-1, -1), (-1, -1), (-1, 0.2)))
        left, right = (side * width * dice.uniform(0.8, 1.2) if side > 0 else -OFF_PAGE for side in (left, right))
        cell = Cell.inside((left, top, width - right, bottom), (left, top, width - right, bottom))
        if dice.chance(cutter.slant):
            cell = cell.cut(DOWN, bottom - 0.12 * width, dice.uniform(-11, 11), 0)[0]
        if dice.chance(cutter.style.diagonal):
            parts = cell.cut(ACROSS, dice.uniform(0.3, 0.7) * width, dice.sign() * dice.uniform(12, 35), 0)
            cell = max(parts, key=lambda part: part.thickness)
        cells = cutter.split(cell, dice.choice((ACROSS, DOWN)), 2, 0.2) if dice.chance(0.15) and top > 0 else [cell]
        slots += slots_of(dice, cutter.style, cells)
        top = bottom + dice.scale(0.04, 0.8) * width
        if top - bottom > 0.22 * width and bottom < layout.height - 0.15 * width:
            gap = (0.05 * width, bottom + 5, 0.95 * width, min(top, layout.height) - 5)
            slots.append(Slot(Cell.inside(gap, gap).corners, "blank"))
    return slots


def _mirror(layout: Layout) -> None:
    for slot in layout.slots:
        slot.outline = np.column_stack([layout.width - slot.outline[::-1, 0], slot.outline[::-1, 1]])
    layout.titles = [(layout.width - x1, y0, layout.width - x0, y1) for x0, y0, x1, y1 in layout.titles]
