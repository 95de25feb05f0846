"""One model's frames with another's boxes."""

from dataclasses import replace

import numpy as np

from comicnet.layout.findings import Findings
from comicnet.predictor import Predictor, PreparedPage
from comicpage.page import Frame, Page


class CombinedPredictor(Predictor):
    def __init__(self, frames: Predictor, boxes: Predictor, categories: tuple[str, ...]) -> None:
        self.frames, self.boxes, self.categories = frames, boxes, categories

    def _prepare(self, pixels: np.ndarray) -> PreparedPage:
        frames = self.frames.prepare(pixels)
        return CombinedPage(
            frames, frames if self.boxes is self.frames else self.boxes.prepare(pixels), self.categories
        )


class CombinedPage(PreparedPage):
    def __init__(self, frames: PreparedPage, boxes: PreparedPage, categories: tuple[str, ...]) -> None:
        super().__init__(frames.pixels)
        self.frames, self.boxes, self.categories = frames, boxes, categories

    def found(self, min_score: float | None = None) -> Page:
        page = self.frames.found(min_score) if "frame" in self.categories else Page(self.width, self.height)
        boxes = [box for box in self.boxes.found(min_score).boxes if box.category in self.categories]
        return replace(page, boxes=boxes, labelled=self.categories)

    def _frame_at(self, x: float, y: float) -> Frame | None:
        return self.frames.query(x, y)

    def _find(self) -> Findings:
        return self.frames.findings if "frame" in self.categories else Findings()
