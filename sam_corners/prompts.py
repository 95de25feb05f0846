"""Batches of cached pages, with random points as prompts."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from comicnet.learner import collate
from comicnet.maps import draw_maps, instance_map
from comicnet.transforms import colour_jitter, transform_labels
from comicpage.datasets.labelled import Sample
from comicpage.geometry import best_quad
from comicpage.page import Page
from sam_corners.config import HEAT_STRIDE, MAP_STRIDE, SamConfig
from sam_corners.encoder import FeatureCache

FLIP_PROBABILITIES = (0.4, 0.3, 0.15, 0.15)
OUTSIDE_SHARE = 0.12  # of the prompts fall in gutters and margins
CANDIDATES = 1500


@dataclass
class PromptBatches:
    samples: Sequence[Sample]
    cached: FeatureCache
    config: SamConfig

    def __call__(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        flip = int(rng.choice(4, p=FLIP_PROBABILITIES))
        items = [self._item(self.samples[n], flip, rng) for n in rng.integers(len(self.samples), size=size)]
        return collate(items) | {"flip": np.array(flip)}

    def _item(self, sample: Sample, flip: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        pixels, features = self.cached.read(sample)
        page, size = sample.page, np.array(self.config.size)
        flipped = np.array([flip & 1, flip >> 1])
        x, y = 1 - 2 * flipped
        page = transform_labels(page, size / (page.width, page.height) * (x, y), size * flipped, *self.config.size)
        return {
            "pixels": colour_jitter(np.ascontiguousarray(pixels[::y, ::x]), rng),
            "features": np.ascontiguousarray(features[:, ::y, ::x]),
            "maps": draw_maps(page, MAP_STRIDE),
            **draw_prompts(page, self.config, rng),
        }


def draw_prompts(page: Page, config: SamConfig, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Points on a page at the input's size, each with the corners and the mask of the topmost frame under it."""
    stacked, size = page.stacked(), np.array(config.size)
    points = rng.random((CANDIDATES, 2)) * size
    owners = np.full(CANDIDATES, -1)
    for number, frame in enumerate(stacked):
        owners[shapely.contains_xy(frame.shape, points)] = number
    # Frames take turns, so that small ones are prompted as often as large ones.
    turns = np.resize(rng.permutation(np.unique(owners[owners >= 0])), config.prompts)
    outside = (rng.random(config.prompts) < OUTSIDE_SHARE * (owners < 0).any()) | (owners < 0).all()
    chosen = np.where(outside, -1, turns)

    quads = np.zeros((config.prompts, 4, 2))
    for row in np.flatnonzero(~outside):
        quads[row] = best_quad(stacked[chosen[row]].corners)
        if not config.canonical_order:  # any order, but the same one for the same frame
            quads[row] = np.random.default_rng(zlib.crc32(quads[row].tobytes())).permutation(quads[row])
    return {
        "points": (points[[rng.choice(np.flatnonzero(owners == owner)) for owner in chosen]] / size).astype(np.float32),
        "inside": ~outside,
        "corners": (quads / size).astype(np.float32),
        "masks": instance_map(stacked, config.width // HEAT_STRIDE, config.height // HEAT_STRIDE, HEAT_STRIDE)
        == chosen[:, None, None],
    }
