"""Reads a page's texts: finds their lines once, shares them out, recognises them, and judges what was read."""

import re
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from comicnet.ocr.blocks import (
    block_axis,
    in_order,
    is_column,
    is_long,
    other_way,
    outline,
    share_out,
    string_of,
    without_furigana,
    without_tails,
)
from comicnet.ocr.detection import LineDetector, size_of
from comicnet.ocr.recognition import SURE_FROM, Reading, Recogniser
from comicpage.extras import missing_extra
from comicpage.page import Box, Line

MODEL_FILES = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
LEAST_SCORE = 0.5  # of a line
LEAST_COVERAGE = 0.5  # of a text
GAP = "\ufffd"  # stands for a line that cannot be read, among others that can
CLEAR_FROM = 0.9  # the score or the coverage that needs no second thought
FOREIGN_FROM, LEAST_LINES = 0.6, 3  # the share, and the number, of a page's long lines that fail in an unknown script
BEYOND_CHANCE = 8  # so many letters of an unknown script do not all look like known ones


@dataclass
class _Block:
    """A text's lines, as they were read."""

    axis: np.ndarray
    outlines: list[np.ndarray]
    readings: list[Reading]

    @property
    def coverage(self) -> float:
        areas = [size_of(corners).prod() for corners in self.outlines]
        return float(np.average([reading.coverage for reading in self.readings], weights=areas))

    @property
    def score(self) -> float:
        return float(np.mean([reading.score for reading in self.readings]))

    @property
    def is_latin(self) -> bool:
        return any(re.search("[A-Za-z]{3}", reading.text) for reading in self.readings)

    def lines(self) -> list[Line]:
        """In order; none if it cannot be read."""
        pairs = list(zip(self.outlines, self.readings, strict=True))
        read = [Line(corners, reading.text) for corners, reading in pairs if reading.score >= LEAST_SCORE]
        read = without_furigana(read) if is_column(self.axis) else without_tails(read) if self.is_latin else read
        if not read or self.coverage < LEAST_COVERAGE:
            return []
        usual = np.median([size_of(line.corners)[1] for line in read])
        failed = [corners for corners, reading in pairs if reading.score < LEAST_SCORE and is_long(corners)]
        gaps = [Line(corners, GAP) for corners in failed if 0.8 < size_of(corners)[1] / usual < 1.25]
        return in_order(read + gaps, self.axis)


class TextReader:
    """Reads Japanese, Chinese and Latin lettering, in rows or in columns, at any tilt. Threads may share it.

    Args:
        recogniser: The ONNX file of another of RapidOCR's recognisers, for other scripts.

    Raises:
        KomawariError: The `ocr` extra is not installed, or the file is no recogniser.

    Example:
        >>> [box.text for box in TextReader().with_strings(pixels, page.boxes)]
    """

    def __init__(self, recogniser: Path | None = None) -> None:
        spec = find_spec("rapidocr")
        folder = Path(spec.origin or "").with_name("models") if spec else None
        if not (folder and find_spec("onnx") and all((folder / name).is_file() for name in MODEL_FILES.values())):
            raise missing_extra("ocr", "reading text")
        from comicnet.ocr.quick import quickened

        own = folder / MODEL_FILES["Rec"]
        self._recogniser = Recogniser(recogniser) if recogniser else Recogniser(own, quickened(own))
        self._detector = LineDetector(folder / MODEL_FILES["Det"])

    def with_strings(self, pixels: np.ndarray, boxes: list[Box]) -> list[Box]:
        """The boxes of a page of RGB `pixels`, where each text that had no string has one, or is marked as unread."""
        places = [place for place, box in enumerate(boxes) if box.category == "text"]
        if not (wanted := [place for place in places if not boxes[place].text]):
            return boxes
        stripes = self._detector.find(pixels, np.array([boxes[place].bounds for place in wanted], float))
        blocks = {}
        for place, own in zip(places, share_out(stripes, [boxes[place] for place in places]), strict=True):
            if own and not boxes[place].text:
                axis = block_axis(own)
                blocks[place] = self._recognise(pixels, axis, [outline(stripe, axis) for stripe in own])
        foreign = _is_foreign(list(blocks.values()))
        read = list(boxes)
        for place in wanted:
            lines = blocks[place].lines() if place in blocks else []
            if lines and foreign and (blocks[place].coverage < CLEAR_FROM or len(string_of(lines)) < BEYOND_CHANCE):
                lines = []
            unread = None if lines else "unknown_script" if foreign else "illegible"
            read[place] = replace(boxes[place], text=string_of(lines) or None, lines=tuple(lines), unread=unread)
        return read

    def _recognise(self, pixels: np.ndarray, axis: np.ndarray, outlines: list[np.ndarray]) -> _Block:
        """What is doubtful is tried another way round."""
        block = _Block(axis, outlines, [self._recogniser.read(pixels, corners) for corners in outlines])
        self._retry_short_lines(pixels, block)
        if is_column(block.axis) and (block.coverage < LEAST_COVERAGE or block.is_latin):
            self._retry_upwards(pixels, block)
        return block

    def _retry_short_lines(self, pixels: np.ndarray, block: _Block) -> None:
        """A line that is about square may be one letter, or a column of two."""
        for place, corners in enumerate(block.outlines):
            if block.readings[place].score < CLEAR_FROM and np.divide(*size_of(corners)) < 1.6:
                other = self._recogniser.read(pixels, other_way(corners))
                if other.score >= CLEAR_FROM and not other.text.isascii():
                    block.outlines[place], block.readings[place] = other_way(corners), other

    def _retry_upwards(self, pixels: np.ndarray, block: _Block) -> None:
        """What looks like columns may be the rows of a page that lies on its side, which run up as often as down."""
        outlines = [np.roll(corners, 2, 0) for corners in block.outlines]
        turned = _Block(-block.axis, outlines, [self._recogniser.read(pixels, corners) for corners in outlines])
        if turned.is_latin and turned.score > max(block.score, CLEAR_FROM):
            block.axis, block.outlines, block.readings = turned.axis, turned.outlines, turned.readings


def _is_foreign(blocks: list[_Block]) -> bool:
    failed = [
        reading.coverage < LEAST_COVERAGE or reading.score < SURE_FROM
        for block in blocks
        for corners, reading in zip(block.outlines, block.readings, strict=True)
        if is_long(corners)
    ]
    return sum(failed) >= max(LEAST_LINES, FOREIGN_FROM * len(failed))
