"""Reads lines of letters with one of PaddleOCR's CTC recognisers."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from comicnet.ocr.detection import network_input, size_of
from comicnet.runtime import open_session
from comicpage.errors import require

HEIGHT = 48  # of a line, where the network does not fix it
WIDTH_STEP = 16  # only lines of one width share a batch, so none is padded, and none's reading depends on another
MOST_WIDTH = 3200  # of a line, and of a batch's lines together
STROKE_PITCH = 12  # pixels that the network needs for each upright stroke, on average
NARROWEST = 0.6  # of a row's own width
SURE_FROM = 0.7  # a letter's probability
REACH = 0.75  # of the line's height: how far a sure letter accounts for the line on either side


@dataclass
class Reading:
    """What a line says.

    Attributes:
        score: The mean probability of its letters.
        coverage: The share of the line that sure letters account for. The network passes over letters that it does not
            know, and is sure of those that are left, so only this tells a foreign script.
    """

    text: str
    score: float
    coverage: float


class Recogniser:
    """Raises `KomawariError` unless the file is a recogniser that lists its letters, as RapidOCR's do."""

    def __init__(self, path: Path) -> None:
        require(path.is_file(), f"{path}: no such file")
        self._session = open_session(path)
        listed = self._session.get_modelmeta().custom_metadata_map.get("character", "")
        self._letters = ["", *listed.removesuffix("\n").split("\n"), " "]
        self._input, *others = self._session.get_inputs()
        classes = self._session.get_outputs()[0].shape[2:]
        fits = listed and not others and len(self._input.shape) == 4 and len(classes) == 1
        fits = fits and (not isinstance(classes[0], int) or classes[0] <= len(self._letters))
        require(bool(fits), f"{path}: is no RapidOCR recogniser, or does not list its letters in its metadata")
        self._height = height if isinstance(height := self._input.shape[2], int) and height > 0 else HEIGHT

    def read(self, pixels: np.ndarray, outlines: list[np.ndarray]) -> list[Reading]:
        """Each outline is four corners on a page of RGB pixels, whose first edge is the top of its letters."""
        crops, by_width = [_narrowed(pixels, corners, self._height) for corners in outlines], defaultdict(list)
        for place, crop in enumerate(crops):
            by_width[crop.shape[1]].append(place)
        readings: dict[int, Reading] = {}
        for width, places in by_width.items():
            count = MOST_WIDTH // width
            for batch in (places[start : start + count] for start in range(0, len(places), count)):
                images = network_input(np.array([crops[place] for place in batch]))
                lines = self._session.run(None, {self._input.name: images})[0]
                readings |= {place: self._decode(steps, width) for place, steps in zip(batch, lines, strict=True)}
        return [readings[place] for place in range(len(outlines))]

    def _decode(self, steps: np.ndarray, width: int) -> Reading:
        """Greedy CTC decoding of the probabilities of each letter at each step along a line."""
        best = steps.argmax(1)
        scores = steps[np.arange(len(best)), best]
        starts = (best != 0) & (np.diff(best, prepend=0) != 0)
        text = "".join(self._letters[letter] for letter in best[starts] if letter < len(self._letters)).strip()
        sure = np.flatnonzero((best != 0) & (best < len(self._letters) - 1) & (scores >= SURE_FROM))
        reach = REACH * self._height * len(best) / width
        covered = (np.abs(np.arange(len(best))[:, None] - sure) <= reach).any(1)
        return Reading(logical_order(text), float(scores[starts].mean()) if text else 0.0, float(covered.mean()))


def logical_order(seen: str) -> str:
    """A line is seen from the left. In Arabic or Hebrew it is turned round, but for its numbers and Latin words."""
    if not any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in seen):
        return seen
    return "".join(reversed(re.findall(r"[\dA-Za-z]+(?:[ .,:][\dA-Za-z]+)*|.", seen)))


def _narrowed(pixels: np.ndarray, corners: np.ndarray, height: int) -> np.ndarray:
    """A line as the network gets it. Time goes with width, so a long row is narrowed as far as its strokes allow."""
    length, thickness = size_of(corners)
    width = int(np.clip(height * length / thickness, 1, 2 * MOST_WIDTH))
    crop = _crop(pixels, corners, width, height)
    if length > 3 * thickness and abs(corners[1, 0] - corners[0, 0]) > 0.7 * length:
        middle = cv2.cvtColor(crop[round(0.4 * height) : round(0.6 * height)], cv2.COLOR_BGR2GRAY)
        ink = cv2.threshold(middle, 0, 1, cv2.THRESH_OTSU)[1]
        strokes = np.count_nonzero(np.diff(ink)) / len(ink) / 2
        width = int(np.ceil(np.clip(STROKE_PITCH * strokes, NARROWEST * width, width)))
    width = int(np.clip(np.ceil(width / WIDTH_STEP) * WIDTH_STEP, 2 * WIDTH_STEP, MOST_WIDTH))
    return cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA if width < crop.shape[1] else cv2.INTER_CUBIC)


def _crop(pixels: np.ndarray, corners: np.ndarray, width: int, height: int) -> np.ndarray:
    """A line laid level, in BGR. Large letters are sampled finely and then shrunk, or they would alias."""
    fine = int(np.clip(np.ceil(size_of(corners)[1] / height), 1, 4))
    along, across = (corners[1] - corners[0]) / (width * fine), (corners[3] - corners[0]) / (height * fine)
    left, top = (corners.min(0) - 2).clip(0, np.subtract(pixels.shape[1::-1], 1)).astype(int)
    right, bottom = (corners.max(0) + 3).astype(int)
    to_page = np.column_stack([along, across, corners[0] - (left, top) + (along + across) / 2 - 0.5])
    crop = cv2.warpAffine(
        pixels[top:bottom, left:right],  # OpenCV warps no image that is as long as a strip may be
        to_page,
        (width * fine, height * fine),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)[..., ::-1]
