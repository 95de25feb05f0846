"""What a network and the head are given: the resized page, and proposals as votes. Nothing here imports torch."""

import cv2
import numpy as np

from comicnet.layout.interface import CELL, DETAIL, MAP_STRIDE, NO_VOTE, UNIT_DISTANCE
from comicnet.tiling import input_size
from comicpage.geometry import outward_normals


def detail_of(pixels: np.ndarray, area: int) -> np.ndarray:
    """The page as the head reads it. Halving is exact, and several times quicker than any other resizing by area."""
    size = (DETAIL * input_size(area, np.array(pixels.shape[1::-1], float))).astype(int)
    while (halved := np.array(pixels.shape[1::-1]) >= 2 * size).any():
        pixels = cv2.resize(pixels, None, None, *np.where(halved, 0.5, 1), cv2.INTER_AREA)
    return cv2.resize(pixels, size.tolist())


def input_of(detail: np.ndarray) -> np.ndarray:
    """(1, 3, h, w): the page as a network sees it."""
    small = cv2.resize(detail, None, None, 1 / DETAIL, 1 / DETAIL, cv2.INTER_AREA)
    return np.ascontiguousarray(small.transpose(2, 0, 1)[None], np.float32)


def look_from(chances: np.ndarray, quads: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    """For a model that proposes canonical quadrilaterals (n, 4, 2) on its maps (1, 5, h, w), which run from 0 to 1.

    Each proposal is a layer, in which the cells that it covers vote for it.
    """
    rows, columns = (side // CELL for side in chances.shape[2:])
    votes = np.full((max(len(quads), 1), 9, rows, columns), NO_VOTE, np.float32)
    normals, cells = outward_normals(quads), (np.indices((rows, columns))[::-1] + 0.5) * CELL
    depths = (normals * quads).sum(2)[..., None, None] - np.tensordot(normals, cells, 1)
    angles = (np.arctan2(normals[..., 1], normals[..., 0]) - np.arange(-1, 3) * np.pi / 2 + np.pi) % (2 * np.pi) - np.pi
    votes[: len(quads), :4] = np.log(depths.clip(0.01) * MAP_STRIDE / UNIT_DISTANCE)
    votes[: len(quads), 4:8] = angles[..., None, None]
    votes[: len(quads), 8] = np.where(depths.min(1) > 0, _logits(scores)[:, None, None], NO_VOTE)
    return [_logits(chances), votes]


def _logits(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(1e-5, 1 - 1e-5)
    return np.log(chances / (1 - chances))
