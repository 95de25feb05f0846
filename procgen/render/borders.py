"""The lines that a pen draws round a frame."""

from dataclasses import dataclass

import numpy as np
import shapely

from comicpage.geometry import box_corners, next_corners, ring_of
from procgen.plan import Pen, Slot
from procgen.rng import Rng

SMOOTHING_SPREAD = 0.7  # how far OpenCV's smoothed polygons reach past their outlines, in pixels


@dataclass
class Border:
    slot: Slot
    pen: Pen
    seed: int  # the page's

    def __post_init__(self) -> None:
        slot, radius = self.slot, self.pen.corner_radius
        self.rng = Rng(self.seed + int(np.abs(slot.outline).sum()))
        self.width = self.pen.width * slot.heavier * (slot.kind == "inked")
        self.own = slot.kind == "inked" and "shared_border" not in slot.tags
        self.shape = shapely.Polygon(slot.outline)
        if slot.edge != "plain":
            self.shape = self._bitten()
        elif radius and "shared_border" not in slot.tags:
            self.shape = self.shape.buffer(-radius, join_style="mitre").buffer(radius, quad_segs=5)
        x0, y0, x1, y1 = bounds = self.shape.bounds
        self.box = bounds if self.shape.area > (x1 - x0) * (y1 - y0) - 0.01 else None

    def at(self, depth: float) -> np.ndarray:
        """The line that far inside the outline. The wobble depends on the place, so both edges of a line share it."""
        inset = SMOOTHING_SPREAD + depth
        if self.box and not self.pen.wobble:  # most frames, and several times quicker
            x0, y0, x1, y1 = self.box
            corners = box_corners((x0 + inset, y0 + inset, x1 - inset, y1 - inset))
            return corners if min(x1 - x0, y1 - y0) > 2 * inset else corners[:0]
        shape = self.shape.buffer(-inset, join_style="mitre")
        if not self.pen.wobble:
            return ring_of(shape)
        points = ring_of(shape.segmentize(14))
        waves = np.random.default_rng(self.seed).normal(0, 0.018 if self.pen.freehand else 0.035, (2, 6))
        swell = 0.3 * self.width * np.sin(points @ waves[:, :2] * 1.7) if depth and self.pen.freehand else 0
        return points + self.pen.wobble * np.sin(points @ waves).reshape(-1, 2, 3).mean(2) + swell

    def overshoots(self) -> list[np.ndarray]:
        """Strokes that run on past the corners."""
        corners = self.slot.outline
        if not (self.own and self.pen.freehand and len(corners) == 4 and self.slot.edge == "plain" and self.seed % 2):
            return []
        corners = corners + np.sign(corners.mean(0) - corners) * self.width / 2
        sides = [*zip(corners, next_corners(corners), strict=True), *zip(next_corners(corners), corners, strict=True)]
        return [
            np.array([end, end + (end - start) / np.hypot(*(end - start)) * self.rng.uniform(2, 12)])
            for start, end in sides
            if self.rng.chance(0.5)
        ]

    def gaps(self) -> list[np.ndarray]:
        """Stretches, along the middle of the line, where there is no ink."""
        if not (self.own and self.pen.broken and not self.slot.layer and self.rng.chance(0.6)):
            return []
        points = ring_of(shapely.Polygon(self.at(self.width / 2)).segmentize(8))
        count = self.rng.randint(1, 4) * bool(len(points))
        lengths = [2 + int(len(points) * self.rng.uniform(0.02, 0.24) / count) for _ in range(count)]
        return [np.roll(points, self.rng.randrange(len(points)), axis=0)[:length] for length in lengths]

    def _bitten(self) -> shapely.Geometry:
        """With a cloud's scallops or a tear's teeth, which keep inside the outline."""
        rng, pitch = self.rng, self.shape.length / self.rng.uniform(22, 60)
        depth = min(0.35 * pitch, 0.05 * np.ptp(self.slot.outline, axis=0).min())
        core = self.shape.buffer(-2 * depth).buffer(depth, quad_segs=3)
        if core.is_empty:
            return self.shape
        ring = shapely.LinearRing(ring_of(core))
        steps = (6 if self.slot.edge == "cloud" else 2) * round(ring.length / pitch)
        points = shapely.get_coordinates(ring.interpolate(np.arange(steps) / steps, normalized=True))
        along = np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)
        outward = along[:, ::-1] * ((1, -1) if ring.is_ccw else (-1, 1)) / np.hypot(*along.T)[:, None]
        if self.slot.edge == "cloud":
            heights = np.abs(np.sin(np.arange(steps) * np.pi / 6))
        else:
            heights = np.array([rng.uniform(0.4, 1) * (-1) ** step for step in range(steps)])
        return shapely.Polygon(ring_of(shapely.Polygon(points + outward * depth * heights[:, None]).buffer(0)))
