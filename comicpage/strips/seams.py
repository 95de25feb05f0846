"""Tells a webtoon that was sliced into files from a book of pages: its art runs on across the seams between them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from comicpage.books.book import PageImage
from comicpage.errors import KomawariError
from comicpage.strips.slices import widths_fit

CELLS = 160  # across a row; the mean of several pixels is free of screentone and of JPEG's noise
INK_FROM = 24  # levels by which a cell differs from its row's median
DARK_BELOW, SOLID_FROM = 70, 9  # levels, and cells side by side
SAMPLED_ROWS = 256
WIDEST_MARGIN = 0.15  # of a page's width
WIDEST = 3000  # pixels; wider images are scans, and slow to decode
JOINS_BELOW = 0.35  # two rows' difference, over how much they vary. Unrelated rows have about 1
RUN, RUNS = 4, 12  # seams are sampled in runs, which share their images
ENOUGH = 16  # seams that say something, as a gap between a webtoon's frames does not
GIVES_UP_AFTER = 8  # such seams with no art across them
MOST_BROKEN = 1 / 2  # of the seams with art across them: a slice may end just on a border, or end a chapter
SURE_FROM = 3  # seams with art across them
OTHERS_DIFFER_FROM = 1 / 4  # the share of the other images' edges that a seam's art must not fit


@dataclass
class _Edges:
    """What an image's ends look like.

    Attributes:
        top, bottom: Its first and last rows, as (CELLS, 3) levels.
        constant: Which cells are the same all the way down it.
        margins: How far the others stay as they are in those rows, from the top and from the bottom, in widths.
    """

    width: int
    top: np.ndarray
    bottom: np.ndarray
    constant: np.ndarray
    margins: tuple[float, float]

    @classmethod
    def of(cls, image: PageImage) -> "_Edges | None":
        try:
            pixels = image.pixels()
        except KomawariError:
            return None  # it is named when its turn comes
        height, width = pixels.shape[:2]
        rows = _cells(pixels[np.linspace(0, height - 1, SAMPLED_ROWS).astype(int)]).astype(np.float32)

        def margin(inwards: np.ndarray) -> float:
            changed = np.abs(inwards - inwards[0]).max((1, 2)) >= INK_FROM
            return changed.argmax() / SAMPLED_ROWS * height / width if changed.any() else np.inf

        constant = np.ptp(rows, axis=0).max(1) < INK_FROM
        return cls(width, rows[0].copy(), rows[-1].copy(), constant, (margin(rows), margin(rows[::-1])))


def are_slices(images: Sequence[PageImage]) -> bool:
    """Whether consecutive images are the slices of one strip. At most 60 are decoded, one at a time.

    Pages that bleed have art at their edges too, but it does not fit the next page's, or else it fits every page's.
    It may fit by chance, above all where it is dark. So a few such seams must outweigh those between two margins.
    """
    edges = cache(lambda number: _Edges.of(images[number]))
    seams: list[tuple[_Edges, _Edges]] = []
    kinds: Counter[str] = Counter()
    for number in _sampled(len(images) - 1):
        upper, lower = edges(number), edges(number + 1)
        if upper and lower and min(upper.width, lower.width) > WIDEST:
            return False
        if upper and lower and widths_fit(upper.width, lower.width):
            kind = _kind(upper, lower, lower.top)
            if kind == "blank":
                kind = "margins" if max(upper.margins[1], lower.margins[0]) < WIDEST_MARGIN else "gap"
            kinds[kind] += 1
            seams.append((upper, lower))
        else:
            kinds["none"] += 1
        telling = kinds.total() - kinds["gap"]
        if kinds["broken"] > 1 + kinds["art"] or (telling >= GIVES_UP_AFTER and not kinds["art"]):
            return False
        if telling >= ENOUGH:
            break
    crossed = [seam for seam in seams if _is_crossed(*seam, seams)]
    dark = sum(_only_darkness_crosses(*seam) for seam in crossed)
    least = max(1, min(2, len(seams) // (2 * RUN)), kinds["margins"])
    enough = len(crossed) - dark >= SURE_FROM or len(crossed) - dark / 2 >= least
    return enough and kinds["broken"] <= MOST_BROKEN * len(crossed)


def _sampled(seams: int) -> Iterator[int]:
    """Every third run comes first, so that a few already span the book. They spare a long one's covers."""
    runs = min(RUNS, -(-seams // RUN))
    for run in sorted(range(runs), key=lambda run: (run % 3 != 1, abs(2 * run + 1 - runs))):
        start = RUN * run if seams <= RUN * RUNS else int((run + 0.5) * seams / RUNS - RUN / 2)
        yield from range(start, min(start + RUN, seams))


def _kind(upper: _Edges, lower: _Edges, row: np.ndarray, ignored: np.ndarray | bool = False) -> str:
    """How an image's last row meets a row below: "blank", "art" that runs on, or "broken".

    What runs down both images unchanged, as a scanner's black bars do, says nothing.
    """
    rows = np.stack([upper.bottom, row])[:, ~(upper.constant & lower.constant | ignored)]
    if not rows.size:
        return "blank"
    variation, difference = np.abs(rows - np.median(rows, axis=1, keepdims=True)), np.abs(rows[0] - rows[1]).mean()
    if variation.max() < INK_FROM:
        return "blank" if difference < INK_FROM else "broken"
    return "art" if difference < JOINS_BELOW * 2 * variation.mean() else "broken"


def _only_darkness_crosses(upper: _Edges, lower: _Edges) -> bool:
    """Whether nothing runs on but solid dark areas, of which any two fit each other."""
    dark = (np.maximum(upper.bottom, lower.top).max(1) < DARK_BELOW).astype(np.uint8)
    solid = cv2.dilate(cv2.erode(dark, np.ones(SOLID_FROM, np.uint8)), np.ones(SOLID_FROM + 4, np.uint8))
    return _kind(upper, lower, lower.top, solid.ravel() > 0) != "art"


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
