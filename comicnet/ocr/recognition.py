"""Reads lines of letters with one of PaddleOCR's CTC recognisers."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from comicnet.ocr.detection import network_input, size_of
from comicnet.runtime import open_session
from comicpage.errors import require

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

HEIGHT = 48  # of a line, where the network does not fix it
QUICK_HEIGHT, QUICK_SHARE = 32, 0.8  # a first look at a long row is lower, and takes the middle of its thickness
ENOUGH_SCORE, ENOUGH_COVERAGE = 0.5, 0.8  # of its weakest letter, and of the row; with less it gets a second look
WIDTH_STEP = 8  # the network's stride along a line
MOST_WIDTH = 3200
STROKE_PITCH = 11  # pixels that the network needs for each upright stroke, on average
NARROWEST = 30  # pixels for a stretch of a row that is as long as the row is thick
SURE_FROM = 0.7  # a letter's probability
REACH = 0.75  # of the line's height: how far a sure letter accounts for the line on either side


@dataclass
class Reading:
    """What a line says.

    Attributes:
        score: The mean probability of its letters.
        coverage: The share of the line that sure letters account for. The network passes over letters that it does not
            know, and is sure of those that are left, so only this tells a foreign script.
        weakest: The probability of its least likely letter or digit.
    """

    text: str
    score: float
    coverage: float
    weakest: float


class Recogniser:
    """Raises `KomawariError` unless the file is a recogniser that lists its letters, as RapidOCR's do.

    Args:
        quick: A cheaper graph with the same letters, for a first look at long rows.
    """

    def __init__(self, path: Path, quick: bytes | None = None) -> None:
        require(path.is_file(), f"{path}: no such file")
        self._session, self._quick = open_session(path), open_session(quick) if quick else None
        listed = self._session.get_modelmeta().custom_metadata_map.get("character", "")
        self._letters = ["", *listed.removesuffix("\n").split("\n"), " "]
        self._input, *others = self._session.get_inputs()
        classes = self._session.get_outputs()[0].shape[2:]
        fits = listed and not others and len(self._input.shape) == 4 and len(classes) == 1
        fits = fits and (not isinstance(classes[0], int) or classes[0] <= len(self._letters))
        require(bool(fits), f"{path}: is no RapidOCR recogniser, or does not list its letters in its metadata")
        self._height = height if isinstance(height := self._input.shape[2], int) and height > 0 else HEIGHT

    def read(self, pixels: np.ndarray, corners: np.ndarray) -> Reading:
        """A line is four corners on a page of RGB pixels, whose first edge is the top of its letters."""
        if self._quick and _is_long_row(corners):
            reading = self._run(self._quick, _stark(_narrowed(pixels, corners, QUICK_HEIGHT, QUICK_SHARE)))
            if reading.weakest >= ENOUGH_SCORE and reading.coverage >= ENOUGH_COVERAGE:
                return reading
        return self._run(self._session, _narrowed(pixels, corners, self._height))

    def _run(self, session: "InferenceSession", crop: np.ndarray) -> Reading:
        """Greedy CTC decoding. One line at a time, since those of a batch would share one range of INT8."""
        steps = session.run(None, {self._input.name: network_input(crop[None])})[0][0]
        best = steps.argmax(1)
        scores = steps[np.arange(len(best)), best]
        runs = np.flatnonzero(np.diff(best, prepend=-1))
        peaks = zip(best[runs], np.maximum.reduceat(scores, runs).tolist(), strict=True)
        letters = [(self._letters[letter], score) for letter, score in peaks if 0 < letter < len(self._letters)]
        text = "".join(letter for letter, _ in letters).strip()
        sure = np.flatnonzero((best != 0) & (best < len(self._letters) - 1) & (scores >= SURE_FROM))
        reach = REACH * len(crop) * len(best) / crop.shape[1]
        covered = (np.abs(np.arange(len(best))[:, None] - sure) <= reach).any(1)
        score = float(np.mean([score for _, score in letters])) if text else 0.0
        weakest = min((score for letter, score in letters if letter.isalnum()), default=0.0)
        return Reading(logical_order(text), score, float(covered.mean()), weakest)


def logical_order(seen: str) -> str:
    """A line is seen from the left. In Arabic or Hebrew it is turned round, but for its numbers and Latin words."""
    if not any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in seen):
        return seen
    return "".join(reversed(re.findall(r"[\dA-Za-z]+(?:[ .,:][\dA-Za-z]+)*|.", seen)))


def _is_long_row(corners: np.ndarray) -> bool:
    length, thickness = size_of(corners)
    return bool(length > 3 * thickness and abs(corners[1, 0] - corners[0, 0]) > 0.7 * length)


def _narrowed(pixels: np.ndarray, corners: np.ndarray, height: int, share: float = 1) -> np.ndarray:
    """A line as the network gets it. Time goes with width, so a long row is narrowed as far as its strokes allow."""
    length, thickness = size_of(corners)
    width = int(np.clip(height * length / (share * thickness), 1, 2 * MOST_WIDTH))
    trim = np.outer((1, 1, -1, -1), corners[3] - corners[0]) * (1 - share) / 2
    crop = level_crop(pixels, corners + trim, width, height)
    if _is_long_row(corners):
        middle = cv2.cvtColor(crop[round(0.4 * height) : round(0.6 * height)], cv2.COLOR_BGR2GRAY)
        ink = cv2.threshold(middle, 0, 1, cv2.THRESH_OTSU)[1]
        strokes = np.count_nonzero(np.diff(ink)) / len(ink) / 2
        width = int(np.ceil(np.clip(STROKE_PITCH * strokes, NARROWEST * length / thickness, width)))
    width = int(np.clip(np.ceil(width / WIDTH_STEP) * WIDTH_STEP, 4 * WIDTH_STEP, MOST_WIDTH))
    return cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA if width < crop.shape[1] else cv2.INTER_CUBIC)


def _stark(crop: np.ndarray) -> np.ndarray:
    """In grey, from black to white."""
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    return cv2.cvtColor(cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX), cv2.COLOR_GRAY2BGR)


def level_crop(pixels: np.ndarray, corners: np.ndarray, width: int, height: int) -> np.ndarray:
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
