"""A model whose texts come with their strings."""

from dataclasses import replace

import numpy as np

from comicnet.ocr import TextReader
from comicnet.predictor import Predictor
from comicpage.assignment import same_box
from comicpage.page import Box, Page
from komawari.models.combined import CombinedPage

FAINT_FROM = 0.15  # a text that scores under the model's cut, but this much, is kept if letters can be read in it
LEAST_LETTERS = 2


class OcrPredictor(Predictor):
    def __init__(self, model: Predictor, reader: TextReader) -> None:
        self.model, self.reader, self.categories = model, reader, model.categories

    def _prepare(self, pixels: np.ndarray) -> "OcrPage":
        return OcrPage(pixels, self)


class OcrPage(CombinedPage):
    """Reads each text once. Unless a least score is given, what can be read decides on the faint ones."""

    def __init__(self, pixels: np.ndarray, predictor: OcrPredictor) -> None:
        prepared = predictor.model.prepare(pixels)
        super().__init__(prepared, prepared, predictor.categories)
        self._reader = predictor.reader
        self._read: dict[Box, Box] = {}

    def found(self, min_score: float | None = None) -> Page:
        page = super().found(min_score)
        boxes = list(map(self._with_string, page.boxes))
        if min_score is None:
            for box in sorted(self.boxes.found(FAINT_FROM).boxes, key=lambda box: -box.score):
                if box.category == "text" and not same_box(box, boxes):
                    read = self._with_string(box)
                    boxes += [read] * (sum(map(str.isalnum, read.text or "")) >= LEAST_LETTERS)
        return replace(page, boxes=boxes)

    def _with_string(self, box: Box) -> Box:
        if box not in self._read:
            (self._read[box],) = self._reader.with_strings(self.pixels, [box])
        return self._read[box]
