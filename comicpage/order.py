"""Reading order from polygons alone.

A page is parted along its gutters, again and again: across where it can be, otherwise down. Gutters may slant, and
frames may reach a little over them. An inset goes with the frame that holds it.
"""

from dataclasses import dataclass, field

import numpy as np

from comicpage.geometry import overlap_matrix
from comicpage.layout import Frame

ORDERS = ("rows", "columns")
ACROSS, DOWN = 1, 0  # the axis along which a cut parts frames
CLEAN, LOOSE = 0.06, 0.38  # how far frames may reach over a cut, as a share of their own extent
INSET_FROM = 0.6  # the share of a frame that must lie inside a larger one
SPREAD_ASPECTS = (1.15, 1.75)


@dataclass
class _Item:
    frame: Frame
    corners: np.ndarray  # mirrored on a right-to-left page
    insets: list["_Item"] = field(default_factory=list)


def reading_order(
    frames: list[Frame], width: int, height: int, direction: str = "ltr", order: str = "rows"
) -> list[Frame]:
    items = [_Item(f, f.corners * (-1, 1) + (width, 0) if direction == "rtl" else f.corners) for f in frames]
    items.sort(key=lambda item: (-item.frame.shape.area, *item.corners.min(0), *item.corners.max(0)))
    items = _nest(items)
    pages = _pages_of_spread(items, width, height) or [items]
    return [frame for page in pages for item in _sort(page, order == "columns") for frame in _unfold(item)]


def _nest(items: list[_Item]) -> list[_Item]:
    """Hand each inset to the smallest frame that holds it. `items` come largest first."""
    shapes = [item.frame.shape for item in items]
    shared = overlap_matrix(shapes, shapes) if items else np.zeros((0, 0))
    outermost: list[_Item] = []
    for i, item in enumerate(items):
        hosts = np.flatnonzero(shared[i, :i] > INSET_FROM * shapes[i].area)
        (items[hosts[-1]].insets if len(hosts) else outermost).append(item)
    return outermost


def _unfold(item: _Item) -> list[Frame]:
    """A frame comes before its insets, unless the first of them sits where the eye enters it."""
    insets = _sort(item.insets, False)
    low, size = item.corners.min(0), np.ptp(item.corners, axis=0)
    leading = int(bool(insets) and bool((insets[0].corners.min(0) - low < 0.12 * size).all()))
    unfolded = [_unfold(inset) for inset in insets]
    unfolded.insert(leading, [item.frame])
    return [frame for part in unfolded for frame in part]


def _pages_of_spread(items: list[_Item], width: int, height: int) -> list[list[_Item]] | None:
    """Two pages, if the image has a spread's shape and a fold that no frame crosses.

    A strip of two rows can have that shape and a gutter in the middle too. There the rows run right across, and the
    middle gutter is no wider than the others.
    """
    if len(items) < 3 or not SPREAD_ASPECTS[0] < width / height < SPREAD_ASPECTS[1]:
        return None
    spans = np.array([(item.corners[:, 0].min(), item.corners[:, 0].max()) for item in items])
    first = spans.mean(1) < width / 2
    if first.all() or not first.any():
        return None
    end, start = spans[first, 1].max(), spans[~first, 0].min()
    if end > 0.515 * width or start < 0.485 * width:
        return None
    pages = [[item for item, on in zip(items, first, strict=True) if on == side] for side in (True, False)]
    rows = [_bands(page, ACROSS) for page in pages]
    if len(rows[0]) == len(rows[1]) > 1 and np.abs(rows[0] - rows[1]).max() < 0.012 * height:
        row_gutter = (rows[0][1:, 0] - rows[0][:-1, 1]).max()
        if start - end < 1.6 * row_gutter + 0.004 * width:
            return None
    return pages


def _bands(items: list[_Item], axis: int) -> np.ndarray:
    """(n, 2) starts and ends of the stretches of an axis that frames cover."""
    bands: list[list[float]] = []
    for start, end in sorted((item.corners[:, axis].min(), item.corners[:, axis].max()) for item in items):
        if bands and start < bands[-1][1] - CLEAN * (end - start):
            bands[-1][1] = max(bands[-1][1], end)
        else:
            bands.append([start, end])
    return np.array(bands)


def _sort(items: list[_Item], columns: bool) -> list[_Item]:
    ordered, waiting = [], [items]
    while waiting:
        group = waiting.pop()
        if len(group) <= 1:
            ordered += group
            continue
        first = _first_part(group, columns)
        waiting += [[item for item, on in zip(group, first, strict=True) if on == side] for side in (False, True)]
    return ordered


def _first_part(items: list[_Item], columns: bool) -> np.ndarray:
    """Which frames lie before the best cut."""
    preferred, other = (DOWN, ACROSS) if columns else (ACROSS, DOWN)
    cut = _best_cut(items, preferred)
    # Staggered rows overlap, and are rows all the same, even where a clean gutter runs down between them.
    return cut[1] if cut[0] <= LOOSE else min(cut, _best_cut(items, other), key=lambda cut: cut[0])[1]


def _best_cut(items: list[_Item], axis: int) -> tuple[float, np.ndarray]:
    """The straight cut that frames overstep least: by how much, and which frames lie before it.

    Its slope is that of an axis or of some frame's side. Of clean cuts, the one nearest the middle is taken.
    """
    slopes = [0.0]
    for item in items:
        sides = np.roll(item.corners, -1, axis=0) - item.corners
        run, rise = sides[:, 1 - axis], sides[:, axis]
        long = (np.abs(run) > np.abs(rise)) & (np.abs(run) > 0.4 * np.ptp(item.corners[:, 1 - axis]))
        slopes += (rise[long] / run[long]).round(2).tolist()
    tried = np.array(sorted(set(slopes), key=abs))
    depths = [item.corners[:, axis, None] - item.corners[:, 1 - axis, None] * tried for item in items]
    lows, highs = np.array([d.min(0) for d in depths]).T, np.array([d.max(0) for d in depths]).T
    best = (np.inf, np.zeros(len(items), bool))
    for slope, low, high in zip(tried, lows, highs, strict=True):
        rank = np.argsort(low + high, kind="stable")
        low, high = low[rank], high[rank]
        extent = np.maximum(high - low, 1e-6)
        overstep = (high[:, None] - low) / np.minimum(extent[:, None], extent)  # of frame i past the start of frame j
        worst = np.maximum.accumulate(np.maximum.accumulate(overstep)[:, ::-1], axis=1)[:, ::-1].diagonal(1)
        cost = np.maximum(worst, 0) + 0.02 * abs(slope)
        at = int((cost + 1e-4 * np.abs(np.linspace(-1, 1, len(cost)))).argmin())
        if cost[at] < best[0]:
            best = (float(cost[at]), np.isin(np.arange(len(items)), rank[: at + 1]))
        if best[0] <= CLEAN:
            break
    return best
