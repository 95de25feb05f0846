"""Plans a real labelled page as it might be printed again: a part of it, at another size, in other inks, and worn."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from comicpage.geometry import bounds_of
from comicpage.page import Page
from procgen.panels import PanelPool
from procgen.plan import Backdrop, FramePlan, PagePlan, Panel, Pen, Slot
from procgen.render.degradation import plan_degradation
from procgen.render.looks import AS_IT_IS, MONOCHROME, plan_look
from procgen.rng import BLACK, WHITE, Rng
from procgen.style import Style

STYLE = "real"
EXCERPTS = 0.25  # of the reprints show only some rows, as a strip or a smaller page would
LARGEST = 1_000_000  # pixels
LOOKS_OF_COLOUR = {"": 13, "colour": 2, "grey": 2, "line": 1, "tone": 1.2, "tint": 0.6}
LOOKS_OF_GREY = {"": 13, "grey": 3, "tone": 1, "flat": 1.5, "tint": 1.5}


@dataclass
class Reprint:
    panel: Panel  # the part of the page that shows
    page: Page
    grey: bool
    size: tuple[int, int]

    @classmethod
    def pick(cls, rng: Rng, pool: PanelPool) -> "Reprint":
        work, source = pool.pick_page(rng)
        page = pool.samples[source].page
        ends = _part(rng, page)
        sides = (ends[1] - ends[0]) * (rng.scale(0.9, 1.1), 1)
        sides *= min(1, (LARGEST / sides.prod()) ** 0.5) * rng.choice((1, rng.uniform(0.6, 1)))
        width, height = np.maximum(sides, 16).round().astype(int).tolist()
        return cls(
            Panel(source, (page.width, page.height), tuple(ends.ravel().tolist())), page, work.grey, (width, height)
        )

    def plan(self, rng: Rng, style: Style) -> PagePlan:
        """`style` says how worn it is."""
        kind = rng.pick(LOOKS_OF_GREY if self.grey else LOOKS_OF_COLOUR)
        look = replace(plan_look(rng, kind, WHITE), pressure=1, palette=rng.new_seed()) if kind else AS_IT_IS
        whole = Backdrop("panel", rng.new_seed(), look, self.panel.source, panel=self.panel, entire=True, peopled=True)
        low, high = np.reshape(self.panel.inside, (2, 2))
        slots = [
            Slot((frame.corners - low) * self.size / (high - low), layer=frame.layer, tags=set(frame.tags))
            for frame in self.page.frames
            if frame.shape.intersection(shapely.box(*low, *high)).area > frame.shape.area / 2
        ]
        return PagePlan(
            style=STYLE,
            seed=rng.new_seed(),
            width=self.size[0],
            height=self.size[1],
            direction=self.page.direction,
            paper=WHITE,
            paper_foot=WHITE,
            pen=Pen(BLACK, 1, 0, 0),
            frames=[FramePlan(slot, Backdrop("paper", 0, look), []) for slot in slots],
            overhangs=[],
            lettering=[],
            rules=[],
            degradation=plan_degradation(rng, style, *self.size, kind in MONOCHROME),
            reprint=whole,
        )


def _part(rng: Rng, page: Page) -> np.ndarray:
    """(2, 2): two corners, in whole pixels. It cuts through no frame."""
    whole = np.array([(0, 0), (page.width, page.height)])
    if not page.frames:
        return whole
    extents = np.array([frame.bounds for frame in page.frames])
    for _ in range(4 * rng.chance(EXCERPTS)):
        first, last = sorted(rng.randrange(len(extents)) for _ in "ab")
        x0, y0, x1, y1 = run = bounds_of(extents[first : last + 1].reshape(-1, 2))
        shares = np.array(
            [frame.shape.intersection(shapely.box(*run)).area / (frame.shape.area + 1) for frame in page.frames]
        )
        if ((shares < 0.01) | (shares > 0.98)).all() and (shares > 0.98).sum() > 1 and y1 - y0 < 2.4 * (x1 - x0):
            rim = rng.choice((0, 0.004)) * page.width
            return (np.reshape(run, (2, 2)) + np.array([[-rim], [rim]])).clip(0, whole[1]).round().astype(int)
    framed = np.reshape(bounds_of(extents.reshape(-1, 2)), (2, 2)).clip(0, whole[1])
    return (whole + (framed - whole) * rng.choice((0, 0, rng.random(), 1))).round().astype(int)
