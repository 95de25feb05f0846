"""Turns the detector's outputs into scored boxes."""

import cv2
import numpy as np
import torch

from comicnet.heads.decoding import DEFAULT_CUT, decode_boxes, join_tiles
from comicnet.layout.findings import Findings
from comicnet.predictor import FoundPage, Predictor
from comicnet.ssd.config import PAPER_SIDE, SsdConfig
from comicnet.ssd.network import Ssd
from comicnet.tiling import Tiling
from comicpage.geometry import box_corners
from comicpage.page import CATEGORIES, Box, Frame


class SsdPredictor(Predictor):
    categories = CATEGORIES

    def __init__(self, network: Ssd, config: SsdConfig) -> None:
        self.network, self.config = network, config

    def _prepare(self, pixels: np.ndarray) -> FoundPage:
        height, width = pixels.shape[:2]
        tiling = Tiling((PAPER_SIDE, PAPER_SIDE), 0, PAPER_SIDE, [0], [(0, PAPER_SIDE)])
        if self.config.backbone != "vgg16":
            tiling = Tiling.of(self.config.pixels, width, height)
        small = cv2.resize(pixels, tiling.size, interpolation=cv2.INTER_AREA)
        tiles = [self._detect(tiling.cut(small, start)) for start in tiling.starts]
        frames, *others = (
            join_tiles(list(parts), tiling, (width, height)).tolist() for parts in zip(*tiles, strict=True)
        )
        findings = Findings(
            [Frame(box_corners(row[:4]), row[4]) for row in frames],
            [
                Box(name, tuple(row[:4]), row[4])
                for name, rows in zip(CATEGORIES[1:], others, strict=True)
                for row in rows
            ],
        )
        return FoundPage(pixels, findings, CATEGORIES, DEFAULT_CUT)

    @torch.inference_mode()
    def _detect(self, tile: np.ndarray) -> list[np.ndarray]:
        """The boxes of each category."""
        device, size = next(self.network.parameters()).device, tile.shape[1::-1]
        offsets, logits = self.network(torch.tensor(tile[None], device=device).permute(0, 3, 1, 2).float())
        scores = logits[0, ..., 0].sigmoid() if self.config.fork else logits[0, 0].softmax(1)[:, 1:].T
        forks = zip(offsets[0].expand(len(CATEGORIES), -1, -1).cpu().numpy(), scores.cpu().numpy(), strict=True)
        anchors = self.network.anchors(*size)
        return [decode_boxes(*fork, anchors, size) for fork in forks]
