"""Batches of pages with what the network should say about them."""

import numpy as np

from comicnet.fast.config import MAP_STRIDE, VOTE_STRIDE, FastConfig
from comicnet.maps import draw_maps, instance_map
from comicnet.transforms import AspectBuckets, random_view
from comicpage.datasets.labelled import Sample
from comicpage.geometry import best_quad
from comicpage.page import Page


class PageBatches:
    def __init__(self, samples: list[Sample], config: FastConfig) -> None:
        self.groups, self.config = AspectBuckets(samples), config

    def __call__(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        samples, input_size = self.groups.draw(size, self.config.pixels, rng)
        views = []
        for sample in samples:
            pixels, page = random_view(sample.pixels(), sample.page, input_size, rng)
            views.append({"pixels": pixels, **targets_of(page)})
        return {key: np.stack([view[key] for view in views]) for key in views[0]}


def targets_of(page: Page) -> dict[str, np.ndarray]:
    """For a page at the input's size: its maps, and each voting cell's quadrilateral and weight."""
    stacked = page.stacked()
    owners = instance_map(stacked, page.width // VOTE_STRIDE, page.height // VOTE_STRIDE, VOTE_STRIDE)
    quads = np.array([*(best_quad(frame.corners) for frame in stacked), np.zeros((4, 2))], np.float32)
    cells = np.bincount(owners.ravel() + 1, minlength=len(stacked) + 1)[1:]
    weights = np.append(np.maximum(cells, 1) ** -0.5, 0).astype(np.float32)  # a small frame counts for more per cell
    return {"maps": draw_maps(page, MAP_STRIDE), "quads": quads[owners], "weights": weights[owners]}
