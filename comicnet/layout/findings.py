"""The graph's outputs as frames and boxes. Nothing here imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from comicnet.layout.session import Arrays
from comicnet.layout.snapping import snap_to_page
from comicpage.assignment import order_boxes
from comicpage.geometry import canonical, signed_area
from comicpage.layout import TEXT_KINDS
from comicpage.order import reading_order
from comicpage.page import CATEGORIES, DIRECTIONS, Box, Frame, Page

IN_LINE = 0.3  # map pixels: a point this near the line between its neighbours is no corner
STRAIGHT_WITHIN, MOST_CORNERS = 0.035, 8  # of a frame's size: what the sides of a notched frame may waver by
SAME_AREA = 0.025


@dataclass
class Findings:
    """What is on an image, in its pixels. What the head has not ranked is ordered by `comicpage.order`'s rules."""

    frames: list[Frame] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    confidence: float | None = None
    ranks: dict[Frame | Box, Sequence[float]] = field(default_factory=dict)  # in each of DIRECTIONS
    holders: dict[Box, Frame | None] = field(default_factory=dict)

    @classmethod
    def of(cls, outputs: Arrays, seen: np.ndarray, pixels: np.ndarray) -> "Findings":
        """The frames of an image's `pixels`, from the outputs for the copy of it that the graph has `seen`."""
        size = np.array(pixels.shape[1::-1])
        map_pixel = size / outputs["maps"].shape[:1:-1]
        outlines = [_corners(outline, map_pixel.mean()) for outline in outputs["frames"] * (size / seen.shape[1::-1])]
        if plain := [number for number, outline in enumerate(outlines) if len(outline) == 4]:
            snapped = snap_to_page(np.array([outlines[number] for number in plain]), pixels, map_pixel)
            for number, quad in zip(plain, snapped, strict=True):
                outlines[number] = quad
        scores = outputs["frame_scores"].tolist()
        frames = [Frame(canonical(o.clip(0, size)), score) for o, score in zip(outlines, scores, strict=True)]
        ranks: dict[Frame | Box, Sequence[float]] = dict(zip(frames, outputs["frame_ranks"].T.tolist(), strict=True))
        return cls(frames, [], float(outputs["confidence"]), ranks)

    def add_boxes(self, boxes: list[Box], table: np.ndarray) -> None:
        """`table` is `box_table`, from the same run as the frames, with a row for each box."""
        self.boxes = boxes
        self.ranks.update(zip(boxes, table[:, -2:].tolist(), strict=True))
        self.holders = {box: [*self.frames, None][int(n)] for box, n in zip(boxes, table[:, 6].tolist(), strict=True)}

    def in_order(self, page: Page, order: str) -> Page:
        """A page of these frames and boxes, or of others, with all in reading order and each box in its frame."""
        way = DIRECTIONS.index(page.direction)
        if not (order == "rows" and all(frame in self.ranks for frame in page.frames)):
            page = replace(page, frames=reading_order(page.frames, page.width, page.height, page.direction, order))
            return replace(page, boxes=order_boxes(page))
        page = replace(page, frames=sorted(page.frames, key=lambda frame: self.ranks[frame][way]))
        places = {frame: number for number, frame in enumerate(page.frames)} | {None: None}
        if not all(self.holders.get(box, box) in places for box in page.boxes):
            return replace(page, boxes=order_boxes(page))
        boxes = sorted(page.boxes, key=lambda box: self.ranks[box][way])
        return replace(page, boxes=[replace(box, frame=places[self.holders[box]]) for box in boxes])


def boxes_of(table: np.ndarray, seen: np.ndarray, pixels: np.ndarray) -> list[Box]:
    """One for each row of `box_table`."""
    size = pixels.shape[1::-1]
    bounds = np.minimum(table[:, :4] * np.tile(np.divide(size, seen.shape[1::-1]), 2), size * 2).tolist()
    return [
        Box(
            CATEGORIES[category],
            tuple(own),
            score,
            character=None if who < 0 else str(who),
            kind=(*TEXT_KINDS, None)[kind],
        )
        for own, score, (category, _, kind, who) in zip(
            bounds, table[:, 4].tolist(), table[:, 5:9].astype(int).tolist(), strict=True
        )
    ]


def _corners(outline: np.ndarray, map_pixel: float) -> np.ndarray:
    """Without the points that repeat or lie in line. A notched frame's sides are straightened."""
    quarter = len(outline) // 4
    if (outline[0] == outline[quarter - 1]).all():
        quad = outline[::quarter]
        triangle = _simplified(quad, 4 * IN_LINE * map_pixel)
        return triangle if len(triangle) == 3 and _alike(triangle, quad) else quad
    notched = _simplified(outline, STRAIGHT_WITHIN * abs(signed_area(outline)) ** 0.5)
    if 3 <= len(notched) <= MOST_CORNERS and _alike(notched, outline):
        return canonical(notched)
    return curved if len(curved := _simplified(outline, IN_LINE * map_pixel)) > 4 else outline


def _simplified(outline: np.ndarray, within: float) -> np.ndarray:
    return cv2.approxPolyDP(outline.astype(np.float32), within, True)[:, 0].astype(float)


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    return abs(abs(signed_area(first)) - abs(signed_area(second))) < SAME_AREA * abs(signed_area(second))
