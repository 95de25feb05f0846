"""The models that label real pages and art. Each gives rows of x0, y0, x1, y1 in pixels, and scores."""

import math
import warnings
from dataclasses import replace
from functools import cached_property
from importlib.resources import files
from typing import Any

import cv2
import numpy as np
import torch

from comicnet.fast.config import BOX_CATEGORIES
from comicnet.ocr import MODEL_FILES
from comicnet.runtime import open_session
from komawari.models.table import Checkpoint, trainable_checkpoint

OWL, OWL_REVISION = "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
OWL_SIDE, OWL_MEAN, OWL_DEVIATION = 768, 0.45, 0.27
QUERIES = ["a face", "a person", "a cartoon character", "an animal"]
LEAST_SCORE = 0.05
INK_LEVEL, LINE_GROWTH = 0.25, 1.4  # the line detector marks a line's core, which is grown by this area over perimeter


class Teachers:
    def __init__(self, fast: str) -> None:
        self.fast = Checkpoint.read(trainable_checkpoint(fast)).learner()
        self.fast.network.eval()
        self.line_detector = open_session(files("rapidocr").joinpath("models", MODEL_FILES["Det"]).read_bytes(), 1)

    def look(self, pixels: np.ndarray, area: int, mirror: bool) -> np.ndarray:
        """`fast` at an input of that area. A row ends with its score and its place in BOX_CATEGORIES."""
        model = replace(self.fast.torch_predictor(), config=replace(self.fast.config, pixels=area))
        boxes = model.for_categories(BOX_CATEGORIES).prepare(pixels[:, ::-1] if mirror else pixels).findings.boxes
        rows = np.reshape([(*box.bounds, box.score, BOX_CATEGORIES.index(box.category)) for box in boxes], (-1, 6))
        if mirror:
            rows[:, [0, 2]] = pixels.shape[1] - rows[:, [2, 0]]
        return rows

    def lines(self, pixels: np.ndarray, area: int) -> np.ndarray:
        """RapidOCR's line detector at an input of that area."""
        whole = np.array(pixels.shape[1::-1])
        size = 32 * np.maximum(1, (whole * math.sqrt(area / whole.prod()) / 32).round().astype(int))
        seen = cv2.resize(pixels[..., ::-1], size.tolist(), interpolation=cv2.INTER_AREA).transpose(2, 0, 1)[None]
        chances = self.line_detector.run(None, {"x": (seen / 127.5 - 1).astype(np.float32)})[0][0, 0]
        count, cores, extents, _ = cv2.connectedComponentsWithStats((chances > INK_LEVEL).view(np.uint8))
        scores = np.bincount(cores.ravel(), chances.ravel(), count) / extents[:, 4].clip(1)
        low, sides = extents[:, :2], extents[:, 2:4]
        growth = LINE_GROWTH * extents[:, 4:] / (2 * sides.sum(1, keepdims=True))
        boxes = np.hstack([low - growth, low + sides + growth]) * np.tile(whole / size, 2)
        return np.column_stack([boxes.clip(0, np.tile(whole, 2)), scores])[1:][sides[1:].min(1) > 1]

    @cached_property
    def _owl(self) -> tuple[Any, Any]:
        from transformers import AutoTokenizer, OwlViTForObjectDetection

        model = OwlViTForObjectDetection.from_pretrained(OWL, revision=OWL_REVISION, use_kernels=False).eval()
        words = AutoTokenizer.from_pretrained(OWL, revision=OWL_REVISION)(QUERIES, padding=True, return_tensors="pt")
        with warnings.catch_warnings(action="ignore"):  # INT8 nearly halves its time
            linear = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
            model.owlvit.vision_model = torch.ao.quantization.quantize_dynamic(model.owlvit.vision_model, linear)
        return model, words

    @torch.inference_mode()
    def people(self, pixels: np.ndarray) -> np.ndarray:
        """OWL-ViT, on one square or on the two ends of a large page. A row ends with a score for each of QUERIES."""
        (model, words), whole = self._owl, np.array(pixels.shape[1::-1])
        side = whole.max() if whole.max() < 1.2 * OWL_SIDE else max(whole.min(), round(0.6 * whole.max()))
        rows = []
        for x, y in sorted({(0, 0), tuple((whole - side).clip(0))}):
            square = np.full((side, side, 3), 128, np.uint8)
            part = pixels[y : y + side, x : x + side]
            square[: part.shape[0], : part.shape[1]] = part
            seen = torch.from_numpy(cv2.resize(square, (OWL_SIDE,) * 2)).permute(2, 0, 1)[None]
            found = model(pixel_values=(seen / 255 - OWL_MEAN) / OWL_DEVIATION, **words)
            centres, sizes = np.split(side * found.pred_boxes[0].numpy(), 2, axis=1)
            low, high, scores = centres - sizes / 2, centres + sizes / 2, found.logits[0].sigmoid().numpy()
            cut = ((low < 0.015 * side) & ((x, y) > np.zeros(2))) | ((high > 0.985 * side) & (side < whole - (x, y)))
            boxes = (np.hstack([low, high]) + (x, y) * 2).clip(0, np.tile(whole, 2))
            rows.append(np.hstack([boxes, scores])[~cut.any(1) & (scores.max(1) > LEAST_SCORE)])
        return np.concatenate(rows)
