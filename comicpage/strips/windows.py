"""Finds the layout of a strip that comes in slices, a window at a time, so that memory does not grow with its length.

Each window starts in the gutter above the first frame that the last one did not show whole. Windows take no notice of
the slices, so the frames are the same however the strip was sliced.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from comicpage.assignment import same_box
from comicpage.geometry import overlap_matrix
from comicpage.page import Box, Frame, Page
from comicpage.strips.images import stacked
from comicpage.strips.slices import shifted, slice_of, stretched

# Lengths are in widths of the strip.
WINDOW = 5.0
LONGEST_WINDOW = 20.0  # a window is doubled until its first frame ends in it. A longer frame is found in pieces
SHORTEST_TAIL = 0.5  # less than this is no window of its own
MARGIN = 0.1  # what ends so near a window's end may go on below it
OVERLAP = 0.6  # a window's end is seen again, since a model may miss the top of a frame
ROOM_ABOVE = 0.02, 0.3  # the least and the most that a window shows above its first frame
LONG_FROM = 2.0  # so long a frame may be a piece of the next, which the window cuts; both are seen again
LEAST_STEP = 0.3
MOST_PIXELS = 50_000_000  # in a window, however wide the strip is
NARROWEST = 200  # pixels; a narrower strip gets windows of this one's length
SAME_FROM = 0.5  # the share of a frame that lies in one from an earlier window


@dataclass
class _Slice:
    top: int
    pixels: np.ndarray
    confidence: float | None = None

    @property
    def bottom(self) -> int:
        return self.top + len(self.pixels)


def read_strip(slices: Iterable[np.ndarray], detect: Callable[[np.ndarray], Page]) -> Iterator[Page]:
    """Yield a page for each slice, with the parts of the frames and boxes that lie on it. They are not yet linked.

    Args:
        slices: RGB images of about one width, from the top down. They are read only a window ahead.
        detect: Finds the layout of a window's pixels.
    """
    unread = iter(slices)
    if (first := next(unread, None)) is None:
        return
    held, width = deque([_Slice(0, first)]), first.shape[1]
    del first
    unit = min(max(width, NARROWEST), MOST_PIXELS / width / WINDOW)
    longest = min(LONGEST_WINDOW * unit, MOST_PIXELS / width)
    kept, start, length = Page(width, 1), 0, WINDOW * unit  # `kept` is in pixels of the strip
    while held:
        while held[-1].bottom < start + length + SHORTEST_TAIL * unit and (pixels := next(unread, None)) is not None:
            held.append(_Slice(held[-1].bottom, pixels))
        last = held[-1].bottom < start + length + SHORTEST_TAIL * unit
        end = held[-1].bottom if last else start + round(length)
        window = (part.pixels[max(0, start - part.top) : max(0, end - part.top)] for part in held)
        found = _new(shifted(detect(stacked(window, width)), start), kept)
        whole, following = (found, end) if last else _whole(found, kept, end, unit, length == longest)
        if not last and following < start + LEAST_STEP * unit:
            if length < longest:
                length = min(2 * length, longest)
                continue
            whole, following = found, end
        kept = replace(whole, frames=kept.frames + whole.frames, boxes=kept.boxes + whole.boxes)
        for part in held:
            if part.top < following and found.confidence is not None:
                part.confidence = min(found.confidence, 1 if part.confidence is None else part.confidence)
        while held and held[0].bottom <= following:
            done = held.popleft()
            page = stretched(slice_of(kept, done.top, len(done.pixels)), done.pixels.shape[1])
            yield replace(page, confidence=done.confidence)
            kept.frames = [frame for frame in kept.frames if frame.bounds[3] > done.bottom]
            kept.boxes = [box for box in kept.boxes if box.bounds[3] > done.bottom]
        start, length = following, WINDOW * unit


def _new(found: Page, kept: Page) -> Page:
    """Without what earlier windows have found already."""

    def is_known(frame: Frame) -> bool:
        shared = overlap_matrix([frame.shape], [other.shape for other in kept.frames])
        return shared.sum() > SAME_FROM * frame.shape.area

    frames = [frame for frame in found.frames if not is_known(frame)]
    return replace(found, frames=frames, boxes=[box for box in found.boxes if not same_box(box, kept.boxes)])


def _whole(found: Page, kept: Page, end: int, unit: float, longest: bool) -> tuple[Page, int]:
    """What a window shows whole, and the row at which the next window starts."""
    limit = end - MARGIN * unit
    frames = list(takewhile(lambda frame: frame.bounds[3] <= limit, found.frames))  # which keeps the reading order
    if len(found.frames) > len(frames) > 0 and np.ptp(frames[-1].corners[:, 1]) > LONG_FROM * unit and not longest:
        frames.pop()
    boxes = [box for box in found.boxes if box.bounds[3] <= limit]
    done = max((frame.bounds[3] for frame in kept.frames + frames), default=-np.inf)
    cut: list[Frame | Box] = [*found.frames[len(frames) :], *(box for box in found.boxes if box.bounds[3] > limit)]
    top = min([max(done, limit - OVERLAP * unit), *(shape.bounds[1] for shape in cut)])
    following = top - np.clip((top - done) / 2, *np.multiply(ROOM_ABOVE, unit))
    return replace(found, frames=frames, boxes=boxes), round(following)
