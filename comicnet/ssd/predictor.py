"""Turns the detector's outputs into scored boxes."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torchvision.ops import box_iou, clip_boxes_to_image, nms

from comicnet.heads.anchors import to_boxes
from comicnet.predictor import Predictor, PreparedPage
from comicnet.ssd.config import PAPER_SIDE, SsdConfig
from comicnet.ssd.network import Ssd
from comicnet.tiling import Tiling
from comicpage.geometry import box_corners
from comicpage.page import CATEGORIES, Box, Frame

LOWEST_SCORE = 0.05
CUTS = {"frame": 0.5, "text": 0.5, "face": 0.5, "body": 0.5}
SAME_OBJECT = 0.45  # SSD's threshold for NMS
SAME_PLACE = 0.7  # boxes this close to a kept one are averaged into it
CANDIDATES, MOST = 600, 100  # of a category in a tile: before NMS, and after it


class SsdPredictor(Predictor):
    categories = CATEGORIES

    def __init__(self, network: Ssd, config: SsdConfig) -> None:
        self.network, self.config = network, config

    def _prepare(self, pixels: np.ndarray) -> "SsdPage":
        height, width = pixels.shape[:2]
        tiling = Tiling((PAPER_SIDE, PAPER_SIDE), 0, PAPER_SIDE, [0], [(0, PAPER_SIDE)])
        if self.config.backbone != "vgg16":
            tiling = Tiling.of(self.config.pixels, width, height)
        small = cv2.resize(pixels, tiling.size, interpolation=cv2.INTER_AREA)
        found: list[list[Tensor]] = [[] for _ in CATEGORIES]
        for start, (low, high) in zip(tiling.starts, tiling.seams, strict=True):
            for kept, boxes in zip(found, self._detect(tiling.cut(small, start)), strict=True):
                ends = boxes[:, tiling.axis : 4 : 2]
                ends += start
                kept.append(boxes[(low <= ends.mean(1)) & (ends.mean(1) < high)])
        scale = np.tile(np.divide((width, height), tiling.size), 2)
        frames, others = [], []
        for category, parts in zip(CATEGORIES, found, strict=True):
            boxes = torch.cat(parts)
            for *small_bounds, score in boxes[nms(boxes[:, :4], boxes[:, 4], SAME_OBJECT)].tolist():
                bounds = tuple(np.minimum(small_bounds * scale, (width, height) * 2).tolist())
                if category == "frame":
                    frames.append(Frame(box_corners(bounds), score))
                else:
                    others.append(Box(category, bounds, score))
        return SsdPage(pixels, frames, others)

    @torch.inference_mode()
    def _read(self, tile: np.ndarray) -> tuple[Tensor, Tensor]:
        """Offsets (categories, anchors, 4) and scores (categories, anchors)."""
        device = next(self.network.parameters()).device
        offsets, logits = self.network(torch.tensor(tile[None], device=device).permute(0, 3, 1, 2).float())
        scores = logits[0, ..., 0].sigmoid() if self.config.fork else logits[0, 0].softmax(1)[:, 1:].T
        return offsets[0].expand(len(CATEGORIES), -1, -1).cpu(), scores.cpu()

    def _detect(self, tile: np.ndarray) -> list[Tensor]:
        """For each category, (n, 5): bounds and a score."""
        anchors = self.network.anchors(tile.shape[1], tile.shape[0])
        found = []
        for offsets, every_score in zip(*self._read(tile), strict=True):
            scores, best = every_score.topk(CANDIDATES)
            boxes = clip_boxes_to_image(to_boxes(offsets[best], anchors[best]), tile.shape[:2])
            usable = (scores >= LOWEST_SCORE) & (boxes[:, 2:] - boxes[:, :2] >= 1).all(1)
            boxes, scores = boxes[usable], scores[usable]
            kept = nms(boxes, scores, SAME_OBJECT)[:MOST]
            votes = (box_iou(boxes[kept], boxes) > SAME_PLACE) * scores
            found.append(torch.cat([votes @ boxes / votes.sum(1, keepdim=True), scores[kept, None]], 1))
        return found


class SsdPage(PreparedPage):
    categories = CATEGORIES

    def __init__(self, pixels: np.ndarray, frames: list[Frame], boxes: list[Box]) -> None:
        super().__init__(pixels)
        self.frames, self.boxes = frames, boxes

    def _cut(self, category: str) -> float:
        return CUTS[category]

    def _frames(self) -> list[Frame]:
        return self.frames

    def _boxes(self) -> list[Box]:
        return self.boxes
