"""Finds frames, text, faces, bodies and balloons with one network. Nothing here imports torch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from comicnet.fast.balloons import with_balloons
from comicnet.fast.centres import KIND, cell_anchors
from comicnet.fast.config import BOX_CATEGORIES, MAP_STRIDE, VOTE_STRIDE, FastConfig
from comicnet.fast.votes import evidence_from
from comicnet.fast.zoom import MOST_ZOOM, zoom_for
from comicnet.heads.anchors import pyramid_anchors
from comicnet.heads.decoding import DEFAULT_CUT, decode_boxes, join_tiles, unnested
from comicnet.postprocess.candidates import Evidence
from comicnet.postprocess.params import PARAMS
from comicnet.postprocess.refinement import snap_to_page
from comicnet.postprocess.selection import Selection, shipped_selector
from comicnet.predictor import Predictor, PreparedPage
from comicnet.tiling import Tiling, shrink
from comicpage.layout import TEXT_KINDS
from comicpage.page import Box, Frame
from comicpage.runtime.threads import cached_property

# Pixels (1, 3, h, w), and whether boxes are wanted -> what FrameNet returns.
Network = Callable[[np.ndarray, bool], list[np.ndarray]]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))


def input_tiles(pixels: np.ndarray, area: int, mirror: bool = False) -> tuple[Tiling, list[np.ndarray]]:
    """A page as the network's inputs: one, or for a long page several that overlap by half."""
    tiling = Tiling.of(area, pixels.shape[1], pixels.shape[0])
    small = shrink(pixels, tiling.size)
    small = small[:, ::-1] if mirror else small
    tiles = (tiling.cut(small, start).transpose(2, 0, 1)[None] for start in tiling.starts)
    return tiling, [np.ascontiguousarray(tile, np.float32) for tile in tiles]


@dataclass
class Reading:
    """What the network says of a whole page."""

    maps: np.ndarray  # (5, h/2, w/2), from 0 to 1
    votes: np.ndarray  # (9, h/8, w/8)
    boxes: list[Box]  # in pixels of the page


@dataclass
class FastPredictor(Predictor):
    network: Network
    config: FastConfig
    categories: tuple[str, ...] = ("frame",)

    @classmethod
    def from_session(cls, session: Any, config: FastConfig) -> "FastPredictor":
        def network(pages: np.ndarray, boxes: bool) -> list[np.ndarray]:
            return session.run(None, {"pages": pages} | ({"with_boxes": np.array(boxes)} if config.has_boxes else {}))

        return cls(network, config)

    @property
    def known_categories(self) -> Sequence[str]:
        return self.config.categories

    def for_categories(self, categories: tuple[str, ...]) -> "FastPredictor":
        return replace(self, categories=categories)

    def _prepare(self, pixels: np.ndarray) -> "FastPage":
        return FastPage(pixels, self)

    def read(self, pixels: np.ndarray, zoom: float = 1, mirror: bool = False) -> Reading:
        """Run the network, on `zoom` times its usual area, and perhaps on the page's mirror image."""
        wanted = [category for category in BOX_CATEGORIES if category in self.categories]
        tiling, tiles = input_tiles(pixels, round(zoom * self.config.pixels), mirror)
        maps, votes, *rest = zip(*(self.network(tile, bool(wanted)) for tile in tiles), strict=True)
        size, tile_size = (pixels.shape[1], pixels.shape[0]), tiles[0].shape[:1:-1]
        boxes = [box for category in wanted for box in _boxes_of(category, rest, tiling, tile_size, size)]
        return Reading(sigmoid(tiling.join(maps, MAP_STRIDE)), tiling.join(votes, VOTE_STRIDE), boxes)

    def second_look(self, pixels: np.ndarray, first: Evidence, zoom: float = 1) -> Evidence:
        """The mean of the evidence of a first look, at `zoom`, and that of a larger look at the page's mirror image."""
        reading = self.for_categories(("frame",)).read(pixels, min(zoom * PARAMS.second_look_area, MOST_ZOOM), True)
        second, size = evidence_from(reading.maps, reading.votes), first.maps.shape[:0:-1]
        mirrored = second.maps[[0, 1, 4, 3, 2], :, ::-1]
        maps = np.stack([cv2.resize(np.ascontiguousarray(channel), size) for channel in mirrored])
        proposals = second.proposals[:, [1, 0, 3, 2]] * np.divide(size, mirrored.shape[:0:-1]) * (-1, 1) + (size[0], 0)
        return Evidence(
            (first.maps + maps) / 2,
            np.concatenate([first.proposals, proposals]),
            np.concatenate([first.support, second.support]),
            float(np.abs(first.maps - maps)[1:].sum() / ((first.maps + maps)[1:].sum() + 1)),
        )


def _boxes_of(
    category: str, outputs: list[tuple[np.ndarray, ...]], tiling: Tiling, tile: tuple[int, ...], size: tuple[int, int]
) -> list[Box]:
    """In pixels of a page of that size, from the box branch's outputs for each of its tiles."""
    detections, balloons, *scripts = outputs
    anchors, found = (cell_anchors if scripts else pyramid_anchors)(*tile), []
    for number, forks in enumerate(detections):
        fork = forks[0, BOX_CATEGORIES.index(category)]
        kinds = [script[number][0, :, KIND] for script in scripts if category == "text"]
        found.append(decode_boxes(np.hstack([fork[:, :4], *kinds]), sigmoid(fork[:, 4]), anchors, tile))
    rows = join_tiles(found, tiling, size)
    if category != "text":
        return [Box(category, tuple(row[:4]), row[4]) for row in rows.tolist()]
    texts = [
        Box(category, tuple(row[:4]), row[4], kind=TEXT_KINDS[np.argmax(row[5:])] if scripts else None)
        for row in unnested(rows).tolist()
    ]
    return with_balloons(texts, tiling.join(balloons, MAP_STRIDE)[0], size)


class FastPage(PreparedPage):
    def __init__(self, pixels: np.ndarray, predictor: FastPredictor) -> None:
        super().__init__(pixels)
        self.predictor, self.categories = predictor, predictor.categories
        self.reading = predictor.read(pixels)

    def _cut(self, category: str) -> float:
        return 0 if category == "frame" else DEFAULT_CUT

    def looks(self) -> Iterator[Evidence]:
        first, _, zoom = self._first_look
        yield first
        yield self.predictor.second_look(self.pixels, first, zoom)

    @cached_property
    def _first_look(self) -> tuple[Evidence, Selection, float]:
        """Also the zoom at which it was taken: a page that turns out to be dense is read again."""
        evidence = evidence_from(self.reading.maps, self.reading.votes)
        selection = shipped_selector().select(evidence, self.pixels)
        if (zoom := zoom_for(len(selection.frames), self.width, self.height)) > 1:
            closer = self.predictor.for_categories(("frame",)).read(self.pixels, zoom)
            evidence = evidence_from(closer.maps, closer.votes)
            selection = shipped_selector().select(evidence, self.pixels)
        return evidence, selection, zoom

    @cached_property
    def _selection(self) -> Selection:
        first, selection, zoom = self._first_look
        if selection.confidence < PARAMS.second_look_below:
            return shipped_selector().select(self.predictor.second_look(self.pixels, first, zoom), self.pixels)
        return selection

    def _frames(self) -> list[Frame]:
        return snap_to_page(self._selection.frames, self._first_look[0].maps.shape[:0:-1], self.pixels)

    def _confidence(self) -> float:
        return self._selection.confidence

    def _boxes(self) -> list[Box]:
        return self.reading.boxes
