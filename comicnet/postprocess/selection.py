"""Selects a page's frames among its candidates, and says how likely it is that all are right.

A small network, the selector, gives each candidate a score and each overlapping pair a penalty. The frames are the
subset with the greatest total. `komawari.training.selector` trains it.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from comicnet.postprocess.candidates import Evidence
from comicnet.postprocess.features import Candidates, describe_candidates
from comicnet.postprocess.occlusion import resolve_overlaps
from comicnet.postprocess.params import PARAMS
from comicnet.postprocess.search import FORBIDDEN, search_subsets, subset_scores
from comicnet.runtime import open_session
from comicpage.page import Frame

SHIPPED_SELECTOR = Path(__file__).with_name("weights") / "selector.onnx"
INPUTS = ("points", "shapes", "pairs", "overlaps")
WIDEST_MARGIN = 12.0


@dataclass
class Selection:
    frames: list[Frame]  # in map pixels
    confidence: float


class Selector:
    def __init__(self, model: Path | bytes) -> None:
        self.session = open_session(model, threads=1)
        calibration = json.loads(self.session.get_modelmeta().custom_metadata_map["calibration"])
        self.coefficients, self.empty_confidence = np.array(calibration["coefficients"]), calibration["empty"]

    def select(self, evidence: Evidence, pixels: np.ndarray) -> Selection:
        """`pixels` are the page at its own size."""
        if not (candidates := describe_candidates(evidence, pixels)):
            return Selection([], self.empty_confidence)
        unary, penalties = self.session.run(None, {name: getattr(candidates, name) for name in INPUTS})
        subsets, signs = best_subsets(candidates, unary - PARAMS.frame_penalty, penalties)
        chosen = resolve_overlaps(candidates, unary, np.flatnonzero(subsets[0]).tolist())
        frames = [Frame(candidates.outlines[n], float(candidates.scores[n])) for n in chosen]
        return Selection(frames, float(1 / (1 + np.exp(-signs @ self.coefficients))))


@cache
def shipped_selector() -> Selector:
    return Selector(SHIPPED_SELECTOR)


def best_subsets(candidates: Candidates, unary: np.ndarray, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best subset and its rivals, as masks; and the signs from which the page's confidence is worked out."""
    pairwise, twins = np.zeros((len(unary),) * 2), np.eye(len(unary))
    alike = candidates.overlaps[:, 0] > PARAMS.same_frame_iou
    for first, second in (candidates.pairs.T, candidates.pairs.T[::-1]):
        pairwise[first, second], twins[first, second] = np.where(alike, FORBIDDEN, penalties), alike
    unary = unary.astype(float)
    subsets = search_subsets(unary, pairwise)
    best, totals = subsets[0], subset_scores(subsets, unary, pairwise)
    # A rival that only swaps a frame for its twin is no other reading of the page.
    differs = (subsets.sum(1) != best.sum()) | ((subsets @ twins)[:, best] == 0).any(1)
    margin = (totals[0] - totals[differs]).min(initial=WIDEST_MARGIN)
    scores = candidates.scores[best] if best.any() else np.zeros(1)
    core, sides = candidates.explained[best].sum(0)
    signs = [
        1,
        margin / WIDEST_MARGIN,
        np.tanh(margin / 2),
        scores.min(),
        scores.mean(),
        np.tanh(unary[best].min(initial=WIDEST_MARGIN) / WIDEST_MARGIN),
        np.log1p(best.sum()),
        min(core, 1),
        min(sides, 1.2),
        np.log(len(unary) / (best.sum() + 1)),
        best.any(),
        candidates.disagreement is not None,
        candidates.disagreement or 0,
    ]
    return subsets, np.array(signs, float)
