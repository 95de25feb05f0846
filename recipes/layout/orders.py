"""Examples of reading order. They need labels only: true frames, spreads made of two pages, and each frame's texts."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from comicnet.layout.order import both_ways
from comicpage.assignment import order_boxes
from comicpage.geometry import best_quad, box_corners
from comicpage.order import reading_order
from comicpage.page import Frame, Page
from recipes.layout.examples import Example

MOST_SHAPES = 30
SPREADS = 0.35  # for each upright page


def order_examples(pages: Sequence[Page], rng: np.random.Generator) -> Iterator[Example]:
    """Each is quadrilaterals in their order from the left, the image's size, and one zero if they are frames."""
    upright: list[np.ndarray] = []
    for page in pages:
        size = np.array([page.width, page.height], float)
        if texts := [box for box in order_boxes(page) if box.category == "text" and box.frame is not None]:
            corners = _from_left(np.array([box_corners(box.bounds) for box in texts]), page.direction)
            for frame in {box.frame for box in texts}:
                yield from _example(corners[[box.frame == frame for box in texts]], size, False)
        if len(page.frames) < 2:
            continue
        quads = np.array([best_quad(frame.corners) for frame in page.frames])
        own = np.add(_from_left(quads, page.direction), (page.width * (page.direction == "rtl"), 0))
        yield from _example(own, size, True)
        # No label orders the page the other way, or with a frame missed. The rules do.
        for direction, kept in ((_other(page.direction), quads), (page.direction, quads[rng.random(len(quads)) > 0.2])):
            ordered = reading_order([Frame(quad) for quad in kept], page.width, page.height, direction)
            corners = _from_left(np.reshape([frame.corners for frame in ordered], (-1, 4, 2)), direction)
            yield from _example(np.add(corners, (page.width * (direction == "rtl"), 0)), size, True)
        if 1.25 < page.height / page.width < 1.7 and 2 < len(own) < MOST_SHAPES / 2:
            if upright and rng.random() < 2 * SPREADS:
                yield from _example(*_spread(upright[rng.integers(len(upright))], own / size, rng), True)
            upright.append(own / size)


def _other(direction: str) -> str:
    return "ltr" if direction == "rtl" else "rtl"


def _from_left(quads: np.ndarray, direction: str) -> np.ndarray:
    return both_ways(torch.from_numpy(quads))[int(direction == "rtl")].numpy()


def _example(quads: np.ndarray, size: np.ndarray, whole_page: bool) -> Iterator[Example]:
    if 1 < len(quads) <= MOST_SHAPES:
        yield torch.from_numpy(quads).float(), torch.from_numpy(size).float(), torch.zeros(int(whole_page))


def _spread(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Two pages of unit size side by side: mostly as they are bound, but also squeezed, askew or on a larger sheet."""
    if rng.random() < 0.3:  # pages of one book often have the same rows
        first = second * (rng.uniform(0.99, 1.01), 1) + (0, rng.normal(0, 0.004))
    page = np.array([700.0, 1000]) * (rng.choice([1, 1, 1, 1, 1, 1.4, 0.5]) * rng.uniform(0.92, 1.08), 1)
    quads, size = np.concatenate([first, second + np.array([1, 0])]) * page, page * (2, 1)
    if rng.random() < 0.35:
        skew, spare = rng.normal(0, 0.015), size * rng.uniform(0, (0.25, rng.choice([0.15, 1])))
        quads, size = quads @ [[1, skew], [-skew, 1]] + spare * rng.random(2), size + spare
    return quads, size
