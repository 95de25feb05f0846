"""A page's habits of lettering, and the room that its texts have taken."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from comicpage.geometry import box_corners
from comicpage.page import Bounds
from procgen.layout.sheets import Layout
from procgen.lettering.balloons import SHAPES
from procgen.lettering.typesetting import TextSource, is_japanese, measure, type_size, wrap
from procgen.plan import Balloon, Lettering
from procgen.rng import BLACK, WHITE, Colour, Rng
from procgen.style import Style

DISPLAY_SIZE = 48  # large lettering is set at this size, then zoomed
ATTEMPTS = 5


@dataclass
class Placer:
    rng: Rng
    style: Style
    layout: Layout
    text_source: TextSource
    paper: Colour
    monochrome: bool

    def __post_init__(self) -> None:
        rng = self.rng
        self.japanese = rng.chance(self.style.japanese)
        self.size = type_size(max(8, rng.within(self.style.text_size) * self.layout.unit))
        self.capitals, self.font_choice = rng.chance(0.7), rng.random()
        self.leading = rng.uniform(1.15, 1.8) if self.japanese else rng.uniform(0.95, 1.4)
        self.shape = rng.pick(SHAPES | {"cloud": 0, "burst": 0, "flash": 0})
        self.pen = rng.choice((1, 1, 2)) if self.layout.unit < 1300 else 3
        self.white = self.paper if min(self.paper) > 190 else WHITE
        self.on_paper = BLACK if sum(self.paper) > 330 else WHITE
        self.caption_fill = (
            self.white
            if self.monochrome or rng.chance(0.3)
            else rng.colour((0.15, 0.8), (0.72, 1), rng.gauss(0.13, 0.15))
        )
        self.spill = rng.choice((0.3, 1, 1, 3)) * self.style.overhang * 1.2
        self.opens_border = rng.chance(0.2) and self.white == self.paper
        self.unlined = rng.chance(0.5)  # balloons on painted frames have no outline
        self.flush = rng.chance(self.style.flush_balloons)
        self.opens_border &= not self.flush or rng.chance(0.6)
        self.bold = rng.choice((0.03, 0.03, 0.15, 0.9)) * (self.size > 13)  # the chance for each speech
        self.wordy = not self.japanese and rng.chance(
            0.6 if self.flush else 0.2
        )  # long speeches, as in old comic books
        self.hides_gutters = rng.chance(self.style.hidden_gutters)
        self.tails = rng.uniform(0.3, 0.9) if self.japanese else rng.choice((1, 1, 0.9, 0.6))  # the share with one
        self.tail_length = rng.uniform(0.5, 1.1) if self.japanese else rng.uniform(0.9, 2.8)  # in letters
        self.placed: list[Lettering] = []
        self.rules: list[Balloon] = []
        self.covers: list[Balloon] = []
        self.taken: list[Bounds] = []

    def _line(self) -> str:
        return self.text_source.line(self.rng, self.japanese)

    def _block(self, text: str, lines: list[str], size: int, vertical: bool) -> Lettering:
        if self.capitals and not is_japanese(text) and self.text_source.fonts_for(text.upper()):
            text, lines = text.upper(), [line.upper() for line in lines]
        fonts = self.text_source.fonts_for(text)
        font = fonts[int(self.font_choice * len(fonts))]
        return Lettering(text, lines, font, size, vertical, (0, 0), BLACK, None, self.leading, self.style.text_margin)

    def _speech(self, room: Bounds, attempt: int, scale: float = 1, aspect: float = 1) -> tuple[Lettering, np.ndarray]:
        """A block of dialogue, and half its size. Later attempts take shorter lines."""
        rng = self.rng
        text = min((self._line() for _ in range(1 + attempt // 2)), key=len)
        vertical = is_japanese(text)
        if attempt <= self.wordy and not vertical and rng.chance(0.9 if self.wordy else 0.25):
            text = " ".join([text, *(self.text_source.line_like(rng, text) for _ in range(1 + self.wordy - attempt))])
        shape = min(max((room[2] - room[0]) / (room[3] - room[1]), 0.6), 1.5) ** (-0.5 if vertical else 0.5)
        size = type_size(self.size * scale * rng.choice((1, 1, 1, 1, 1, rng.uniform(0.8, 1.7))))
        block = self._block(text, wrap(rng, text, rng.uniform(1.4, 2.8) * shape * aspect), size, vertical)
        block.bold = rng.chance(self.bold)
        return block, np.array(measure(block)) / 2

    def _spot(self, room: Bounds, half: np.ndarray, reach: float = 0, pressed: bool = False) -> np.ndarray:
        """Balloons gather along the top and the sides. One that is `pressed` touches the top."""
        low, high = np.array(room[:2]) + half - reach, np.array(room[2:]) - half + reach
        if pressed:
            return low + (high - low) * (self.rng.choice((0, 1, self.rng.random())), 0)
        return low + (high - low) * (self.rng.betavariate(0.45, 0.45), self.rng.betavariate(0.5, 1.2))

    @staticmethod
    def _free(bounds: Bounds, obstacles: list[Bounds]) -> bool:
        x0, y0, x1, y1 = bounds
        return not any(x0 < right and left < x1 and y0 < bottom and top < y1 for left, top, right, bottom in obstacles)

    def _fits(self, centre: np.ndarray, half: np.ndarray, area: shapely.Geometry | None, faces: list[Bounds]) -> bool:
        (x, y), (across, down) = centre.tolist(), half.tolist()
        bounds = (x - across, y - down, x + across, y + down)
        on_page = min(bounds) > 2 and bounds[2] < self.layout.width - 2 and bounds[3] < self.layout.height - 2
        return on_page and self._free(bounds, self.taken + faces) and (not area or area.contains(shapely.box(*bounds)))

    def _box(self, bounds: Bounds, fill: Colour, ink: Colour) -> Balloon:
        corners = box_corners(bounds)
        return Balloon(corners, fill, [corners[[0, 1, 2, 3, 0]]], ink, self.pen)

    def _put(self, block: Lettering, centre: np.ndarray, half: np.ndarray) -> None:
        self.placed.append(replace(block, centre=(centre[0], centre[1])))
        self.taken.append((*(centre - half).tolist(), *(centre + half).tolist()))
