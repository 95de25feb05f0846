"""Tells from a text's pixels whether it is set in columns, as Japanese is, or in rows.

A box's shape does not tell: English fills narrow balloons too, and runs upwards on a page that is stored on its side.
But only Japanese and Chinese letters are squares at a fixed pitch, so the ink down a column repeats at its own width.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from comicpage.geometry import whole_bounds
from comicpage.page import Bounds

MARGIN = 0.08  # of a box's shorter side, since a box may touch its letters
THINNEST = 6  # pixels across a line
SHORTEST = 2.5  # a line's length over its thickness
LONG_ENOUGH = 5  # likewise: a shorter column, such as a cry, may show no pitch though it has one
BETWEEN_LINES = 0.08, 0.35  # shares of a line's ink. The second parts a column from furigana that touch it
PITCH = 0.95, 1.4  # of square letters, in thicknesses of their line
PERIODIC_FROM = 0.25  # the autocorrelation at that pitch
BASELINE_FROM = 1.05  # the ink along a line's fuller edge, over its mean. Latin letters stand on a baseline
LETTERS_PER_SQUARE = 0.75, 1.35  # runs of ink along a line, in each stretch as long as it is thick
FILLED_FROM = 0.65  # the share of a line's length that its letters take. Rows leave more between them
WORDS_FROM = 1.8  # runs of ink side by side in such a run: the line is a stack of short words


def is_vertical(pixels: np.ndarray, bounds: Bounds) -> bool | None:
    """Whether the text in a box of an RGB page is set in columns; None if it is too short or too small to tell."""
    ink = _ink(pixels, bounds)
    down, across = _lines(ink, BETWEEN_LINES[0]), _lines(ink.T, BETWEEN_LINES[0])
    if _elongation(across) >= _elongation(down):
        return False if _elongation(across) > SHORTEST else None
    if not _body_text(down):
        return None
    if any(_has_square_letters(_body_text(_lines(ink, share))) for share in BETWEEN_LINES):
        return True
    return False if _elongation(down) > LONG_ENOUGH else None


def _ink(pixels: np.ndarray, bounds: Bounds) -> np.ndarray:
    """The letters, dark or light, without the balloon's outline and the art around it."""
    x0, y0, x1, y1 = whole_bounds(bounds)
    margin = 4 + round(MARGIN * min(x1 - x0, y1 - y0))
    crop = pixels[max(0, y0 - margin) : max(0, y1 + margin), max(0, x0 - margin) : max(0, x1 + margin)]
    if not crop.size:
        return np.zeros((1, 1), bool)
    dark = cv2.threshold(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    height, width = dark.shape
    on_black = dark[height // 4 : height - height // 4, width // 4 : width - width // 4].mean() > 0.5
    _, labels, stats, _ = cv2.connectedComponentsWithStats(1 - dark if on_black else dark)
    starts, sizes = stats[:, :2], stats[:, 2:4]
    inside = ((starts > 0) & (starts + sizes < (width, height))).all(1)
    is_letter = inside & (sizes < np.multiply(0.6, (width, height))).any(1)
    is_letter[0] = False
    return is_letter[labels]


def _runs(mask: ArrayLike) -> np.ndarray:
    """(n, 2) starts and ends."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _lines(ink: np.ndarray, between: float) -> list[np.ndarray]:
    """The bands of ink that run down the array, each cropped to its length."""
    profile = ink.sum(0)
    if not profile.any():
        return []
    bands = (ink[:, start:end] for start, end in _runs(profile > between * np.percentile(profile[profile > 0], 75)))
    return [band[slice(*_runs(band.any(1)).flat[[0, -1]])] for band in bands]


def _elongation(lines: list[np.ndarray]) -> float:
    return np.average([len(line) / line.shape[1] for line in lines], weights=[*map(np.sum, lines)]) if lines else 0


def _body_text(lines: list[np.ndarray]) -> list[np.ndarray]:
    """The lines that are long enough to judge, and as thick as the one with the most ink."""
    usual = max(lines, key=np.sum).shape[1]
    alike = (line for line in lines if 0.75 * usual <= line.shape[1] <= 1.3 * usual)
    return [line for line in alike if line.shape[1] >= THINNEST and len(line) > SHORTEST * line.shape[1]]


def _has_square_letters(lines: list[np.ndarray]) -> bool:
    if not lines:
        return False
    thickness = max(lines, key=np.sum).shape[1]
    letters = np.mean([len(_runs(line.any(1))) * thickness / len(line) for line in lines])
    edge = max(1, round(0.15 * thickness))
    baseline = np.mean([max(line[:, :edge].mean(), line[:, -edge:].mean()) / line.mean() for line in lines])
    if not LETTERS_PER_SQUARE[0] < letters < LETTERS_PER_SQUARE[1] or baseline > BASELINE_FROM:
        return False
    abreast = [len(_runs(line[start:end].any(0))) for line in lines for start, end in _runs(line.any(1))]
    if np.mean(abreast) >= WORDS_FROM or np.mean([line.any(1).mean() for line in lines]) < FILLED_FROM:
        return False
    profiles = [(profile := np.sqrt(line.sum(1))) - profile.mean() for line in lines]
    lags = np.arange(thickness // 2, int(PITCH[1] * thickness) + 1)
    fits = np.array([_autocorrelation(profiles, lag) for lag in lags])
    return fits.max() >= PERIODIC_FROM and lags[fits.argmax()] >= PITCH[0] * thickness


def _autocorrelation(profiles: list[np.ndarray], lag: int) -> float:
    early, late = np.concatenate([p[:-lag] for p in profiles]), np.concatenate([p[lag:] for p in profiles])
    return early @ late / (np.linalg.norm(early) * np.linalg.norm(late) + 1e-9)
