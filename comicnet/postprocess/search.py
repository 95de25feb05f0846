"""Finds the subset with the greatest sum of unary scores less pairwise penalties."""

import numpy as np

FORBIDDEN = 1e3  # the penalty of a pair that may never be selected together


def subset_scores(subsets: np.ndarray, unary: np.ndarray, pairwise: np.ndarray) -> np.ndarray:
    return subsets @ unary - ((subsets @ pairwise) * subsets).sum(1) / 2


def search_subsets(unary: np.ndarray, pairwise: np.ndarray) -> np.ndarray:
    """Local search: force one candidate out, or in over its rivals, let the rest settle, and keep any gain.

    Returns masks (k, n): the best subset, and then the best that was found with each candidate's place reversed.
    """

    def settled(chosen: np.ndarray, held: int | None) -> tuple[float, np.ndarray]:
        margins = unary - pairwise[chosen].sum(0)
        while True:
            gains = np.where(chosen, -margins, margins)
            if held is not None:
                gains[held] = 0
            if gains[best := gains.argmax()] <= 1e-6:
                return float((unary + margins) @ chosen) / 2, chosen
            margins += pairwise[best] if chosen[best] else -pairwise[best]
            chosen[best] ^= True

    total, chosen = settled(np.zeros(len(unary), bool), None)
    while True:
        start, trials = total, []
        for held in range(len(unary)):
            trial = chosen & (chosen[held] | (pairwise[held] < 0.5 * np.minimum(unary, unary[held]).clip(1)))
            trial[held] = not chosen[held]
            trial_total, trial = settled(trial, held)
            trials.append(trial)
            if trial_total > total + 1e-6:
                total, chosen = trial_total, trial
        if total == start:
            return np.array([chosen, *trials])
