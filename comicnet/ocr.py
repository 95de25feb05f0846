"""Reads the strings of text boxes with RapidOCR, whose models come in its wheel. Needs the `ocr` extra."""

import threading
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import numpy as np

from comicnet.runtime import session_threads
from comicpage.extras import missing_extra
from comicpage.geometry import bounds_of, whole_bounds
from comicpage.page import Bounds, Box

MODEL_FILES = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
PAGE_SIDE = 1200  # pixels: texts are read as if the page's shorter side were so long
SCALES = (0.4, 2.0)  # the least and the most that a page is scaled for that
MARGIN = 16  # scaled pixels around a box, which may have cut a letter
FURIGANA_BELOW = 0.7  # of the width of a text's widest column
LEAST_SCORE = 0.5


@dataclass
class Line:
    """A row or a column of letters. Its bounds are pixels of the page."""

    bounds: Bounds
    string: str

    @property
    def size(self) -> np.ndarray:
        return np.subtract(self.bounds[2:], self.bounds[:2])

    @property
    def centre(self) -> np.ndarray:
        return np.add(self.bounds[2:], self.bounds[:2]) / 2


class TextReader:
    """Reads Japanese, Chinese and Latin lettering, in rows or in columns.

    Raises:
        KomawariError: The `ocr` extra is not installed.

    Example:
        >>> [box.text for box in TextReader().with_strings(pixels, page.boxes)]
    """

    def __init__(self) -> None:
        spec = find_spec("rapidocr")
        folder = Path(spec.origin or "").with_name("models") if spec else None
        if not (folder and all((folder / name).is_file() for name in MODEL_FILES.values())):
            raise missing_extra("ocr", "reading text")
        from rapidocr import RapidOCR

        # Given its models' paths, RapidOCR downloads nothing.
        settings: dict[str, object] = {f"{step}.model_path": str(folder / name) for step, name in MODEL_FILES.items()}
        settings |= {
            "Global.log_level": "critical",
            "Global.use_cls": False,  # lettering is not upside down
            "Global.text_score": LEAST_SCORE,
            "Det.limit_type": "max",  # or it would blow each small crop up to a page's size
            "Det.limit_side_len": PAGE_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": session_threads(),
        }
        self._engine = RapidOCR(params=settings)
        self._lock = threading.Lock()  # the engine keeps each call's settings on itself

    def with_strings(self, pixels: np.ndarray, boxes: list[Box]) -> list[Box]:
        """The boxes of a page of RGB `pixels`, where each text that had no string has the one that can be read."""
        return [
            replace(box, text=string_of(self.lines(pixels, box.bounds)) or None)
            if box.category == "text" and not box.text
            else box
            for box in boxes
        ]

    def lines(self, pixels: np.ndarray, bounds: Bounds) -> list[Line]:
        """The lines whose centres lie in a box, in no order."""
        scale = float(np.clip(PAGE_SIDE / min(pixels.shape[:2]), *SCALES))
        x0, y0, x1, y1 = np.add(whole_bounds(bounds), np.multiply((-1, -1, 1, 1), round(MARGIN / scale))).clip(0)
        crop = pixels[y0:y1, x0:x1, ::-1]
        if min(crop.shape[:2]) * scale < MARGIN:
            return []
        smoothing = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
        with self._lock:
            result: Any = self._engine(cv2.resize(crop, None, fx=scale, fy=scale, interpolation=smoothing))
        if not getattr(result, "txts", None):  # it has none if no line was found
            return []
        lines = [
            Line(bounds_of(corners / scale + (x0, y0)), string.strip())
            for corners, string in zip(result.boxes, result.txts, strict=True)
        ]
        return [line for line in lines if (bounds[:2] <= line.centre).all() and (line.centre <= bounds[2:]).all()]


def string_of(lines: list[Line]) -> str:
    """One string: rows from the top with a space between them, or columns from the right without their furigana."""
    if not lines:
        return ""
    width, height = np.sum([line.size for line in lines], 0)
    if height <= width or all(line.string.isascii() for line in lines):
        return " ".join(line.string for line in _in_order(lines, across=1))
    widest = max((line.size[0] for line in lines if line.size[1] > line.size[0]), default=0)
    columns = [line for line in lines if not (line.size[0] < FURIGANA_BELOW * widest and _is_kana(line.string))]
    return "".join(line.string for line in _in_order(columns, across=0))


def _is_kana(string: str) -> bool:
    """Mostly so, since such small letters are often misread."""
    return 2 * sum("ぁ" <= letter <= "ー" for letter in string) >= len(string)


def _in_order(lines: list[Line], across: int) -> list[Line]:
    """`across` is the axis along which lines follow each other. A line that was found in pieces is put together."""
    pitch = median(line.size[across] for line in lines)
    groups: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.centre[across], reverse=across == 0):
        if not groups or abs(line.centre[across] - groups[-1][0].centre[across]) > pitch / 2:
            groups.append([])
        groups[-1].append(line)
    return [line for group in groups for line in sorted(group, key=lambda line: line.centre[1 - across])]
