"""Zero-shot classification with CLIP: whether an image shows a character. In comics, animals are characters too."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

WITH_PEOPLE = (
    "a person", "a man", "a woman", "a child", "a girl", "a boy", "a group of people", "a face", "a crowd",
    "a cartoon character", "an animal", "a monster", "a knight", "people in a room", "people in a landscape",
    "people in a street",
)  # fmt: skip
WITHOUT_PEOPLE = (
    "an empty landscape", "an empty room", "a building", "an empty street", "trees", "the sky", "the sea", "a map",
    "an object", "food", "plants", "furniture", "a pattern", "a vehicle", "mountains", "an empty classroom",
)  # fmt: skip
PLACES = (
    "a room", "a classroom", "a corridor", "a street", "a building", "a landscape", "a forest", "a tree", "the sea",
    "a ship", "the sky", "a table", "a garden", "a village", "an object", "a pattern",
)  # fmt: skip
SUBJECTS = ("a girl", "a boy", "a man", "a woman", "people", "an animal")


def people_probability(vectors: np.ndarray, embed_texts: Callable[[list[str]], np.ndarray]) -> np.ndarray:
    """The higher of two prompt sets: the first misses a girl in a classroom, the second a crowd with no place."""

    def zero_shot(positives: list[str], negatives: list[str]) -> np.ndarray:
        texts = embed_texts([f"an illustration of {subject}" for subject in positives + negatives])
        probabilities = softmax(100 * vectors @ texts.T, axis=1)
        yes, no = probabilities[:, : len(positives)].mean(1), probabilities[:, len(positives) :].mean(1)
        return yes / (yes + no)

    pairs = [f"{subject} and {place}" for place in PLACES for subject in SUBJECTS]
    return np.maximum(zero_shot(list(WITH_PEOPLE), list(WITHOUT_PEOPLE)), zero_shot(pairs, list(PLACES)))
