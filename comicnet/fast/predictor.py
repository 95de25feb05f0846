"""Finds frames with the ONNX model. Nothing here imports torch."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from comicnet.fast.config import MAP_STRIDE, VOTE_STRIDE, FastConfig
from comicnet.fast.votes import proposals_from
from comicnet.postprocess.refinement import snap_to_page
from comicnet.postprocess.selection import select_frames
from comicnet.predictor import Predictor, PreparedPage
from comicnet.tiling import Tiling
from comicpage.page import Frame

Network = Callable[[np.ndarray], list[np.ndarray]]  # (1, 3, h, w) pixels -> the logits of the maps, and the votes


class FastPredictor(Predictor):
    def __init__(self, network: Network, config: FastConfig) -> None:
        self.network, self.config = network, config

    @classmethod
    def from_session(cls, session: Any, config: FastConfig) -> "FastPredictor":
        return cls(lambda pages: session.run(None, {"pages": pages}), config)

    def _prepare(self, pixels: np.ndarray) -> "FastPage":
        return FastPage(pixels, *self.read(pixels))

    def read(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The maps and the votes of a whole page. A long one is read in tiles that overlap by half, then joined."""
        tiling = Tiling.of(self.config.pixels, pixels.shape[1], pixels.shape[0])
        small, axis = cv2.resize(pixels, tiling.size, interpolation=cv2.INTER_AREA), tiling.axis
        maps: list[np.ndarray] = []
        votes: list[np.ndarray] = []
        for start, (low, high) in zip(tiling.starts, tiling.seams, strict=True):
            outputs = self.network(np.ascontiguousarray(tiling.cut(small, start).transpose(2, 0, 1)[None], np.float32))
            for kept, output, stride in zip((maps, votes), outputs, (MAP_STRIDE, VOTE_STRIDE), strict=True):
                kept.append(np.split(output[0], [(low - start) // stride, (high - start) // stride], 2 - axis)[1])
        return 1 / (1 + np.exp(-np.concatenate(maps, 2 - axis).clip(-30, 30))), np.concatenate(votes, 2 - axis)


class FastPage(PreparedPage):
    def __init__(self, pixels: np.ndarray, maps: np.ndarray, votes: np.ndarray) -> None:
        super().__init__(pixels)
        self.maps, self.votes = maps, votes

    def _frames(self) -> list[Frame]:
        frames = select_frames(self.maps, proposals_from(self.maps, self.votes))
        return snap_to_page(frames, self.maps.shape[:0:-1], self.pixels)
