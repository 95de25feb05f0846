"""The labels of a strip that is stored in slices: cutting them at the seams, linking the parts, and joining them.

A slice is a `Page` with a `strip_top`. The parts of a frame or a box that a seam cuts have the same `link`.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import TypeVar

import numpy as np
import shapely

from comicpage.assignment import assign_boxes, order_boxes, ordered_boxes
from comicpage.geometry import bounds_of, box_corners, canonical, clip_to_page, moved_box, moved_frame, ring_of
from comicpage.page import Box, Frame, Page, StripCrop

SLIVER = 3  # pixels: a thinner part is left out, and a corrected corner so near a seam lies on it
APART = 0.1  # pixels by which a shape that ends at a seam is kept off it, so that it is not linked
FITS_FROM = 0.5  # the IoU of the stretches along which two parts touch their seam
CONTEXT = 0.5  # widths of the strip that an uncut page shows above and below what is on it
ALIKE_FROM = 0.85  # the narrower of two slices over the other; sites scale each slice on its own
LOOKS_BACK = 3  # widths of the strip, for the upper parts of a text

Shape = TypeVar("Shape", Frame, Box)
Part = tuple[Page, Shape]
Neighbours = Callable[[int], Page | None]  # the slice so many steps down the same strip


def shifted(page: Page, down: float) -> Page:
    frames, boxes = [moved_frame(f, down) for f in page.frames], [moved_box(b, down) for b in page.boxes]
    return replace(page, frames=frames, boxes=boxes)


def widths_fit(first: int, second: int) -> bool:
    """Whether slices of these widths can belong to one strip."""
    return min(first, second) >= ALIKE_FROM * max(first, second)


def stretched(page: Page, width: int) -> Page:
    """The labels of the same rows at another width."""
    if width == page.width:
        return page

    def scaled(points: np.ndarray) -> np.ndarray:
        return points * (width, 1) / (page.width, 1)

    frames = [replace(frame, corners=scaled(frame.corners)) for frame in page.frames]
    return replace(page, width=width, frames=frames, boxes=[box.mapped(scaled) for box in page.boxes])


def slice_of(strip: Page, top: int, height: int) -> Page:
    """The parts of a strip's labels that lie on some of its rows. A text's middle part has its string and balloon."""
    page = shifted(replace(strip, height=height, strip_top=top), -top)

    def rows(shape: Frame | Box) -> tuple[float, float] | None:
        _, y0, _, y1 = shape.bounds
        low, high = max(y0, 0.0), min(y1, height)
        if high - low < min(SLIVER, (y1 - y0) / 2) or high <= low:
            return None
        return low, high if y1 >= height + SLIVER else min(high, height - APART)

    frames, boxes = [], []
    for frame in page.frames:
        if (span := rows(frame)) and len(corners := clip_to_page(frame.corners, page.width, span[1])):
            frames.append(replace(frame, corners=corners))
    for box in page.boxes:
        if span := rows(box):
            x0, y0, x1, y1 = box.bounds
            part = replace(box, bounds=(x0, span[0], x1, span[1]))
            middle = 0 <= (y0 + y1) / 2 < height
            boxes.append(part if middle else replace(part, text=None, balloon=None, lines=(), unread=None))
    page = replace(page, frames=frames, boxes=boxes)
    return replace(page, boxes=order_boxes(page))


def as_slice(page: Page, top: int | None) -> Page:
    """A corrected page as the slice at this row of its strip, with the corners that lie near a seam on it."""

    def snapped(corners: np.ndarray) -> np.ndarray:
        x, y = corners.T
        return np.column_stack([x, np.where(y < SLIVER, 0, np.where(y > page.height - SLIVER, page.height, y))])

    frames = [replace(frame, corners=snapped(frame.corners)) for frame in page.frames]
    boxes = [replace(box, bounds=bounds_of(snapped(box_corners(box.bounds)))) for box in page.boxes]
    return replace(page, frames=frames, boxes=boxes, strip_top=top)


def _follows(upper: Page, lower: Page) -> bool:
    return upper.strip_top is not None and lower.strip_top == _bottom(upper) and widths_fit(upper.width, lower.width)


def linked(slices: Iterable[Page]) -> Iterator[Page]:
    """A strip's slices, where shapes that meet along a seam have the same `link`. It reads one slice ahead."""
    upper, numbers = None, count(1)
    for page in slices:
        frames, boxes = [replace(f, link=None) for f in page.frames], [replace(b, link=None) for b in page.boxes]
        if upper:
            _link(upper.frames, frames, upper.height, upper.width / page.width, numbers)
            _link(upper.boxes, boxes, upper.height, upper.width / page.width, numbers)
            yield upper
        upper = replace(page, frames=frames, boxes=boxes)
    if upper:
        yield upper


def _link(above: list[Shape], below: list[Shape], seam: int, scale: float, numbers: Iterator[int]) -> None:
    """Pair the shapes that fit best first. `scale` takes the lower slice to the width of the upper."""
    fits = [
        ((min(a1, b1) - max(a0, b0)) / (max(a1, b1) - min(a0, b0)), i, j)
        for i, a0, a1 in _touching(above, seam, 1)
        for j, b0, b1 in _touching(below, 0, scale)
        if getattr(above[i], "category", None) == getattr(below[j], "category", None)
    ]
    taken = set()
    for fit, i, j in sorted(fits, reverse=True):
        if fit >= FITS_FROM and i not in taken and below[j].link is None:
            taken.add(i)
            link = above[i].link or next(numbers)
            above[i], below[j] = replace(above[i], link=link), replace(below[j], link=link)


