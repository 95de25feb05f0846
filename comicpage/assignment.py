"""Gives each text, face and body to its frame, and puts the texts in reading order."""

from dataclasses import replace

import numpy as np
import shapely

from comicpage.geometry import box_areas, box_corners, box_overlap, overlap_matrix
from comicpage.layout import Box, Frame, Layout
from comicpage.order import order_within_page, reading_order

HELD_FROM = 0.25  # the share of a box that must lie in a frame
SAME_FROM = 0.5  # the share of the smaller of two boxes that they have in common


def assign_boxes(page: Layout) -> list[Box]:
    """Each box with the number of the frame that shows most of it. Of two that show it alike, the upper one has it."""
    if not (page.frames and page.boxes):
        return [replace(box, frame=None) for box in page.boxes]
    stacked = page.stacked()
    shapes = [shapely.box(*box.bounds) for box in page.boxes]
    boxes = []
    for box, shape, shared in zip(page.boxes, shapes, overlap_matrix(shapes, [f.shape for f in stacked]), strict=True):
        holder = stacked[(shared >= 0.9 * shared.max()).nonzero()[0][-1]]
        boxes.append(replace(box, frame=page.frames.index(holder) if shared.max() > HELD_FROM * shape.area else None))
    return boxes


def order_boxes(page: Layout) -> list[Box]:
    """The assigned boxes: texts frame by frame as they are read, and then the others.

    `place_among_frames` says when a text in no frame is read.
    """
    boxes = assign_boxes(page)
    groups: dict[float, dict[Frame, Box]] = {}
    for box in boxes:
        if box.category == "text":
            groups.setdefault(place_among_frames(box, page), {})[Frame(box_corners(box.bounds))] = box
    texts = [
        group[outline]
        for _, group in sorted(groups.items())
        for outline in order_within_page(list(group), page.direction)
    ]
    return texts + [box for box in boxes if box.category != "text"]


def ordered_boxes(page: Layout) -> list[Box]:
    """The assigned boxes in the page's own order, which may be a correction.

    Labels that have given no text to its frame, as most data sets, have no order. They get that of `order_boxes`.
    """
    boxes = assign_boxes(page)
    stated, found = (any(b.frame is not None for b in own if b.category == "text") for own in (page.boxes, boxes))
    return order_boxes(page) if found and not stated else boxes


def with_inserted(page: Layout, added: list[Box]) -> list[Box]:
    """The assigned boxes, and more. The page's texts keep their order; a new one follows all that lie before it."""
    own = ordered_boxes(page)
    added = assign_boxes(replace(page, boxes=added))
    ranks = {box: rank for rank, box in enumerate(order_boxes(replace(page, boxes=own + added)))}
    texts = [box for box in own if box.category == "text"]
    for text in sorted((box for box in added if box.category == "text"), key=ranks.__getitem__):
        earlier = (place for place, other in enumerate(texts) if ranks[other] < ranks[text])
        texts.insert(max(earlier, default=-1) + 1, text)
    return texts + [box for box in own + added if box.category != "text"]


def frame_by_frame(page: Layout) -> list[Box]:
    """The assigned boxes, after the frames have changed. The texts of one frame keep their order."""
    boxes = assign_boxes(page)
    return sorted(boxes, key=lambda box: place_among_frames(box, page) if box.category == "text" else np.inf)


def same_box(box: Box, others: list[Box]) -> Box | None:
    """The one of the others that is around the same thing, or around a part of it."""
    if not (others := [other for other in others if other.category == box.category]):
        return None
    own, theirs = np.array([box.bounds]), np.array([other.bounds for other in others])
    shares = box_overlap(own, theirs)[0] / np.minimum(box_areas(own), box_areas(theirs)).clip(1e-9)
    return others[shares.argmax()] if shares.max() >= SAME_FROM else None


def place_among_frames(box: Box, page: Layout) -> float:
    """When an assigned box is read: its frame's number, or a quarter before or after a neighbour's.

    One that has a frame beside it takes its turn as a frame would. One between rows goes with the nearest frame.
    """
    if box.frame is not None or not page.frames:
        return box.frame or 0
    distances = shapely.distance(shapely.box(*box.bounds), [frame.shape for frame in page.frames])
    middle = (box.bounds[1] + box.bounds[3]) / 2
    if any(frame.bounds[1] < middle < frame.bounds[3] for frame in page.frames):
        own = Frame(box_corners(box.bounds))
        order = reading_order([*page.frames, own], page.width, page.height, page.direction)
        turn = order.index(own)
        places = [page.frames.index(order[turn + way]) - way / 4 for way in (-1, 1) if 0 <= turn + way < len(order)]
        return min(places, key=lambda place: distances[round(place)])
    nearest = int(distances.argmin())
    return nearest + (-0.25 if box.bounds[1] < page.frames[nearest].bounds[1] else 0.25)
