"""Finds on each page what the user has asked for, and what their outputs need."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from comicnet.ocr import TextReader
from comicpage.page import Page
from komawari.completion import completed, lacks_balloons, with_balloons
from komawari.models import check_categories, finding, load
from komawari.ocr import OcrPredictor


class PageFinder:
    """Runs the network at most once on a page, where one model knows all the categories.

    Args:
        options: Those of `detect`.
        for_views: Find texts even if the user has not asked for them.
        read_text: Read the texts' strings.
    """

    def __init__(self, options: Namespace, for_views: bool, read_text: bool) -> None:
        if options.categories is not None:
            check_categories(options.categories)
        self.options, self.for_views = options, for_views
        self.reader = TextReader() if read_text else None
        model = load(options.model)
        self.asked = {*(options.categories or model.categories), *["text"] * read_text}
        self.model = finding(model, [*self.asked, *["text"] * for_views], options.detector)

    def find(self, pixels: np.ndarray, direction: str, corrected: Page | None) -> tuple[Page, Page]:
        """The page as it was asked for, and the same with the texts and balloons that views need."""
        if not corrected:
            viewed = self._detect(pixels, direction)
            page = self._as_asked(viewed)
        elif self.asked - {"frame", *corrected.labelled} or (self.for_views and lacks_balloons(corrected)):
            found = self._detect(pixels, direction)
            page, viewed = completed(corrected, self._as_asked(found)), with_balloons(corrected, found)
        else:
            page = viewed = corrected
        if corrected and self.reader:
            page = replace(page, boxes=self.reader.with_strings(pixels, page.boxes))
            strings = {box.bounds: box.text for box in page.boxes if box.text}
            viewed = replace(viewed, boxes=[replace(box, text=strings.get(box.bounds)) for box in viewed.boxes])
        return page, viewed

    def _detect(self, pixels: np.ndarray, direction: str) -> Page:
        model = OcrPredictor(self.model, self.reader) if self.reader else self.model
        return model.detect(pixels, direction, self.options.order, self.options.min_score)

    def _as_asked(self, page: Page) -> Page:
        boxes = [box for box in page.boxes if box.category in self.asked]
        return replace(page, boxes=boxes, labelled=tuple(name for name in page.labelled if name in self.asked))
