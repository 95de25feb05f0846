"""Reads the vote head: every cell's own idea of the frame that it lies in."""

import cv2
import numpy as np

from comicnet.fast.config import MAP_STRIDE, UNIT_DISTANCE, VOTE_STRIDE
from comicnet.postprocess.candidates import Evidence
from comicpage.geometry import signed_area

CELL = VOTE_STRIDE // MAP_STRIDE
LEAST_QUALITY = 0.12
AGREEING = 0.07  # the mean gap between corners, as a share of the frame's extent
LEAST_CELLS = 2


def evidence_from(maps: np.ndarray, votes: np.ndarray) -> Evidence:
    """The maps, with the votes as proposals. They find what regions miss: a frame whose border is hidden."""
    core = cv2.resize(maps[0], votes.shape[:0:-1], interpolation=cv2.INTER_AREA)
    quality = core / (1 + np.exp(-votes[8].clip(-30, 30)))
    rows, columns = np.nonzero(quality > LEAST_QUALITY)
    quads = (
        voted_quads(votes[:, rows, columns].T) / MAP_STRIDE + (np.column_stack([columns, rows])[:, None] + 0.5) * CELL
    )
    proposals, totals = _clustered(quads.reshape(-1, 8).astype(np.float32), quality[rows, columns])
    cells = np.array([abs(signed_area(quad)) for quad in proposals]) / CELL**2
    return Evidence(maps, proposals, (totals / (cells + 1)).clip(0, 1))


def _clustered(quads: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average the votes (cells, 8) that agree, best first. Returns the means, and the weight of each."""
    proposals: list[np.ndarray] = []
    totals, lost = [], 0
    while len(quads) and lost < 6 + len(proposals):  # by then only stray votes are left
        best = quads[weights.argmax()]
        agree = np.abs(quads - best) @ np.tile(1 / (8 * (np.ptp(best.reshape(4, 2), axis=0) + 2)), 4) < AGREEING
        if (total := weights[agree].sum()) >= LEAST_CELLS:
            proposals.append(weights[agree] @ quads[agree] / total)
            totals.append(total)
        else:
            lost += 1
        quads, weights = quads[~agree], weights[~agree]
    return np.reshape(proposals, (-1, 4, 2)), np.array(totals)


def voted_quads(votes: np.ndarray) -> np.ndarray:
    """(cells, VOTES) -> (cells, 4, 2): where the four voted lines meet, in input pixels from the cell."""
    angles = votes[:, 4:8].clip(-0.75, 0.75) + np.arange(-1, 3) * np.pi / 2
    cosine, sine, distance = np.cos(angles), np.sin(angles), UNIT_DISTANCE * np.exp(votes[:, :4].clip(max=5))
    cosine_before, sine_before, distance_before = (np.roll(part, 1, axis=1) for part in (cosine, sine, distance))
    meeting = [distance_before * sine - sine_before * distance, cosine_before * distance - distance_before * cosine]
    return np.stack(meeting, 2) / (cosine_before * sine - sine_before * cosine)[..., None]
