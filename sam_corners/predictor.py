"""Answers a point with a frame, and a page with the frames that its prompts find. Nothing here imports torch."""

import threading
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import shapely

from comicnet.embeddings import Tile
from comicnet.postprocess.candidates import Evidence
from comicnet.postprocess.refinement import fit_to_side_maps, snap_to_page
from comicnet.postprocess.selection import Selection, shipped_selector
from comicnet.predictor import Predictor, PreparedPage
from comicnet.tiling import shrink
from comicpage.geometry import best_quad, bounds_of, canonical, polygon_nms
from comicpage.page import Bounds, Frame
from comicpage.runtime.threads import cached_property
from sam_corners.config import MAP_STRIDE, SamConfig
from sam_corners.regions import region_points

INSIDE_THRESHOLD = 0.5  # the confidence below which a point is in no frame
PROMPT_BATCH = 16  # prompts
MAX_SHIFT = 0.12  # how far a side may move to its map, as a share of the frame's extent
NMS_IOU = 0.85  # the IoU above which NMS keeps only the better answer
CUT_WITHIN = 0.04  # of a tile's length: a side this near its end may be only where the tile cuts the frame
# By the axis along which tiles lie, and the way: a frame's two corners at that end.
ENDS = {(0, -1): [0, 3], (0, 1): [1, 2], (1, -1): [0, 1], (1, 1): [2, 3]}


class Network(Protocol):
    """The two halves of the model. docs/sam.md gives their inputs and outputs."""

    def embed(self, pixels: np.ndarray) -> list[np.ndarray]: ...

    def decode(self, embedding: np.ndarray, points: np.ndarray) -> list[np.ndarray]: ...

    def decoder_onnx(self) -> bytes: ...


@dataclass
class SamPredictor(Predictor):
    network: Network
    config: SamConfig

    def decoder_onnx(self) -> bytes:
        return self.network.decoder_onnx()

    def _prepare(self, pixels: np.ndarray) -> "SamPage":
        return SamPage(pixels, self)


