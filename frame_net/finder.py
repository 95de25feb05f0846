"""Finds frames with the ONNX model. Nothing here imports torch."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from comicpage.checkpoints import config_from, read_description
from comicpage.choosing import choose_frames
from comicpage.errors import KomawariError, first_line
from comicpage.finder import FrameFinder, PreparedPage
from comicpage.page import Frame
from comicpage.snapping import snap_to_page
from frame_net.config import GRAIN, MAP_STRIDE, VOTE_STRIDE, FastConfig, to_grain
from frame_net.votes import proposals_from

Network = Callable[[np.ndarray], list[np.ndarray]]  # (1, 3, h, w) pixels -> the logits of the maps, and the votes


class FastFinder(FrameFinder):
    def __init__(self, network: Network, config: FastConfig) -> None:
        self.network, self.config = network, config

    @classmethod
    def from_onnx(cls, model: Path | bytes, name: Path) -> "FastFinder":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would burn CPU time
        options.log_severity_level = 4
        try:
            session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise KomawariError(f"{name}: not an ONNX model, or damaged ({first_line(error)[-60:]})") from error
        _, config = read_description(name, session.get_modelmeta().custom_metadata_map)
        return cls(lambda pages: session.run(None, {"pages": pages}), config_from(name, FastConfig, config))

    def _prepare(self, pixels: np.ndarray) -> "FastPage":
        return FastPage(pixels, *self.read(pixels))

    def read(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The maps and the votes of a whole page. A long one is read in tiles that overlap by half, then joined."""
        height, width = pixels.shape[:2]
        tile = self.config.tile_size(width, height)
        axis = int(height > width)  # of x, y
        size = list(tile)
        stretched = (width, height)[axis] * tile[1 - axis] / max((width, height)[1 - axis], tile[1 - axis] / 2)
        if stretched > 1.3 * tile[axis]:
            size[axis] = to_grain(stretched)
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        spare = (size[axis] - tile[axis]) // GRAIN
        count = 1 + int(np.ceil(2 * spare * GRAIN / tile[axis]))
        starts = GRAIN * np.linspace(0, spare, count).round().astype(int)
        seams = [0, *((a + b + tile[axis]) // 2 for a, b in pairwise(starts)), size[axis]]
        maps: list[np.ndarray] = []
        votes: list[np.ndarray] = []
        for start, (low, high) in zip(starts, pairwise(seams), strict=True):
            part = small[start : start + tile[1]] if axis else small[:, start : start + tile[0]]
            outputs = self.network(np.ascontiguousarray(part.transpose(2, 0, 1)[None], np.float32))
            for kept, output, stride in zip((maps, votes), outputs, (MAP_STRIDE, VOTE_STRIDE), strict=True):
                kept.append(np.split(output[0], [(low - start) // stride, (high - start) // stride], 2 - axis)[1])
        return 1 / (1 + np.exp(-np.concatenate(maps, 2 - axis).clip(-30, 30))), np.concatenate(votes, 2 - axis)


class FastPage(PreparedPage):
    def __init__(self, pixels: np.ndarray, maps: np.ndarray, votes: np.ndarray) -> None:
        super().__init__(pixels)
        self.maps, self.votes = maps, votes

    def _frames(self) -> list[Frame]:
        frames = choose_frames(self.maps, proposals_from(self.maps, self.votes))
        return snap_to_page(frames, self.maps.shape[:0:-1], self.pixels)
