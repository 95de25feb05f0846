"""Answers a point with a frame, and a page with the frames that a grid of points finds."""

import copy
from functools import cached_property

import numpy as np
import shapely
import torch
from torch import Tensor

from comicnet.postprocess.candidates import Evidence
from comicnet.postprocess.refinement import fit_to_side_maps, snap_to_page
from comicnet.postprocess.selection import Selection, shipped_selector
from comicnet.predictor import Predictor, PreparedPage
from comicpage.geometry import best_quad, canonical, polygon_nms
from comicpage.page import Frame
from sam_corners.decoder import CornerDecoder, soft_argmax
from sam_corners.encoder import Encoder, linear_layers_to_bf16

GRID = 8  # prompts a side
INSIDE_THRESHOLD = 0.5  # the confidence below which a point is in no frame
PROMPT_BATCH = 16  # prompts
SHARPENING = 2  # of heat maps, so that two likely corners give one of them and not a point between
MAX_SHIFT = 0.12  # how far a side may move to its map, as a share of the frame's extent
NMS_IOU = 0.85  # the IoU above which NMS keeps only the better answer
FRAME_PENALTY = 4.0  # the selector learnt from `fast`, and keeps too many of this decoder's proposals


class SamPredictor(Predictor):
    def __init__(self, encoder: Encoder, decoder: CornerDecoder) -> None:
        self.encoder, self.decoder = encoder, copy.deepcopy(decoder)  # the original may be in training
        if encoder.bf16:
            linear_layers_to_bf16(self.decoder.transformer)

    def _prepare(self, pixels: np.ndarray) -> "SamPage":
        small = self.encoder.shrink(pixels)
        return SamPage(pixels, small, self.encoder.encode(small), self.decoder)


class SamPage(PreparedPage):
    @torch.inference_mode()
    def __init__(self, pixels: np.ndarray, small: np.ndarray, features: Tensor, decoder: CornerDecoder) -> None:
        super().__init__(pixels)
        self.decoder, self.device = decoder, decoder.point.device
        self.bf16 = any(weight.dtype == torch.bfloat16 for weight in decoder.transformer.parameters())
        self.embedding, self.detail, maps = decoder.neck(
            torch.tensor(small[None], device=self.device), features.to(self.device)
        )
        self.sides, self.maps = maps[:, 1:].sigmoid(), maps[0].sigmoid().cpu().numpy()
        self.map_size = self.maps.shape[:0:-1]

    def _frame_at(self, x: float, y: float) -> Frame | None:
        frames = self._snapped_quads(self._decode(np.array([[x / self.width, y / self.height]])))
        # A thin gutter is finer than the decoder sees, but the snapped sides are not.
        return next((frame for frame in frames if shapely.intersects_xy(frame.shape, x, y)), None)

    def _frames(self) -> list[Frame]:
        return self._snapped_quads(self._selection.frames)

    def _confidence(self) -> float:
        return self._selection.confidence

    @cached_property
    def _selection(self) -> Selection:
        places = (np.arange(GRID) + 0.5) / GRID
        points = np.array([(x, y) for y in places for x in places])
        answers = [
            frame
            for start in range(0, len(points), PROMPT_BATCH)
            for frame in self._decode(points[start : start + PROMPT_BATCH])
        ]
        kept = polygon_nms(answers, NMS_IOU)
        proposals, scores = np.reshape([f.corners for f in kept], (-1, 4, 2)), np.array([f.score for f in kept])
        return shipped_selector().select(Evidence(self.maps, proposals, scores), self.pixels, FRAME_PENALTY)

    def _snapped_quads(self, frames: list[Frame]) -> list[Frame]:
        """Four corners each, also for a traced triangle and for a frame whose tip the page's edge cuts off."""
        snapped = snap_to_page(frames, self.map_size, self.pixels)
        return [Frame(best_quad(frame.corners).clip(0, (self.width, self.height)), frame.score) for frame in snapped]

    @torch.inference_mode()
    def _decode(self, points: np.ndarray) -> list[Frame]:
        """Frames in map pixels for those points, given as shares of the page, that lie in one."""
        prompts = self.embedding.new_tensor(points[None])
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16):
            answer = self.decoder.answer(self.embedding, self.detail, self.sides, prompts)
        corners = answer.corners if answer.heat is None else soft_argmax(SHARPENING * answer.heat)
        inside, quality = answer.confidence.sigmoid().cpu().numpy().T
        quads = [_simple_polygon(quad) for quad in corners.cpu().numpy()[inside > INSIDE_THRESHOLD] * self.map_size]
        if not quads:
            return []
        fitted = fit_to_side_maps(np.array(quads), self.maps[1:], MAX_SHIFT)
        return [
            Frame(_simple_polygon(q), float(score))
            for q, score in zip(fitted, (inside * quality)[inside > INSIDE_THRESHOLD], strict=True)
        ]


def _simple_polygon(corners: np.ndarray) -> np.ndarray:
    """The simple polygon through four corners, in whatever order they came."""
    x, y = (corners - corners.mean(0)).T
    return canonical(corners[np.arctan2(y, x).argsort()])
