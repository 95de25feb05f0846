"""Batches of pages with what the network should say about them."""

from collections.abc import Sequence

import numpy as np

from comicnet.fast.centres import centre_targets
from comicnet.fast.config import BALLOON_RIM, BOX_CATEGORIES, FastConfig
from comicnet.fast.zoom import zoom_for
from comicnet.heads.anchors import pyramid_anchors
from comicnet.heads.matching import assign, truth_of
from comicnet.layout.interface import MAP_STRIDE, VOTE_STRIDE
from comicnet.learner import collate
from comicnet.maps import core_map, draw_maps, instance_map
from comicnet.transforms import AspectBuckets, random_view
from comicpage.datasets.labelled import Sample
from comicpage.geometry import best_quad
from comicpage.page import Frame, Page

UPSIDE_DOWN = 0.03  # of the views
SEEN_WHOLE = 0.2  # of the views of a dense page, since a first look must tell that it is one


class PageBatches:
    def __init__(self, samples: Sequence[Sample], config: FastConfig) -> None:
        self.groups, self.config = AspectBuckets(samples), config

    def __call__(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        samples, input_size = self.groups.draw(size, self.config.pixels, rng)
        views = []
        for sample in samples:
            zoom = zoom_for(len(sample.page.frames), sample.page.width, sample.page.height)
            zoom = zoom if zoom > 1 and rng.random() > SEEN_WHOLE else 1
            pixels, page = random_view(sample.pixels(), sample.page, input_size, rng, UPSIDE_DOWN, zoom=zoom)
            boxes = box_targets_of(page, self.config.box_head) if self.config.has_boxes else {}
            views.append({"pixels": pixels} | targets_of(page) | boxes)
        return collate(views)


def targets_of(page: Page) -> dict[str, np.ndarray]:
    """For a page at the input's size: its maps, and each voting cell's quadrilateral and weight."""
    stacked = page.stacked()
    owners = instance_map(stacked, page.width // VOTE_STRIDE, page.height // VOTE_STRIDE, VOTE_STRIDE)
    quads = np.array([*(best_quad(frame.corners) for frame in stacked), np.zeros((4, 2))], np.float32)
    cells = np.bincount(owners.ravel() + 1, minlength=len(stacked) + 1)[1:]
    weights = np.append(np.maximum(cells, 1) ** -0.5, 0).astype(np.float32)  # a small frame counts for more per cell
    return {"maps": draw_maps(page, MAP_STRIDE), "quads": quads[owners], "weights": weights[owners]}


def box_targets_of(page: Page, head: str) -> dict[str, np.ndarray]:
    """Each cell's or anchor's box, the balloon map, and where that map is known."""
    truth, size = truth_of(page), (page.width // MAP_STRIDE, page.height // MAP_STRIDE)
    balloons = [Frame(box.balloon) for box in page.boxes if box.balloon is not None]
    # Most sets box text and outline no balloon, which does not mean that there are none.
    known = ~truth.unboxed[1, ::MAP_STRIDE, ::MAP_STRIDE] & bool(balloons)
    for text in (box for box in page.boxes if box.category == "text" and box.balloon is None and not box.text):
        ends = np.reshape(text.bounds, (2, 2)) / MAP_STRIDE  # of a real frame on a generated page
        (x0, y0), (x1, y1) = (ends + np.outer((-1, 1), np.ptp(ends, axis=0) / 2 + 4)).clip(0).astype(int)
        known[y0:y1, x0:x1] = False
    if head == "centres":
        targets = centre_targets(page)
    else:
        targets = assign(truth, pyramid_anchors(page.width, page.height), categories=BOX_CATEGORIES)
    balloon_map = core_map(balloons, *size, MAP_STRIDE, BALLOON_RIM)
    return targets | {"balloons": balloon_map, "balloons_known": known | (balloon_map > 0)}
