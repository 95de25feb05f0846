"""SAM as published, as a baseline: its first mask, fitted with a quadrilateral."""

import cv2
import numpy as np
import torch

from comicnet.layout.findings import Findings
from comicnet.predictor import Predictor, PreparedPage
from comicnet.tiling import shrink
from comicpage.geometry import best_quad, polygon_nms
from comicpage.page import Frame
from sam_corners.config import PATCH, SQUASHED_SIDE, SamConfig
from sam_corners.encoder import Encoder, best_device
from sam_corners.pretrained import load_sam

GRID = 6
SIZE = (SQUASHED_SIDE, SQUASHED_SIDE)


class UntrainedSam(Predictor):
    def __init__(self) -> None:
        config = SamConfig(neck="small")  # which taps no inner block
        self.encoder = Encoder(config, best_device())
        sam = load_sam(config.encoder)
        self.prompts, self.masks = sam.prompt_encoder.to(best_device()), sam.mask_decoder.to(best_device())
        self.prompts.input_image_size = SIZE
        self.prompts.image_embedding_size = (SQUASHED_SIDE // PATCH,) * 2

    def _prepare(self, pixels: np.ndarray) -> PreparedPage:
        return _MaskPage(pixels, self)


class _MaskPage(PreparedPage):
    def __init__(self, pixels: np.ndarray, sam: UntrainedSam) -> None:
        super().__init__(pixels)
        self.sam = sam
        self.features = sam.encoder(torch.tensor(shrink(pixels, SIZE)[None]))

    @torch.inference_mode()
    def _frame_at(self, x: float, y: float) -> Frame | None:
        sam, size = self.sam, np.array([self.width, self.height])
        point = self.features.new_tensor(np.array([[[x, y]]]) / size * SIZE)
        sparse, dense = sam.prompts((point, point.new_ones(1, 1)), None, None)
        masks, scores = sam.masks(self.features, sam.prompts.get_dense_pe(), sparse, dense, multimask_output=False)
        mask = (masks[0, 0] > 0).byte().cpu().numpy()
        outline = max(
            cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea, default=None
        )
        if outline is None or cv2.contourArea(outline) < 4:
            return None
        corners = (cv2.convexHull(outline)[:, 0] + 0.5) / mask.shape[::-1] * size
        return Frame(best_quad(corners), float(scores[0, 0].clamp(0, 1)))

    def _find(self) -> Findings:
        places = (np.arange(GRID) + 0.5) / GRID
        frames = (self._frame_at(x * self.width, y * self.height) for x in places for y in places)
        return Findings(polygon_nms([f for f in frames if f and f.shape.area >= 0.01 * self.width * self.height], 0.3))
