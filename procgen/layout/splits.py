"""Cuts the live area of a sheet into cells, in left-to-right reading order."""

from dataclasses import dataclass

import numpy as np

from procgen.layout.cells import Cell
from procgen.rng import Rng
from procgen.style import Style

ACROSS, DOWN = 0, 1
THINNEST = 0.045  # of the unit


@dataclass
class Splitter:
    rng: Rng
    style: Style
    unit: float
    gutters: tuple[float, float]  # between columns, between rows; below 0 where frames share a border
    border: float
    slant: float  # the chance that a cut is slanted
    shared: float  # the chance that a cut has no gutter

    def page(self, area: Cell) -> list[Cell]:
        rng, style = self.rng, self.style
        rows = rng.count(style.rows)
        if area.size[0] > area.size[1]:
            rows = max(1, rows - 1)
        if rng.chance(style.dense):
            self.slant = 0
            columns, bands = rng.randint(4, 10), self.split(area, DOWN, rng.randint(6, 14), 0)
            return [cell for band in bands for cell in self.split(band, ACROSS, columns, 0)]
        if rng.chance(style.grid):
            return self._grid(area, max(rows, 2))
        if rng.chance(style.stack * 0.4):  # one frame as tall as the page
            return self._beside_stack(area, max(rows, 2))
        cells = [cell for row in self.split(area, DOWN, rows, 0.33) for cell in self._row(row)]
        for _ in range(rng.randint(1, 2) * rng.chance(style.diagonal)):
            cells = self._cut_diagonally(cells)
        return cells

    def beside_figure(self, area: Cell) -> tuple[list[Cell], Cell | None]:
        """A page with a tall cell at one margin, beside a stack. Also that cell, if there was room for it."""
        rng, first, upper = self.rng, self.rng.chance(0.5), self.rng.chance(0.5)
        share, rest = rng.choice((1, rng.uniform(0.5, 0.78), rng.uniform(0.5, 0.78))), []
        low = area.corners.min(0)
        if share < 1:
            parts = area.cut(DOWN, low[1] + area.size[1] * (share if upper else 1 - share), 0, self.gutters[DOWN])
            area, rest = parts[not upper], self._row(parts[upper])
        width = min(rng.uniform(0.24, 0.42) * area.size[0], 0.55 * area.size[1])
        parts = area.cut(ACROSS, low[0] + (width if first else area.size[0] - width), 0, self.gutters[ACROSS])
        tall, stack = parts[not first], self._stack(parts[first], rng.randint(2, 3) + (share == 1))
        cells = [tall, *stack] if first else [*stack, tall]
        return ([*cells, *rest] if upper else [*rest, *cells]), tall if self._roomy(tall) else None

    def strip(self, area: Cell) -> list[Cell]:
        rows = self.split(area, DOWN, max(1, round(2.2 * area.size[1] / area.size[0])), 0.03)
        even = self.rng.chance(self.style.grid)
        return [c for row in rows for c in self.split(row, ACROSS, self._columns(), 0 if even else 0.22)]

    def split(self, cell: Cell, axis: int, count: int, unevenness: float, gap: float | None = None) -> list[Cell]:
        """Up to `count` parts along an axis: a cut that would leave a sliver is left out."""
        rng = self.rng
        gutter = self.gutters[axis] if gap is None else gap
        shares = np.cumsum([rng.lognormvariate(0, unevenness) for _ in range(count)])
        if axis == DOWN and unevenness > 0.3 and count > 1 and rng.chance(0.13):  # a thin band
            at = rng.randrange(count)
            shares = np.insert(shares, at, shares[at] - 0.7 * np.diff(shares, prepend=0)[at])
        start = cell.corners[:, axis].min() - gutter / 2
        parts = []
        for at in start + (cell.size[axis] + gutter) * shares[:-1] / shares[-1]:
            degrees = (
                rng.sign() * rng.uniform(2.5, rng.choice((10, 24 if axis == ACROSS else 17)))
                if rng.chance(self.slant)
                else 0
            )
            width = -self.border if rng.chance(self.shared) else gutter
            for angle in (degrees, degrees / 3):
                first, rest = cell.cut(axis, at, angle, width)
                if len(first.corners) == len(rest.corners) == len(cell.corners) and self._roomy(first, rest):
                    parts.append(first)
                    cell = rest
                    break
        return [*parts, cell]

    def _roomy(self, *cells: Cell) -> bool:
        return all(cell.thickness > THINNEST * self.unit for cell in cells)

    def _columns(self) -> int:
        return self.rng.count(self.style.columns)

    def _grid(self, area: Cell, rows: int) -> list[Cell]:
        columns = max(2, self._columns())
        bands = self.split(area, DOWN, rows, 0)
        return [c for row in bands for c in self.split(row, ACROSS, 1 if self.rng.chance(0.13) else columns, 0)]

    def _row(self, row: Cell) -> list[Cell]:
        height = row.size[1] / self.unit
        if height > 0.36 and self.rng.chance(self.style.stack * (2.5 if height > 0.6 else 1)):
            return self._beside_stack(row, 3 if height > 0.55 and self.rng.chance(0.4) else 2)
        columns = self._columns() + (row.size[0] > 1.3 * self.unit)
        return self.split(row, ACROSS, max(1, columns - (height > 0.65 or height < 0.15)), 0.3)

    def _beside_stack(self, area: Cell, height: int) -> list[Cell]:
        columns = self.split(area, ACROSS, 3 if self.rng.chance(0.12) else 2, 0.22)
        stacked = self.rng.randrange(len(columns))
        return [*columns[:stacked], *self._stack(columns[stacked], height), *columns[stacked + 1 :]]

    def _stack(self, column: Cell, height: int) -> list[Cell]:
        stack = []
        for cell in self.split(column, DOWN, height, 0.25):
            wide = cell.size[0] > 0.42 * self.unit and self.rng.chance(0.25)
            stack += self.split(cell, ACROSS, 1 + wide, 0.2)
        return stack

    def _cut_diagonally(self, cells: list[Cell]) -> list[Cell]:
        at = max(range(len(cells)), key=lambda i: cells[i].thickness)
        cell = cells[at]
        corner_to_corner = np.degrees(np.arctan2(*cell.size))
        axis = ACROSS if corner_to_corner < 45 else DOWN
        degrees = min(corner_to_corner, 90 - corner_to_corner) * self.rng.choice((1, 1, 0.75, 1.2))
        parts = cell.cut(axis, cell.corners[:, axis].mean(), self.rng.sign() * min(degrees, 42), self.gutters[axis])
        return [*cells[:at], *parts, *cells[at + 1 :]] if self._roomy(*parts) else cells
