"""Answers a point with a frame, and a page with the frames that its prompts find. Nothing here imports torch."""

import threading
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import shapely

from comicnet.layout.findings import Findings
from comicnet.layout.joining import joined
from comicnet.layout.looks import look_from
from comicnet.layout.session import run_head
from comicnet.layout.snapping import snap_to_page
from comicnet.predictor import Predictor, PreparedPage
from comicnet.tiling import shrink
from comicpage.geometry import best_quad, canonical, polygon_nms, whole_bounds
from comicpage.page import Frame
from sam_corners.config import MAP_STRIDE, SamConfig
from sam_corners.regions import region_points

INSIDE_THRESHOLD = 0.5  # the confidence below which a point is in no frame
PROMPT_BATCH = 16  # prompts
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
    """Inside, coordinates are pixels of the maps: of the whole page's, or where a tile is named, of that tile's."""

    def __init__(self, pixels: np.ndarray, predictor: SamPredictor) -> None:
        super().__init__(pixels)
        self.network, self.tiling = predictor.network, predictor.config.tiling(self.width, self.height)
        self.small = shrink(pixels, self.tiling.size)
        self.map_size = tuple(side // MAP_STRIDE for side in self.tiling.size)
        self.tiles = self.tiling.tiles(self.width, self.height)
        self._encoded: dict[int, list[np.ndarray]] = {}
        self._locks = [threading.Lock() for _ in self.tiles]
        if len(self.tiles) == 1:  # a long page's tiles wait for a point that needs them
            self._encode(0)

    def embedding(self, tile: int) -> dict[str, np.ndarray]:
        return {"embedding": self._encode(tile)[0]}

    def _look(self, tile: int) -> list[np.ndarray]:
        """For the layout head: the maps, and the answers to a prompt in each region and then in what those leave."""
        core = self._encode(tile)[1][0, 0]
        answers = self._decode(tile, region_points(core, []))
        answers += self._decode(tile, region_points(core, answers))
        return self._as_look(tile, polygon_nms(answers, NMS_IOU))

    def _as_look(self, tile: int, answers: list[Frame]) -> list[np.ndarray]:
        quads = np.reshape([frame.corners for frame in answers], (-1, 4, 2))
        return look_from(self._encode(tile)[1], quads, np.array([frame.score for frame in answers]))

    def _find(self) -> Findings:
        """Four corners each, also for a triangle and for a round frame."""
        parts = []
        for number, tile in enumerate(self.tiles):
            x0, y0, x1, y1 = whole_bounds(tile.bounds)
            seen = self.tiling.cut(self.small, self.tiling.starts[number])
            parts.append(Findings.of(run_head(seen, *self._look(number)), seen, self.pixels[y0:y1, x0:x1]))
        found, size = joined(parts, self.tiles, self.tiling.axis), (self.width, self.height)
        quads = {frame: Frame(best_quad(frame.corners).clip(0, size), frame.score) for frame in found.frames}
        return replace(found, frames=list(quads.values()), ranks={quads[f]: rank for f, rank in found.ranks.items()})  # type: ignore[index]

    def _frame_at(self, x: float, y: float) -> Frame | None:
        scale = np.divide((self.width, self.height), self.map_size)
        point = np.divide((x, y), scale)
        tile = bisect_left([high / MAP_STRIDE for _, high in self.tiling.seams[:-1]], point[self.tiling.axis])
        if not (answer := self._answer(tile, point)):
            return None
        frame = Frame(snap_to_page(self._uncut(answer, tile)[None] * scale, self.pixels, scale)[0], answer.score)
        # A thin gutter is finer than the decoder sees, but the snapped sides are not.
        return frame if shapely.intersects_xy(frame.shape, x, y) else None

    def _encode(self, tile: int) -> list[np.ndarray]:
        """A tile's embedding and its maps."""
        with self._locks[tile]:
            if tile not in self._encoded:
                pixels = self.tiling.cut(self.small, self.tiling.starts[tile])
                self._encoded[tile] = self.network.embed(np.ascontiguousarray(pixels[None]))
            return self._encoded[tile]

    def _uncut(self, frame: Frame, first: int) -> np.ndarray:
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
                if not (rest := self._answer(tile, point)):
                    break
                corners[end] = rest.corners[end]
        return _simple_polygon(corners)

    def _answer(self, tile: int, point: np.ndarray) -> Frame | None:
        """What a tile shows of the frame under a point of the page, with its sides fitted to the maps."""
        origin = self.tiling.corner(self.tiling.starts[tile]) / MAP_STRIDE
        if not (answers := self._decode(tile, point[None] - origin)):
            return None
        fitted = run_head(np.zeros((1, 1, 3), np.uint8), *self._as_look(tile, answers))["candidates"][0]
        return Frame(_simple_polygon(fitted + origin), answers[0].score)

    def _decode(self, tile: int, points: np.ndarray) -> list[Frame]:
        """The frames under those of a tile's points that lie in one."""
        (embedding, maps), frames = self._encode(tile), []
        for start in range(0, len(points), PROMPT_BATCH):
            shares = (points[start : start + PROMPT_BATCH] / maps.shape[:1:-1]).astype(np.float32)
            for corners, inside, score in zip(*self.network.decode(embedding, shares), strict=True):
                if inside > INSIDE_THRESHOLD:
                    frames.append(Frame(_simple_polygon(corners * maps.shape[:1:-1]), float(score)))
        return frames


def _simple_polygon(corners: np.ndarray) -> np.ndarray:
    """The simple polygon through four corners, in whatever order they came."""
    x, y = (corners - corners.mean(0)).T
    return canonical(corners[np.arctan2(y, x).argsort()])
