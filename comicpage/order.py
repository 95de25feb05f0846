"""Reading order from polygons alone.

A page is parted along its gutters, again and again: across where it can be, otherwise down. Gutters may slant, and
frames may reach a little over them. An inset goes with the frame that holds it.
"""

from dataclasses import dataclass, field

import numpy as np

from comicpage.geometry import overlap_matrix
from comicpage.layout import Frame
from comicpage.spreads import left_page

ORDERS = ("rows", "columns")
ACROSS, DOWN = 1, 0  # the axis along which a cut parts frames
CLEAN, LOOSE = 0.06, 0.38  # how far frames may reach over a cut, as a share of their own extent
INSET_FROM = 0.6  # the share of a frame that must lie inside a larger one


@dataclass
class _Item:
    frame: Frame
    corners: np.ndarray  # mirrored on a right-to-left page
    insets: list["_Item"] = field(default_factory=list)


def reading_order(
    frames: list[Frame], width: int, height: int, direction: str = "ltr", order: str = "rows"
) -> list[Frame]:
    """The frames of an image of this size. Facing pages are read one after the other."""
    items = _items(frames, direction, width)
    left = left_page([item.corners for item in items], width, height)
    return [frame for page in ([items] if left is None else _parted(items, left)) for frame in _read(page, order)]


def order_within_page(frames: list[Frame], direction: str = "ltr", order: str = "rows") -> list[Frame]:
    """As `reading_order`, for shapes that are known to lie on one page."""
    return _read(_items(frames, direction, 0), order)


def _items(frames: list[Frame], direction: str, width: int) -> list[_Item]:
    items = [_Item(f, f.corners * (-1, 1) + (width, 0) if direction == "rtl" else f.corners) for f in frames]
    items.sort(key=lambda item: (-item.frame.shape.area, *item.corners.min(0), *item.corners.max(0)))
    return _nest(items)


def _read(items: list[_Item], order: str) -> list[Frame]:
    return [frame for item in _sort(items, order == "columns") for frame in _unfold(item)]


def _parted(items: list[_Item], first: np.ndarray) -> list[list[_Item]]:
    return [[item for item, on in zip(items, first, strict=True) if on == side] for side in (True, False)]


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


def _sort(items: list[_Item], columns: bool) -> list[_Item]:
    ordered, waiting = [], [items]
    while waiting:
        group = waiting.pop()
        if len(group) <= 1:
            ordered += group
            continue
        waiting += _parted(group, _first_part(group, columns))[::-1]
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
