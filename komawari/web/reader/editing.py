"""Edits that take polygon arithmetic: splitting, merging and joining frames, and checking what is to be saved."""

from dataclasses import replace

import numpy as np
import shapely
from shapely.ops import split

from comicpage.assignment import assign_boxes, frame_by_frame, with_inserted
from comicpage.errors import KomawariError, require
from comicpage.geometry import canonical, clip_to_page, ring_of
from comicpage.order import order_within_page
from comicpage.page import Box, Frame, Page
from comicpage.script import fitted_lines
from comicpage.strips.slices import as_slice, linked

DRAWN_FROM = 0.5  # the share of a cut that the line must cover, so that a line that overshoots spares the neighbour
LEAST_PIECE = 0.02  # of the frame that is split
CONVEX_FROM = 0.93  # the share of their hull that two merged frames fill, if they are parts of one convex frame
STRAIGHT = 0.003  # of the page's diagonal: a corner nearer than this to a straight side is dropped

Line = tuple[tuple[float, float], tuple[float, float]]  # its ends, in pixels of the page


def split_frames(page: Page, line: Line, order: str) -> list[Frame]:
    """The page's frames, with each that the line runs across cut along it. The pieces take its place in the order."""
    start, end = np.array(line)
    reach = (end - start) / max(np.hypot(*end - start), 1e-9) * np.hypot(page.width, page.height)
    drawn, endless = shapely.LineString(line), shapely.LineString([start - reach, end + reach])
    frames = []
    for frame in page.frames:
        shape = frame.shape
        across = shape.intersection(drawn).length > DRAWN_FROM * shape.intersection(endless).length
        pieces = list(split(shapely.Polygon(ring_of(shape)), endless).geoms) if across else []
        pieces = [_reshaped(frame, piece) for piece in pieces if piece.area > LEAST_PIECE * shape.area]
        frames += order_within_page(pieces, page.direction, order) if len(pieces) > 1 else [frame]
    require(len(frames) > len(page.frames), "Draw the line across a frame, from one side to the other.")
    return frames


def merge_frames(page: Page, line: Line) -> list[Frame]:
    """The page's frames, with the two under the line's ends and the gutter between them as one."""
    one, other = (page.frame_at(*point) for point in line)
    if not (one and other) or one is other:
        raise KomawariError("Draw the line from inside one frame to inside another.")
    first, second = sorted((one, other), key=page.frames.index)
    both, slack = first.shape | second.shape, STRAIGHT * np.hypot(page.width, page.height)
    gap = first.shape.distance(second.shape) + slack
    closed = both.buffer(gap, join_style="mitre").buffer(-gap, join_style="mitre")
    convex = not isinstance(closed, shapely.Polygon) or closed.area > CONVEX_FROM * both.convex_hull.area
    merged = _reshaped(first, (both.convex_hull if convex else closed).simplify(slack))
    return [merged if frame is first else frame for frame in page.frames if frame is not second]


def seams_joined(page: Page, above: Page | None, below: Page | None) -> list[list[str]]:
    """For each frame of a slice, on which of its neighbours it goes on: "above", "below", both or neither."""
    strip = {"above": above, "own": as_slice(page, None), "below": below}
    given = {name: each for name, each in strip.items() if each}
    slices = zip(given, linked(given.values()), strict=True)
    links = {name: [frame.link for frame in each.frames] for name, each in slices}
    return [[seam for seam in ("above", "below") if link and link in links.get(seam, ())] for link in links["own"]]


def _reshaped(frame: Frame, shape: shapely.Geometry) -> Frame:
    return Frame(canonical(ring_of(shape)), layer=frame.layer)


def untangled(frame: Frame) -> Frame:
    """A detection that can be saved: of a polygon that crosses itself, the largest loop."""
    return replace(frame, corners=canonical(ring_of(frame.shape))) if _crosses_itself(frame) else frame


def _crosses_itself(frame: Frame) -> bool:
    return not shapely.Polygon(frame.corners.round(2)).is_valid


def storable(page: Page, stored: Page | None) -> Page:
    """The page as it will be stored: all on the image, corners in canonical order, and strings in their lines.

    A frame that crosses itself is refused, unless it is already stored so.
    """
    size, frames = (page.width, page.height), []
    for number, frame in enumerate(page.frames, 1):
        require(frame.shape.area > 0, f"{page.name}: frame {number} has no area")
        old = stored and any(np.array_equal(frame.corners, other.corners) for other in stored.frames)
        require(bool(old) or not _crosses_itself(frame), f"{page.name}: frame {number} crosses itself")
        corners = clip_to_page(frame.corners, *size)
        require(len(corners) > 2, f"{page.name}: frame {number} is off the page")
        frames.append(replace(frame, corners=corners))
    boxes = [replace(_typed(box), bounds=tuple(np.clip(box.bounds, 0, size * 2).tolist())) for box in page.boxes]
    return replace(page, frames=frames, boxes=boxes)


def _typed(box: Box) -> Box:
    string = (box.text or "").strip() or None
    box = replace(box, text=string, unread=None if string else box.unread)
    return replace(box, lines=fitted_lines(box))


def arrangement(page: Page, drawn: list[bool]) -> list[tuple[int, int | None]]:
    """For each box in the order in which it is stored, its place in `page.boxes` and its frame.

    Texts keep the order that they are given in. Those that were just `drawn` get their places among them, and all
    follow their frames if any has come into another frame, or its frame has a new number.
    """
    boxes = [replace(box, link=place) for place, box in enumerate(page.boxes)]  # so that each is known again
    old, new = ([box for box, is_new in zip(boxes, drawn, strict=True) if is_new == wanted] for wanted in (False, True))
    page = replace(page, boxes=old)
    moved = any(a.frame != b.frame for a, b in zip(old, assign_boxes(page), strict=True) if a.category == "text")
    page = replace(page, boxes=frame_by_frame(page)) if moved else page
    return [(box.link or 0, box.frame) for box in with_inserted(page, new)]