def _touching(shapes: list[Shape], row: int, scale: float) -> Iterator[tuple[int, float, float]]:
    """The places of the shapes that have a side on a row, each with that side's ends."""
    for place, shape in enumerate(shapes):
        x, y = (shape.corners if isinstance(shape, Frame) else box_corners(shape.bounds)).T
        if len(x := x[np.abs(y - row) < APART / 2]) and x.max() > x.min():
            yield place, scale * x.min(), scale * x.max()


def with_uncut(pages: Iterable[Page]) -> Iterator[Page]:
    """The pages, where each slice has its `uncut` page. It reads ahead only as far as a slice's frames reach."""
    unread = iter(pages)
    before: deque[Page] = deque()
    ahead: deque[Page] = deque()

    def neighbour(step: int) -> Page | None:
        """Callers go one step at a time."""
        if step < 0:
            return before[step] if -step <= len(before) else None
        if step == len(ahead) and (page := next(unread, None)):
            ahead.append(page)
        return ahead[step] if step < len(ahead) and (step == 0 or _follows(ahead[step - 1], ahead[step])) else None

    while page := neighbour(0):
        if before and not _follows(before[-1], page):
            before.clear()
        while before and _bottom(before[0]) < _top(page) - LOOKS_BACK * page.width:
            before.popleft()
        yield page if page.strip_top is None else replace(page, uncut=_uncut(page, neighbour))
        before.append(ahead.popleft())


def _top(page: Page) -> int:
    return page.strip_top or 0


def _bottom(page: Page) -> int:
    return _top(page) + page.height


def _uncut(page: Page, neighbours: Neighbours) -> StripCrop:
    """The frames that start on a slice, with their boxes, and the boxes in no frame whose largest part is on it."""
    neighbour = cache(lambda step: (other := neighbours(step)) and stretched(other, page.width))
    owned = [place for place, frame in enumerate(page.frames) if min(_parts(frame, 0, page, neighbour)) == 0]
    frames = [_parts(page.frames[place], 0, page, neighbour) for place in owned]
    boxes = []
    for step, holder in ({0: page} | {step: part[0] for frame in frames for step, part in frame.items()}).items():
        ours = [frame[step][1] for frame in frames if step in frame]
        for box in ordered_boxes(holder):
            if step == 0 if box.frame is None else holder.frames[box.frame] in ours:
                parts = list(_parts(box, step, holder, neighbour).values())
                if max(parts, key=lambda part: part[1].bounds[3] - part[1].bounds[1])[1] is box:
                    boxes.append(_whole_box(parts))
    whole = replace(page, frames=[_whole_frame(list(parts.values())) for parts in frames], boxes=boxes)
    rows = [_top(page), _bottom(page), *(y for f in whole.frames for y in f.bounds[1::2])]
    rows += [y for box in boxes for y in box.bounds[1::2]]
    top, bottom = round(min(rows) - CONTEXT * page.width), round(max(rows) + CONTEXT * page.width)
    shown = _slices_between(top, bottom, page, neighbour)
    top, bottom = max(top, _top(shown[0])), min(bottom, _bottom(shown[-1]))
    whole = shifted(replace(whole, height=bottom - top, strip_top=None, uncut=None), -top)
    slices = [(each.name, _top(each) - top, each.height) for each in shown]
    return StripCrop(replace(whole, boxes=assign_boxes(whole)), _top(page) - top, owned, slices)


def _parts(shape: Shape, step: int, holder: Page, neighbour: Neighbours) -> dict[int, Part[Shape]]:
    """All the parts of a shape on the slice at `step`, by their own steps, from the top down."""
    parts = {step: (holder, shape)}
    for way in (-1, 1) if shape.link else ():
        for further in count(step + way, way):
            if not (found := _linked_on(neighbour(further), shape)):
                break
            parts[further] = found[0]
    return dict(sorted(parts.items()))


def _linked_on(page: Page | None, shape: Frame | Box) -> list[Part]:
    if not page:
        return []
    alike: Sequence[Frame | Box] = page.frames if isinstance(shape, Frame) else page.boxes
    return [(page, part) for part in alike if part.link == shape.link]


def _slices_between(top: int, bottom: int, page: Page, neighbour: Neighbours) -> list[Page]:
    above, below = [page], [page]
    while _top(above[-1]) > top and (other := neighbour(-len(above))):
        above.append(other)
    while _bottom(below[-1]) < bottom and (other := neighbour(len(below))):
        below.append(other)
    return above[:0:-1] + below


def _whole_frame(parts: list[Part[Frame]]) -> Frame:
    """In pixels of the strip."""
    frames = [moved_frame(frame, _top(page)) for page, frame in parts]
    ring = ring_of(shapely.union_all([frame.shape for frame in frames]).simplify(APART))
    return replace(frames[0], corners=canonical(ring)) if len(frames) > 1 and len(ring) else frames[0]


def _whole_box(parts: list[Part[Box]]) -> Box:
    """In pixels of the strip."""
    boxes = [moved_box(box, _top(page)) for page, box in parts]
    return replace(
        next((box for box in boxes if box.text), boxes[0]),  # its kind and its speaker were set with its string
        bounds=bounds_of(np.reshape([box.bounds for box in boxes], (-1, 2))),
        text=" ".join(box.text for box in boxes if box.text) or None,
        balloon=next((box.balloon for box in boxes if box.balloon is not None), None),
        lines=tuple(line for box in boxes for line in box.lines),
        unread=next((box.unread for box in boxes if box.unread), None),
    )
