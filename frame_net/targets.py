"""Batches of pages with what the network should say about them."""

import math

import numpy as np

from comicpage.augment import random_view
from comicpage.geometry import best_quad
from comicpage.labelled import Sample
from comicpage.page import Page
from comicpage.raster import owner_map
from comicpage.sides import draw_maps
from frame_net.config import MAP_STRIDE, VOTE_STRIDE, FastConfig, to_grain

ASPECT_STEP = 0.35  # pages whose log aspects round alike share a batch


class PageBatches:
    def __init__(self, samples: list[Sample], config: FastConfig) -> None:
        self.samples, self.config = samples, config
        self.shapes = np.array([round(math.log(s.page.height / s.page.width) / ASPECT_STEP) for s in samples])

    def __call__(self, size: int, numbers: np.random.Generator) -> dict[str, np.ndarray]:
        shape = numbers.choice(self.shapes)
        width, height = self.config.tile_size(1, math.exp(shape * ASPECT_STEP))
        zoom = numbers.choice([0.85, 1, 1, 1.1])
        views = []
        for number in numbers.choice(np.flatnonzero(self.shapes == shape), size):
            sample = self.samples[number]
            pixels, page = random_view(
                sample.pixels(), sample.page, (to_grain(width * zoom), to_grain(height * zoom)), numbers
            )
            views.append({"pixels": pixels, **targets_of(page)})
        return {key: np.stack([view[key] for view in views]) for key in views[0]}


def targets_of(page: Page) -> dict[str, np.ndarray]:
    """For a page at the input's size: its maps, and each voting cell's quadrilateral and weight."""
    stacked = page.stacked()
    owners = owner_map(stacked, page.width // VOTE_STRIDE, page.height // VOTE_STRIDE, VOTE_STRIDE)
    quads = np.array([*(best_quad(frame.corners) for frame in stacked), np.zeros((4, 2))], np.float32)
    cells = np.bincount(owners.ravel() + 1, minlength=len(stacked) + 1)[1:]
    weights = np.append(np.maximum(cells, 1) ** -0.5, 0).astype(np.float32)  # a small frame counts for more per cell
    return {"maps": draw_maps(page, MAP_STRIDE), "quads": quads[owners], "weights": weights[owners]}
