"""Random changes to a labelled page, for training."""

import math
from dataclasses import replace

import cv2
import numpy as np

from comicpage.geometry import clip_to_page, signed_area
from comicpage.labelled import Sample
from comicpage.page import Bounds, Page
from comicpage.sizing import tile_size, to_grain

ASPECT_STEP = 0.35  # pages whose log aspects round alike share a batch
BOX_KEPT_FROM = 0.25  # the share of a box that a crop must leave


class ShapeGroups:
    """Draws pages of about one shape, which can share a batch."""

    def __init__(self, samples: list[Sample]) -> None:
        self.samples = samples
        self.shapes = np.array([round(math.log(s.page.height / s.page.width) / ASPECT_STEP) for s in samples])

    def draw(self, count: int, area: int, numbers: np.random.Generator) -> tuple[list[Sample], tuple[int, int]]:
        """The pages, and a size of about that area for them."""
        shape = numbers.choice(self.shapes)
        width, height = tile_size(area, 1, math.exp(shape * ASPECT_STEP))
        zoom = numbers.choice([0.85, 1, 1, 1.1])
        drawn = numbers.choice(np.flatnonzero(self.shapes == shape), count)
        return [self.samples[number] for number in drawn], (to_grain(width * zoom), to_grain(height * zoom))


def reframed(page: Page, scale: np.ndarray, shift: np.ndarray, width: int, height: int, thinnest: float = 0) -> Page:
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
    boxes = [replace(box, bounds=bounds) for box in page.boxes if (bounds := moved(box.bounds, BOX_KEPT_FROM))]
    ignore = [bounds for region in page.ignore if (bounds := moved(region, 0))]
    return replace(page, width=width, height=height, frames=frames, boxes=boxes, ignore=ignore)


def random_view(
    pixels: np.ndarray,
    page: Page,
    size: tuple[int, int],
    numbers: np.random.Generator,
    upside_down: float = 0.08,
    squash: bool = False,
) -> tuple[np.ndarray, Page]:
    """A page cropped, mirrored and recoloured at random, at `size`. A long page is cut, unless it may be squashed."""
    whole = np.array([page.width, page.height], float)
    part = whole.copy()
    stretch = page.width / page.height * size[1] / size[0]
    if not (squash or 0.7 < stretch < 1.43):
        part /= (max(stretch, 1), max(1 / stretch, 1))
    choice = numbers.random()
    if choice < 0.1:
        part *= numbers.uniform(0.65, 1) * numbers.uniform(0.9, 1, 2)
    elif choice < 0.5:
        part *= numbers.uniform(0.96, 1, 2)
    low = (numbers.random(2) * (whole - part)).astype(int)
    high = np.maximum(low + part.astype(int), low + 1)
    view = cv2.resize(pixels[low[1] : high[1], low[0] : high[0]], size, interpolation=cv2.INTER_AREA)
    scale = size / (high - low)
    shift = -low * scale
    for axis, chance in enumerate((0.5, upside_down)):
        if numbers.random() < chance:
            view = cv2.flip(view, 1 - axis)
            scale[axis], shift[axis] = -scale[axis], size[axis] - shift[axis]
    return recoloured(view, numbers), reframed(page, scale, shift, *size, thinnest=5)


def recoloured(pixels: np.ndarray, numbers: np.random.Generator) -> np.ndarray:
    if numbers.random() < 0.1:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    elif numbers.random() < 0.4:
        pixels = np.ascontiguousarray(pixels[..., numbers.permutation(3)])
    if numbers.random() < 0.6:
        levels = (np.arange(256) / 255) ** np.exp(numbers.normal(0, 0.35))
        dark, light = abs(numbers.normal(0, 0.08)), 1 + numbers.normal(0, 0.07)
        pixels = cv2.LUT(pixels, ((dark + (light - dark) * levels).clip(0, 1) * 255).astype(np.uint8))
    if numbers.random() < 0.3:  # blur, or sharpen
        amount = numbers.uniform(-0.8, 0.6)
        pixels = cv2.addWeighted(pixels, 1 - amount, cv2.GaussianBlur(pixels, (3, 3), 0.9), amount, 0)
    return pixels
