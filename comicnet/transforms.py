"""Random changes to a labelled page, for training."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from comicnet.tiling import round_to_stride, tile_size
from comicpage.datasets.labelled import Sample
from comicpage.datasets.spool import page_sizes
from comicpage.geometry import clip_to_page, signed_area
from comicpage.page import Bounds, Page

ASPECT_STEP = 0.35  # pages whose log aspects round alike share a batch
BOX_KEPT_FROM = 0.25  # the share of a box that a crop must leave
ZOOMS = (0.8, 0.9, 1, 1, 1, 1.1, 1.25)  # of a batch's size: frames and lettering come in many sizes


def aspect_bucket(width: int, height: int) -> int:
    return round(math.log(height / width) / ASPECT_STEP)


class AspectBuckets:
    """Draws pages of about one shape, which can share a batch."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        self.shapes = np.fromiter((aspect_bucket(*size) for size in page_sizes(samples)), np.int8)

    def draw(self, count: int, area: int, rng: np.random.Generator) -> tuple[list[Sample], tuple[int, int]]:
        """The pages, and a size of about that area for them. A bucket of just `count` pages gives them in order."""
        shape = rng.choice(self.shapes)
        width, height = tile_size(area, 1, math.exp(shape * ASPECT_STEP))
        zoom = rng.choice(ZOOMS)
        bucket = np.flatnonzero(self.shapes == shape)
        drawn = bucket if len(bucket) == count else rng.choice(bucket, count)
        return [self.samples[number] for number in drawn.tolist()], (
            round_to_stride(width * zoom),
            round_to_stride(height * zoom),
        )


def transform_labels(
    page: Page, scale: np.ndarray, shift: np.ndarray, width: int, height: int, thinnest: float = 0
) -> Page:
    """The labels after `corners * scale + shift` on a page of another size. A negative scale mirrors."""

    def moved(bounds: Bounds, least: float) -> Bounds | None:
        whole = np.sort(np.reshape(bounds, (2, 2)) * scale + shift, axis=0)
        part = whole.clip(0, (width, height))
        return tuple(part.ravel().tolist()) if np.diff(part.T).prod() > least * np.diff(whole.T).prod() else None

    frames = []
    for frame in page.frames:
        corners = clip_to_page(frame.corners * scale + shift, width, height)
        if len(corners) and signed_area(corners) > thinnest * np.ptp(corners, axis=0).max():
            frames.append(replace(frame, corners=corners))
    boxes = [
        replace(box, bounds=bounds, balloon=None if box.balloon is None else box.balloon * scale + shift)
        for box in page.boxes
        if (bounds := moved(box.bounds, BOX_KEPT_FROM))
    ]
    ignore, ignore_text = (
        [bounds for region in regions if (bounds := moved(region, 0))] for regions in (page.ignore, page.ignore_text)
    )
    return replace(page, width=width, height=height, frames=frames, boxes=boxes, ignore=ignore, ignore_text=ignore_text)


def random_view(
    pixels: np.ndarray,
    page: Page,
    size: tuple[int, int],
    rng: np.random.Generator,
    upside_down: float = 0.08,
    squash: bool = False,
    zoom: float = 1,
) -> tuple[np.ndarray, Page]:
    """A page cropped, mirrored and recoloured at random, at `size`.

    A long page is cut, unless it may be squashed. With `zoom`, the view shows that many times less of its area.
    """
    whole = np.array([page.width, page.height], float)
    part = whole.copy()
    stretch = page.width / page.height * size[1] / size[0]
    if not (squash or 0.7 < stretch < 1.43):
        part /= (max(stretch, 1), max(1 / stretch, 1))
    part /= math.sqrt(zoom)
    choice = rng.random()
    if choice < 0.1:
        part *= rng.uniform(0.65, 1) * rng.uniform(0.9, 1, 2)
    elif choice < 0.5:
        part *= rng.uniform(0.96, 1, 2)
    low = (rng.random(2) * (whole - part)).astype(int)
    high = np.maximum(low + part.astype(int), low + 1)
    view = cv2.resize(pixels[low[1] : high[1], low[0] : high[0]], size, interpolation=cv2.INTER_AREA)
    scale = size / (high - low)
    shift = -low * scale
    for axis, chance in enumerate((0.5, upside_down)):
        if rng.random() < chance:
            view = cv2.flip(view, 1 - axis)
            scale[axis], shift[axis] = -scale[axis], size[axis] - shift[axis]
    return colour_jitter(view, rng), transform_labels(page, scale, shift, *size, thinnest=5)


def colour_jitter(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.1:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    elif rng.random() < 0.4:
        pixels = np.ascontiguousarray(pixels[..., rng.permutation(3)])
    if rng.random() < 0.35:  # saturation
        gain, grey = rng.uniform(0.6, 2), cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        pixels = cv2.addWeighted(pixels, gain, grey, 1 - gain, 0)
    if rng.random() < 0.6:
        levels = (np.arange(256) / 255) ** np.exp(rng.normal(0, 0.35))
        dark, light = abs(rng.normal(0, 0.08)), 1 + rng.normal(0, 0.07)
        pixels = cv2.LUT(pixels, ((dark + (light - dark) * levels).clip(0, 1) * 255).astype(np.uint8))
    if rng.random() < 0.3:  # blur, or sharpen
        amount = rng.uniform(-0.8, 0.6)
        pixels = cv2.addWeighted(pixels, 1 - amount, cv2.GaussianBlur(pixels, (3, 3), 0.9), amount, 0)
    return pixels
