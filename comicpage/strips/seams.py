"""Tells a webtoon that was sliced into files from a book of pages: its art runs on across the seams between them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from comicpage.books.book import PageImage
from comicpage.errors import KomawariError

CELLS = 160  # across a row; the mean of several pixels is free of screentone and of JPEG's noise
INK_FROM = 24  # levels by which a cell differs from its row's median
SAMPLED_ROWS = 64
WIDEST = 3000  # pixels; wider images are scans, and slow to decode
JOINS_BELOW = 0.35  # two rows' difference, over how much they vary. Unrelated rows have about 1
RUN, RUNS = 4, 4  # seams are sampled in runs, which share their images
GIVES_UP_AFTER = 8  # seams with no art across them
MOST_BROKEN = 1 / 2  # of the seams with art across them: a slice may end just on a border, or end a chapter
SURE_FROM = 3  # seams with art across them
OTHERS_DIFFER_FROM = 1 / 4  # the share of the other images' edges that a seam's art must not fit


@dataclass
class _Edges:
    """An image's first and last rows, as (CELLS, 3) levels, and which cells are the same all the way down it."""

    width: int
    top: np.ndarray
    bottom: np.ndarray
    constant: np.ndarray

    @classmethod
    def of(cls, image: PageImage) -> "_Edges | None":
        try:
            pixels = image.pixels()
        except KomawariError:
            return None  # it is named when its turn comes
        rows = _cells(pixels[np.linspace(0, len(pixels) - 1, SAMPLED_ROWS).astype(int)]).astype(np.float32)
        return cls(pixels.shape[1], rows[0], rows[-1], np.ptp(rows, axis=0).max(1) < INK_FROM)


def are_slices(images: Sequence[PageImage]) -> bool:
    """Whether consecutive images are the slices of one strip. At most 20 are decoded, one at a time.

    Pages that bleed have art at their edges too, but it does not fit the next page's, or else it fits every page's.
    """
    edges = cache(lambda number: _Edges.of(images[number]))
    seams: list[tuple[_Edges, _Edges]] = []
    kinds: Counter[str] = Counter()
    for number in _sampled(len(images) - 1):
        upper, lower = edges(number), edges(number + 1)
        if upper and lower and min(upper.width, lower.width) > WIDEST:
            return False
        if upper and lower and upper.width == lower.width:
            kinds[_kind(upper, lower, lower.top)] += 1
            seams.append((upper, lower))
        else:
            kinds["none"] += 1
        if kinds["broken"] > 1 + kinds["art"] or (kinds.total() >= GIVES_UP_AFTER and not kinds["art"]):
            return False
    crossed = sum(_is_crossed(*seam, seams) for seam in seams)
    return crossed >= max(1, min(SURE_FROM, len(seams) // RUN)) and kinds["broken"] <= MOST_BROKEN * crossed


def _sampled(seams: int) -> Iterator[int]:
    """From the middle outwards, which spares a long book's covers."""
    if seams <= RUN * RUNS:
        yield from range(seams)
        return
    for run in sorted(range(RUNS), key=lambda run: abs(2 * run + 1 - RUNS)):
        start = round((run + 0.5) * seams / RUNS - RUN / 2)
        yield from range(start, start + RUN)


def _kind(upper: _Edges, lower: _Edges, row: np.ndarray) -> str:
    """How an image's last row meets a row below: "blank", "art" that runs on, or "broken".

    What runs down both images unchanged, as a scanner's black bars do, says nothing.
    """
    rows = np.stack([upper.bottom, row])[:, ~(upper.constant & lower.constant)]
    if not rows.size:
        return "blank"
    variation, difference = np.abs(rows - np.median(rows, axis=1, keepdims=True)), np.abs(rows[0] - rows[1]).mean()
    if variation.max() < INK_FROM:
        return "blank" if difference < INK_FROM else "broken"
    return "art" if difference < JOINS_BELOW * 2 * variation.mean() else "broken"


def _is_crossed(upper: _Edges, lower: _Edges, seams: list[tuple[_Edges, _Edges]]) -> bool:
    """Whether art runs across a seam, and is not on nearly every image's edges."""
    others = [row for first, second in seams for row in (first.top, second.bottom)]
    fits = [_kind(upper, lower, row) == "art" for row in others if row is not upper.bottom and row is not lower.top]
    return _kind(upper, lower, lower.top) == "art" and fits.count(False) >= OTHERS_DIFFER_FROM * len(fits)


def _cells(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, (CELLS, len(pixels)), interpolation=cv2.INTER_AREA)


def inked_rows(pixels: np.ndarray) -> np.ndarray:
    """For each row of an image, whether anything is drawn on it."""
    columns = np.ascontiguousarray(_cells(pixels).transpose(1, 0, 2))  # NumPy reduces the first axis far quicker
    return np.ptp(columns, axis=0).max(1) >= INK_FROM
