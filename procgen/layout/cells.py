"""Convex cells that are cut in two, again and again. Cells stay apart however far they bleed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from comicpage.geometry import signed_area
from comicpage.page import Bounds

OFF_PAGE = 60.0  # how far a bleeding side lies past the page's edge
MARGINS = {"left": (-1.0, 0.0), "top": (0.0, -1.0), "right": (1.0, 0.0), "bottom": (0.0, 1.0)}


@dataclass(frozen=True)
class Side:
    """The half-plane normal . point <= offset."""

    normal: tuple[float, float]
    offset: float
    gap: float  # to the neighbour, or to the page's edge
    margin: str | None = None

    def moved(self, distance: float) -> "Side":
        return replace(self, offset=self.offset + distance, gap=self.gap - distance)


@dataclass(frozen=True)
class Cell:
    sides: tuple[Side, ...]

    @classmethod
    def inside(cls, live: Bounds, page: Bounds) -> "Cell":
        signs = (-1, -1, 1, 1)
        parts = zip(MARGINS.items(), signs, live, page, strict=True)
        return cls(tuple(Side(n, sign * at, abs(edge - at), name) for (name, n), sign, at, edge in parts))

    @cached_property
    def corners(self) -> np.ndarray:
        far = 1e6
        points = [(-far, -far), (far, -far), (far, far), (-far, far)]
        for side in self.sides:
            depths = [side.offset - side.normal[0] * x - side.normal[1] * y for x, y in points]
            kept = []
            for i, (point, depth) in enumerate(zip(points, depths, strict=True)):
                (x, y), before = points[i - 1], depths[i - 1]
                if (depth > 0) != (before > 0):
                    share = before / (before - depth)
                    kept.append((x + share * (point[0] - x), y + share * (point[1] - y)))
                if depth > 0:
                    kept.append(point)
            points = kept
        return np.array(points).reshape(-1, 2)

    @cached_property
    def size(self) -> np.ndarray:
        return np.ptp(self.corners, axis=0) if len(self.corners) else np.zeros(2)

    @property
    def thickness(self) -> float:
        """The area over the longer dimension: a slanted sliver is thin, whatever its bounding box."""
        if len(self.corners) < 3:
            return 0.0
        return abs(signed_area(self.corners)) / max(self.size.max(), 1)

    def touches(self, side: Side) -> bool:
        return int((np.abs(self.corners @ side.normal - side.offset) < 0.01).sum()) >= 2

    def margins(self) -> list[str]:
        return [side.margin for side in self.sides if side.margin and self.touches(side)]

    def cut(self, axis: int, at: float, degrees: float, gap: float) -> tuple["Cell", "Cell"]:
        """Part the cell at `at` along an axis. The first part is the left or upper one."""
        cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        nx, ny = (cosine, sine) if axis == 0 else (sine, cosine)
        through = (self.corners.min(0) + self.corners.max(0)) / 2
        through[axis] = at
        offset = float(through @ (nx, ny))
        first, second = Side((nx, ny), offset - gap / 2, gap), Side((-nx, -ny), -offset - gap / 2, gap)
        return Cell((*self.sides, first)), Cell((*self.sides, second))

    def bleeding(self, margins: list[str]) -> "Cell":
        return Cell(tuple(s.moved(s.gap + OFF_PAGE) if s.margin in margins else s for s in self.sides))

    def filling_gutters(self) -> "Cell":
        return Cell(tuple(s.moved(s.gap) if s.margin is None and s.gap > 0 else s for s in self.sides))