class SamPage(PreparedPage):
    """Inside, coordinates are pixels of the whole page's maps."""

    def __init__(self, pixels: np.ndarray, predictor: SamPredictor) -> None:
        super().__init__(pixels)
        self.network, self.tiling = predictor.network, predictor.config.tiling(self.width, self.height)
        self.small = shrink(pixels, self.tiling.size)
        self.map_size = tuple(side // MAP_STRIDE for side in self.tiling.size)
        self.tiles = [
            Tile(self._stretch(start, start + self.tiling.length), self._stretch(*seams))
            for start, seams in zip(self.tiling.starts, self.tiling.seams, strict=True)
        ]
        self._encoded: dict[int, list[np.ndarray]] = {}
        self._locks = [threading.Lock() for _ in self.tiles]
        if len(self.tiles) == 1:  # a long page's tiles wait for a point that needs them
            self._encode(0)

    def embedding(self, tile: int) -> dict[str, np.ndarray]:
        return {"embedding": self._encode(tile)[0]}

    def looks(self) -> Iterator[Evidence]:
        yield self.evidence

    @cached_property
    def evidence(self) -> Evidence:
        """The maps, and the decoder's answers to a prompt in each of their regions and then in what those leave."""
        maps = self.tiling.join([self._encode(tile)[1] for tile in range(len(self.tiles))], MAP_STRIDE)
        answers = self._answers(region_points(maps[0], []))
        answers += self._answers(region_points(maps[0], answers))
        kept = polygon_nms(answers, NMS_IOU)
        return Evidence(maps, np.reshape([f.corners for f in kept], (-1, 4, 2)), np.array([f.score for f in kept]))

    def _frame_at(self, x: float, y: float) -> Frame | None:
        point = np.array([[x / self.width, y / self.height]]) * self.map_size
        # A thin gutter is finer than the decoder sees, but the snapped sides are not.
        return next(
            (f for f in self._snapped_quads(self._answers(point)) if shapely.intersects_xy(f.shape, x, y)), None
        )

    def _frames(self) -> list[Frame]:
        return self._snapped_quads(self._selection.frames)

    def _confidence(self) -> float:
        return self._selection.confidence

    @cached_property
    def _selection(self) -> Selection:
        return shipped_selector().select(self.evidence, self.pixels)

    def _snapped_quads(self, frames: list[Frame]) -> list[Frame]:
        """Four corners each, also for a traced triangle and for a frame whose tip the page's edge cuts off."""
        snapped = snap_to_page(frames, self.map_size, self.pixels)
        return [Frame(best_quad(frame.corners).clip(0, (self.width, self.height)), frame.score) for frame in snapped]

    def _stretch(self, low: int, high: int) -> Bounds:
        """The part of the page between two places along its tiles."""
        shares = np.array([[0.0, 0.0], [1.0, 1.0]])
        shares[:, self.tiling.axis] = np.divide((low, high), self.tiling.size[self.tiling.axis])
        return bounds_of(shares * (self.width, self.height))

    def _encode(self, tile: int) -> list[np.ndarray]:
        """A tile's embedding and its maps."""
        with self._locks[tile]:
            if tile not in self._encoded:
                pixels = self.tiling.cut(self.small, self.tiling.starts[tile])
                self._encoded[tile] = self.network.embed(np.ascontiguousarray(pixels[None]))
            return self._encoded[tile]

    def _answers(self, points: np.ndarray) -> list[Frame]:
        """The frames under those of the points that lie in one."""
        seams = [high / MAP_STRIDE for _, high in self.tiling.seams[:-1]]
        owners = np.array([bisect_left(seams, point[self.tiling.axis]) for point in points])
        frames = []
        for tile in np.unique(owners).tolist():
            own = points[owners == tile]
            for start in range(0, len(own), PROMPT_BATCH):
                frames += [self._uncut(frame, tile) for frame in self._decode(tile, own[start : start + PROMPT_BATCH])]
        return frames

    def _uncut(self, frame: Frame, first: int) -> Frame:
        """Follow a frame that runs past its tile into the next ones, by a prompt near the cut."""
        corners, axis, length = frame.corners.copy(), self.tiling.axis, self.tiling.length / MAP_STRIDE
        for way in (-1, 1):
            end, tile = ENDS[axis, way], first
            while 0 <= tile + way < len(self.tiles):
                edge = self.tiling.starts[tile] / MAP_STRIDE + length * (way > 0)
                if np.abs(corners[end, axis] - edge).min() > CUT_WITHIN * length:
                    break
                tile += way
                inwards = corners.mean(0) - corners[end].mean(0)
                point = corners[end].mean(0) + inwards * min(1, length / 8 / max(np.hypot(*inwards), 1))
                if not (rest := self._decode(tile, point[None])):
                    break
                corners[end] = rest[0].corners[end]
        return Frame(_simple_polygon(corners), frame.score)

    def _decode(self, tile: int, points: np.ndarray) -> list[Frame]:
        """What one tile shows of the frames under the points, with their sides fitted to its maps."""
        embedding, (maps,) = self._encode(tile)
        origin, size = self.tiling.corner(self.tiling.starts[tile]) / MAP_STRIDE, maps.shape[:0:-1]
        corners, inside, scores = self.network.decode(embedding, ((points - origin) / size).astype(np.float32))
        if not (found := inside > INSIDE_THRESHOLD).any():
            return []
        quads = fit_to_side_maps(np.array([_simple_polygon(q) for q in corners[found] * size]), maps[1:], MAX_SHIFT)
        return [Frame(_simple_polygon(q) + origin, float(score)) for q, score in zip(quads, scores[found], strict=True)]


def _simple_polygon(corners: np.ndarray) -> np.ndarray:
    """The simple polygon through four corners, in whatever order they came."""
    x, y = (corners - corners.mean(0)).T
    return canonical(corners[np.arctan2(y, x).argsort()])
