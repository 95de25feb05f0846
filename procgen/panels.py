"""Frames of real comics, by work: cut out beforehand (`panels`), or on labelled pages (`real`)."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import shapely
from cachetools import LRUCache

from comicpage.datasets.labelled import Sample, read_labelled
from comicpage.draw.raster import draw_polygon
from comicpage.geometry import overlap_matrix, whole_bounds
from comicpage.io.images import opened, read_rgb, upright_size
from comicpage.page import Frame, Page
from procgen.art import names_in, work_of
from procgen.plan import Panel
from procgen.rng import WHITE, Colour, Rng

MOST_ENLARGED = 1.8
MOST_STRETCHED = 1.3  # of a panel that is shown entire
BORDER = 0.012  # of a page's shorter side: what is trimmed off a frame to be rid of its border
SMALLEST = 60  # pixels a side
HAND = 18  # panels among which a page picks. Few, since each image that they lie on has to be decoded
LONGEST_SIDE = 1600  # a larger page is halved

_decoded: LRUCache[str, np.ndarray] = LRUCache(8)


@dataclass
class Work:
    grey: bool
    paper: Colour = WHITE
    images: list[list[Panel]] = field(default_factory=list)  # the panels on each
    pages: list[str] = field(default_factory=list)  # the sources of its labelled pages


class PanelPool:
    def __init__(self, panels: Path | None = None, real: Path | None = None, split: str = "all") -> None:
        """`real` is a labelled set. It is for training, so a test split gets none of it."""
        self.works: dict[str, Work] = {}
        self.samples: dict[str, Sample] = {}  # by source
        for name in names_in(panels, split) if panels else ():
            self._add_panel(Path(panels or "", name), name)
        for sample in read_labelled(real, volumes="train") if real and not split.startswith("test") else ():
            self._add_page(sample, Path(os.path.relpath(sample.path, real)).as_posix())

    def _add_panel(self, path: Path, name: str) -> None:
        if (work := f"panels/{work_of(name)}") not in self.works:
            self.works[work] = Work(_is_grey(read_rgb(path)))
        with opened(path) as image:
            self.works[work].images.append([Panel(f"panels/{name}", size := upright_size(image), (0, 0, *size))])

    def _add_page(self, sample: Sample, name: str) -> None:
        source, page = f"real/{name}", sample.page
        if (work := f"real/{Path(name).parent.as_posix()}") not in self.works:
            pixels = sample.pixels()
            self.works[work] = Work(_is_grey(pixels), _paper_of(pixels, page))
        self.samples[source] = sample
        self.works[work].pages.append(source)
        shapes = [frame.shape for frame in page.frames]
        shared = overlap_matrix(shapes, shapes).reshape(len(shapes), len(shapes))
        alone = shared.sum(1) < 1.02 * shared.diagonal()  # or it would bring a piece of another frame along
        if panels := [p for f, own in zip(page.frames, alone, strict=True) if (p := _panel(source, page, f, own))]:
            self.works[work].images.append(panels)

    def pixels(self, source: str) -> np.ndarray:
        """Of a labelled page."""
        sample = self.samples[source]
        if (pixels := _decoded.get(key := str(sample.path))) is None:
            pixels = sample.pixels()
            while min(pixels.shape[:2]) > LONGEST_SIDE:
                pixels = cv2.pyrDown(pixels)
            _decoded[key] = pixels
        return pixels

    def pick_work(self, rng: Rng, monochrome: bool) -> Work | None:
        """Mostly one that is printed like the page. A long work is picked more often, but not in proportion."""
        weights = {
            name: sum(map(len, work.images)) ** 0.68 * (1 if work.grey == monochrome else 0.35)
            for name, work in self.works.items()
        }
        return self.works[rng.pick(weights)] if any(weights.values()) else None

    def pick_page(self, rng: Rng) -> tuple[Work, str]:
        work = self.works[rng.pick({name: len(work.pages) ** 0.68 for name, work in self.works.items()})]
        return work, rng.choice(work.pages)


def deal(rng: Rng, work: Work) -> list[Panel]:
    """The panels that one page may use."""
    hand: list[Panel] = []
    for panels in rng.sample(work.images, min(HAND, len(work.images))):
        hand += panels if len(hand) < HAND else []
    return hand


def take(hand: list[Panel], size: np.ndarray, entire: bool) -> Panel | None:
    """The panel that best fits a frame's width and height, if any does. It leaves the hand, unless it is the last."""
    fitting = [panel for panel in hand if panel.outline is not None] if entire else hand
    if not fitting:
        return None
    outlines = (p.outline if entire and p.outline is not None else np.reshape(p.inside, (2, 2)) for p in fitting)
    scales = np.log(size / [np.ptp(outline, axis=0) for outline in outlines])
    stretches = np.abs(scales[:, 0] - scales[:, 1])
    costs = np.where(scales.max(1) < np.log(MOST_ENLARGED), stretches + 0.25 * np.abs(scales).max(1), np.inf)
    if np.isinf(costs[best := costs.argmin()]) or (entire and stretches[best] > np.log(MOST_STRETCHED)):
        return None
    panel = fitting[best]
    if len(hand) > 1:
        hand.remove(panel)
    return panel


def _panel(source: str, page: Page, frame: Frame, alone: bool) -> Panel | None:
    """None if no rectangle of a useful size shows this frame's art and nothing else."""
    trim = BORDER * min(page.width, page.height)
    others = [other.shape for other in page.frames if other is not frame]
    art = (frame.shape if alone else frame.shape.difference(shapely.union_all(others))).buffer(
        -trim, join_style="mitre"
    )
    if art.is_empty:
        return None
    ends, centre = np.reshape(art.bounds, (2, 2)), np.array(art.centroid.coords[0])
    for shares in ((1, 1), (0.97, 0.97), (0.85, 1), (1, 0.85), (0.85, 0.85), (0.68, 0.68)):
        x0, y0, x1, y1 = (centre + (ends - centre) * shares).ravel().clip(0, (page.width, page.height) * 2)
        box = shapely.box(x0, y0, x1, y1)
        if min(x1 - x0, y1 - y0) >= SMALLEST and art.intersection(box).area > 0.99 * box.area:
            outline = frame.corners.clip(0, (page.width, page.height)) if alone else None
            return Panel(source, (page.width, page.height), whole_bounds((x0, y0, x1, y1)), outline)
    return None


def _is_grey(pixels: np.ndarray) -> bool:
    return bool(np.ptp(pixels[::8, ::8], axis=2).mean() < 6)


def _paper_of(pixels: np.ndarray, page: Page) -> Colour:
    framed = np.zeros(pixels.shape[:2], np.uint8)
    for frame in page.frames:
        draw_polygon(framed, frame.corners, 1)
    paper = pixels[::2, ::2][framed[::2, ::2] == 0]
    red, green, blue = np.median(paper, axis=0).astype(int).tolist() if len(paper) > framed.size / 200 else WHITE
    return red, green, blue
