"""Random changes to a labelled page, for training."""

from dataclasses import replace

import cv2
import numpy as np

from comicpage.geometry import clip_to_page, signed_area
from comicpage.page import Page


def reframed(page: Page, scale: np.ndarray, shift: np.ndarray, width: int, height: int, thinnest: float = 0) -> Page:
    """The frames after `corners * scale + shift` on a page of another size. A negative scale mirrors."""
    frames = []
    for frame in page.frames:
        corners = clip_to_page(frame.corners * scale + shift, width, height)
        if len(corners) and signed_area(corners) > thinnest * np.ptp(corners, axis=0).max():
            frames.append(replace(frame, corners=corners))
    return Page(width, height, frames, direction=page.direction, name=page.name)


def random_view(
    pixels: np.ndarray, page: Page, size: tuple[int, int], numbers: np.random.Generator
) -> tuple[np.ndarray, Page]:
    """A page cropped, mirrored and recoloured at random, at `size`. A long page is cut, not squashed."""
    whole = np.array([page.width, page.height], float)
    part = whole.copy()
    stretch = page.width / page.height * size[1] / size[0]
    if not 0.7 < stretch < 1.43:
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
    for axis, chance in enumerate((0.5, 0.08)):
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
