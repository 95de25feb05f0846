"""Finds on each page what the user has asked for, and what their outputs need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from comicnet.predictor import Predictor
from comicpage.page import Page
from komawari.models.loader import Loader
from komawari.models.ocr import OcrPredictor
from komawari.models.table import DEFAULT, PathLike, checkpoint_path
from komawari.pipeline.completion import lacks_balloons, with_balloons, with_missing_boxes


@dataclass(frozen=True)
class FindOptions:
    """The flags of `detect` that say what is found. `for_views` finds texts even if they were not asked for."""

    model: PathLike | None = None
    detector: PathLike | None = None
    categories: Sequence[str] | None = None
    order: str = "rows"
    min_score: float | None = None
    read_text: bool = False
    for_views: bool = False
    recogniser: Path | None = None

    def checkpoints(self) -> list[Path]:
        return [checkpoint_path(name) for name in (self.model or DEFAULT, self.detector) if name]

    def load(self, loader: Loader | None = None) -> "PageFinder":
        loader = loader or Loader()
        asked = loader.categories(self.model, self.categories, self.read_text)
        categories = [*asked, *["text"] * self.for_views]
        model = loader.load(self.model, categories, self.detector, self.read_text, self.recogniser)
        return PageFinder(model, asked, self.order, self.min_score, self.for_views)


@dataclass
class PageFinder:
    """Runs the network at most once on a page, where one model knows all the categories.

    Attributes:
        asked: The categories that the user wants. For views, the model may find texts besides.
    """

    model: Predictor
    asked: set[str]
    order: str = "rows"
    min_score: float | None = None
    for_views: bool = False

    def detect(self, pixels: np.ndarray, direction: str) -> Page:
        return self.model.detect(pixels, direction, self.order, self.min_score)

    def merge(
        self, pixels: Callable[[], np.ndarray], detect: Callable[[], Page], corrected: Page | None
    ) -> tuple[Page, Page]:
        """The page as it was asked for, and the same with the texts and balloons that views need.

        `detect` is called only if the corrections lack something.
        """
        if not corrected:
            viewed = detect()
            return self._as_asked(viewed), viewed
        page = viewed = corrected
        if self.asked - {"frame", *corrected.labelled} or (self.for_views and lacks_balloons(corrected)):
            found = detect()
            page, viewed = with_missing_boxes(corrected, self._as_asked(found)), with_balloons(corrected, found)
        if isinstance(self.model, OcrPredictor):
            page = replace(page, boxes=self.model.reader.with_strings(pixels(), page.boxes))
            read = {box.bounds: box for box in page.boxes if box.category == "text"}
            boxes = [
                replace(read.get(box.bounds, box), balloon=box.balloon, frame=box.frame)
                if box.category == "text"
                else box
                for box in viewed.boxes
            ]
            viewed = replace(viewed, boxes=boxes)
        return page, viewed

    def _as_asked(self, page: Page) -> Page:
        boxes = [box for box in page.boxes if box.category in self.asked]
        return replace(page, boxes=boxes, labelled=tuple(name for name in page.labelled if name in self.asked))
