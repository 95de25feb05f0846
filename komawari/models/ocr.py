"""A model whose texts come with their strings."""

from dataclasses import replace

import numpy as np

from comicnet.ocr import TextReader, paragraphs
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
    """Reads all its texts together. Unless a least score is given, what can be read decides on the faint ones."""

    def __init__(self, pixels: np.ndarray, predictor: OcrPredictor) -> None:
        prepared = predictor.model.prepare(pixels)
        super().__init__(prepared, prepared, predictor.categories)
        self._reader = predictor.reader
        self._last: tuple[list[Box], list[Box]] = [], []  # boxes, and the same as they were read

    def found(self, min_score: float | None = None) -> Page:
        page = super().found(min_score)
        boxes = list(page.boxes)
        for box in sorted(self.boxes.found(FAINT_FROM).boxes, key=lambda box: -box.score) if min_score is None else ():
            if box.category == "text" and not same_box(box, boxes):
                boxes.append(box)
        asked, read = self._last
        if asked != boxes:
            read = self._reader.with_strings(self.pixels, boxes)
            self._last = boxes, read
        sure, faint = read[: len(page.boxes)], read[len(page.boxes) :]
        legible = [box for box in sure if box.text]
        kept = [box for box in sure if not (box.unread and same_box(box, legible))]  # else its lines went to that one
        kept += [box for box in faint if sum(map(str.isalnum, box.text or "")) >= LEAST_LETTERS]
        return replace(page, boxes=[part for box in kept for part in paragraphs(box, self.pixels)])
