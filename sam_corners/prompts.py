"""Batches of pages, with random points as prompts."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from comicnet.learner import collate
from comicnet.maps import draw_maps, instance_map
from comicnet.tiling import Tiling, shrink
from comicnet.transforms import ASPECT_STEP, AspectBuckets, aspect_bucket, colour_jitter, random_view, transform_labels
from comicpage.datasets.labelled import Sample
from comicpage.geometry import best_quad
from comicpage.page import Page
from comicpage.runtime.progress import progress
from sam_corners.cache import FeatureCache
from sam_corners.config import HEAT_STRIDE, MAP_STRIDE, SamConfig
from sam_corners.encoder import Encoder

FLIP_PROBABILITIES = (0.4, 0.3, 0.15, 0.15)
UPSIDE_DOWN = 0.03  # of the views
OUTSIDE_SHARE = 0.12  # of the prompts fall in gutters and margins
CANDIDATES = 1500
POINT_STEPS = 256  # along a side. Mixed precision rounds the network's inputs to bfloat16, which holds these exactly


class _Batches:
    def __init__(self, samples: Sequence[Sample], config: SamConfig) -> None:
        self.samples, self.config, self.buckets = samples, config, AspectBuckets(samples)

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[list[Sample], tuple[int, int]]:
        """Pages that can share a batch, and a size for them."""
        if not self.config.squashed_to:
            return self.buckets.draw(count, self.config.pixels, rng)
        numbers = range(count) if count == len(self.samples) else rng.integers(len(self.samples), size=count).tolist()
        return [self.samples[number] for number in numbers], self.config.squashed_to

    def _targets(self, page: Page, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return {"maps": draw_maps(page, MAP_STRIDE), **draw_prompts(page, self.config, rng)}


class ViewBatches(_Batches):
    """Random views of pages, which are yet to be encoded."""

    def __call__(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        samples, input_size = self._draw(size, rng)
        squash = bool(self.config.squashed_to)
        views = (
            random_view(s.pixels(), replace(s.page, boxes=[]), input_size, rng, UPSIDE_DOWN, squash) for s in samples
        )
        return collate([{"pixels": pixels} | self._targets(page, rng) for pixels, page in views])


class CachedBatches(_Batches):
    """Tiles of pages with their features. Making one encodes the pages that the cache lacks."""

    def __init__(self, samples: Sequence[Sample], cache: FeatureCache, encoder: Encoder) -> None:
        super().__init__(samples, encoder.config)
        self.cache = cache
        with progress("Encoding", len(samples)) as advance:
            # In any order, so that runs that share the cache share the work too.
            for number in np.random.default_rng().permutation(len(samples)):
                self._encode(samples[number], encoder)
                advance(1)

    def __call__(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        flip = int(rng.choice(4, p=FLIP_PROBABILITIES)) if self.config.neck == "small" else 0
        return collate([self._item(sample, flip, rng) for sample in self._draw(size, rng)[0]]) | {
            "flip": np.array(flip)
        }

    def _tiling(self, page: Page) -> Tiling:
        """One for all the pages of an aspect bucket."""
        return self.config.tiling(
            10_000, round(10_000 * math.exp(ASPECT_STEP * aspect_bucket(page.width, page.height)))
        )

    def _encode(self, sample: Sample, encoder: Encoder) -> None:
        tiling, content = self._tiling(sample.page), sample.content()
        paths = {start: self.cache.path_of(content, number) for number, start in enumerate(tiling.starts)}
        if missing := {start: path for start, path in paths.items() if not path.exists()}:
            small = shrink(sample.pixels(), tiling.size)
            for start, path in missing.items():
                self.cache.write(path, tiling.cut(small, start), encoder)

    def _item(self, sample: Sample, flip: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        page, tiling = replace(sample.page, boxes=[]), self._tiling(sample.page)
        number = int(rng.integers(len(tiling.starts)))
        pixels, features = self.cache.read(self.cache.path_of(sample.content(), number))
        flipped = np.array([flip & 1, flip >> 1])
        x, y = signs = 1 - 2 * flipped
        scale = np.divide(tiling.size, (page.width, page.height)) * signs
        shift = flipped * tiling.tile_size - signs * tiling.corner(tiling.starts[number])
        return {
            "pixels": colour_jitter(np.ascontiguousarray(pixels[::y, ::x]), rng),
            "features": np.ascontiguousarray(features[:, ::y, ::x]),
            **self._targets(transform_labels(page, scale, shift, *tiling.tile_size), rng),
        }


def draw_prompts(page: Page, config: SamConfig, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Points on a page at the input's size, each with the corners and the mask of the topmost frame under it."""
    stacked, size = page.stacked(), np.array([page.width, page.height])
    points = rng.integers(1, POINT_STEPS, (CANDIDATES, 2)) / POINT_STEPS
    owners = np.full(CANDIDATES, -1)
    for number, frame in enumerate(stacked):
        owners[shapely.contains_xy(frame.shape, points * size)] = number
    # Frames take turns, so that small ones are prompted as often as large ones.
    turns = np.resize(rng.permutation(np.unique(owners[owners >= 0])), config.prompts)
    outside = (rng.random(config.prompts) < OUTSIDE_SHARE * (owners < 0).any()) | (owners < 0).all()
    chosen = np.where(outside, -1, turns)

    quads = np.zeros((config.prompts, 4, 2))
    for owner in np.unique(chosen[~outside]):
        quad = best_quad(stacked[owner].corners)
        if not config.canonical_order:  # any order, but the same one for the same frame
            quad = np.random.default_rng(zlib.crc32(quad.tobytes())).permutation(quad)
        quads[chosen == owner] = quad
    cells = instance_map(stacked, page.width // HEAT_STRIDE, page.height // HEAT_STRIDE, HEAT_STRIDE)
    return {
        "points": points[[rng.choice(np.flatnonzero(owners == owner)) for owner in chosen]].astype(np.float32),
        "inside": ~outside,
        "corners": (quads / size).astype(np.float32),
        "masks": cells == chosen[:, None, None],
    }
