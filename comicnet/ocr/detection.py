"""Finds the rows and columns of letters around a page's texts, with a DBNet."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from comicnet.runtime import open_session
from comicpage.geometry import bounds_of, box_areas, box_overlap

PAGE_SIDE = 1200  # pixels: lines are sought as if the page's shorter side were so long
SCALES = (0.4, 2.0)  # the least and the most that a page is scaled for that
TILE = 1280  # the longest side of one run of the network, which bounds its memory
STRIDE = 32
MARGIN = 24  # scaled pixels around a box, which may have cut a line off
WIDER = 128  # and so many more where a line runs on beyond that
KERNEL_FROM, LEAST_SCORE = 0.3, 0.5  # of a pixel of the map, and of a line's mean
UNCLIP = 1.6  # the map shows a line shrunk; it is grown again by this times its area over its perimeter


@dataclass(eq=False)
class Stripe:
    """A line that has not been read yet: the outline of its shrunk kernel, in pixels of the page."""

    kernel: np.ndarray
    pixel: float  # the size of one of the map's

    @cached_property
    def axis(self) -> np.ndarray:
        """The unit vector along its longer side: rightward for a row, and downward for a column."""
        _, (width, height), degrees = cv2.minAreaRect(self.kernel)
        return reading_axis(np.radians(degrees + 90 * (height > width)))

    @cached_property
    def corners(self) -> np.ndarray:
        return self.along(self.axis)

    def along(self, axis: np.ndarray) -> np.ndarray:
        """The rectangle around its letters, clockwise, with its first edge along `axis`."""
        basis = basis_of(axis)
        points = self.kernel @ basis.T
        low, high = points.min(0) - self.pixel / 2, points.max(0) + self.pixel / 2
        grown = UNCLIP * np.prod(high - low) / (2 * np.sum(high - low))
        (x0, y0), (x1, y1) = low - grown, high + grown
        return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]) @ basis


def reading_axis(radians: float) -> np.ndarray:
    """Of the two ways along a line, the one in which it is read."""
    axis = np.array([np.cos(radians), np.sin(radians)])
    return axis * np.sign(axis[np.abs(axis).argmax()])


def basis_of(axis: np.ndarray) -> np.ndarray:
    """The way along a line, and the way to the next: down from a row, and leftward from a column."""
    return np.array([axis, (-axis[1], axis[0])])


def size_of(corners: np.ndarray) -> np.ndarray:
    """A line's length and thickness."""
    return np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)


class LineDetector:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path)

    def find(self, pixels: np.ndarray, boxes: np.ndarray) -> list[Stripe]:
        """The lines in and beside (n, 4) boxes, each once. The rest of the page costs nothing."""
        height, width = pixels.shape[:2]
        scale = float(np.clip(PAGE_SIDE / min(height, width), *SCALES))
        kernels = np.zeros(np.ceil(np.multiply((height, width), scale)).astype(int), np.uint8)
        depths = np.zeros(kernels.shape, np.uint8)
        self._paint(kernels, depths, pixels, scale, boxes * scale)
        stripes = _stripes(kernels, scale)
        if cut := list(_cut_off(stripes, boxes, depths, scale)):
            self._paint(kernels, depths, pixels, scale, np.array(cut))
            stripes = _stripes(kernels, scale)
        return stripes

    def _paint(
        self, kernels: np.ndarray, depths: np.ndarray, pixels: np.ndarray, scale: float, boxes: np.ndarray
    ) -> None:
        """Put the network's map around some scaled boxes into the page's.

        A map is wrong where its window cuts letters, so each pixel is taken from the window in which it lies deepest.
        """
        for x0, y0, x1, y1 in _tiles(boxes + np.multiply((-1, -1, 1, 1), MARGIN), kernels.shape):
            left, top, right, bottom = (round(edge / scale) for edge in (x0, y0, x1, y1))
            if not (crop := pixels[top:bottom, left:right, ::-1]).size:
                continue
            smoothing = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
            crop = cv2.resize(crop, (x1 - x0, y1 - y0), interpolation=smoothing)
            crop = cv2.copyMakeBorder(crop, 0, (y0 - y1) % STRIDE, 0, (x0 - x1) % STRIDE, cv2.BORDER_REPLICATE)
            found = self._session.run(None, {"x": network_input(crop[None])})[0][0, 0, : y1 - y0, : x1 - x0]
            down, across = (np.minimum(np.arange(n) + 1, n - np.arange(n)).clip(max=255) for n in found.shape)
            depth = np.minimum.outer(down, across)
            deeper = depth > depths[y0:y1, x0:x1]
            kernels[y0:y1, x0:x1][deeper], depths[y0:y1, x0:x1][deeper] = found[deeper] * 255, depth[deeper]


def network_input(images: np.ndarray) -> np.ndarray:
    """BGR images as both of PaddleOCR's networks take them."""
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32) / 127.5 - 1


def _tiles(windows: np.ndarray, shape: tuple[int, ...]) -> Iterator[tuple[int, int, int, int]]:
    """Rectangles on the page that cover the windows: two are joined where that saves work, and a huge one is split."""
    joined: list[np.ndarray] = []
    for window in windows[np.argsort(-box_areas(windows))]:
        for place, other in enumerate(joined):
            both = np.concatenate([np.minimum(window, other)[:2], np.maximum(window, other)[2:]])
            if box_areas(both[None]) <= box_areas(np.array([window, other])).sum():
                joined[place] = both
                break
        else:
            joined.append(window)
    for window in joined:
        spare = (window[:2] - window[2:]) % STRIDE / 2
        x0, y0, x1, y1 = (window + np.concatenate([-spare, spare]) + 0.25).clip(0, shape[::-1] * 2).astype(int).tolist()
        step = TILE - 2 * WIDER
        for top, left in product(
            range(y0, max(y1 - 2 * WIDER, y0 + 1), step), range(x0, max(x1 - 2 * WIDER, x0 + 1), step)
        ):
            if min(x1 - left, y1 - top) > 0:
                yield left, top, min(left + TILE, x1), min(top + TILE, y1)


def _stripes(kernels: np.ndarray, scale: float) -> list[Stripe]:
    mask = (kernels > 255 * KERNEL_FROM).view(np.uint8)
    stripes = []
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline - (x, y)], 1)
        score = cv2.mean(kernels[y : y + height, x : x + width], inside)[0] / 255
        if score >= LEAST_SCORE and min(cv2.minAreaRect(outline)[1]) >= 2:
            stripes.append(Stripe(((outline[:, 0] + 0.5) / scale).astype(np.float32), 1 / scale))
    return stripes


def _cut_off(stripes: list[Stripe], boxes: np.ndarray, depths: np.ndarray, scale: float) -> Iterator[np.ndarray]:
    """Scaled windows on the rest of each line that runs from a box to the edge of what was seen."""
    for stripe in stripes:
        corners = stripe.corners * scale
        ends = (corners[[0, 1]] + corners[[3, 2]]) / 2 + np.outer((-4, 4), stripe.axis)
        x, y = ends.clip(0, np.subtract(depths.shape[::-1], 1)).astype(int).T
        if not depths[y, x].all() and box_overlap(np.array([bounds_of(stripe.kernel)]), boxes).any():
            further = ends + np.outer((-WIDER, WIDER) * (depths[y, x] == 0), stripe.axis)
            yield np.array(bounds_of(np.vstack([corners, further])))
