"""A page being painted, with a record of what each pixel shows. Boxes are read from that record."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from comicpage.geometry import bounds_of, box_corners, clip_to_page
from comicpage.page import Bounds, Box
from procgen.render.primitives import Window, blend, fill, solid
from procgen.rng import Colour

SMALLEST_BOX = 4  # pixels a side
UNPLACED = (0, 0, 0, 0)  # the bounds of a box until the page is finished


@dataclass
class _Instance:
    box: Box | None  # None for a frame's art, which owns pixels and gets no box itself
    window: Window
    least_area: float
    margin: int = 0
    art: int = 0  # the owner of its pixels, if it is a part of a frame's art


class Canvas:
    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.whole = Window(0, 0, pixels.shape[1], pixels.shape[0])
        self.owners = np.zeros(pixels.shape[:2], np.uint16)
        self._instances: list[_Instance] = []
        self.unboxed_people: list[Window] = []  # art in which these may show without boxes
        self.unboxed_text: list[Window] = []

    def add_instance(self, box: Box | None, window: Window, least_area: float = 0, margin: int = 0) -> int:
        """Return an owner's number. It gets its box if at least `least_area` of its pixels still show at the end."""
        self._instances.append(_Instance(box, window, least_area, margin))
        return len(self._instances)

    def add_part(self, box: Box, window: Window, art: int, least_area: float) -> None:
        """What lies in a window of a frame's art. If too little of it shows, it becomes a region to ignore."""
        self._instances.append(_Instance(box, window, least_area, 0, art))

    def paint(self, window: Window, source: np.ndarray, alpha: np.ndarray, owner: int = 0) -> None:
        blend(window.of(self.pixels), source, alpha)
        if owner or self._has_owners(window):
            self.claim(window, solid(alpha), owner)

    def flat(self, polygon: np.ndarray, colour: Colour) -> None:
        if len(polygon) >= 3 and not (window := Window.around(polygon, self.whole)).empty:
            fill(self.pixels, polygon, colour)
            if self._has_owners(window):
                cv2.fillPoly(window.of(self.owners), [(polygon - window.origin).astype(np.int32)], 0)

    def _has_owners(self, window: Window) -> bool:
        return any(window.meets(instance.window) for instance in self._instances)

    def claim(self, window: Window, mask: np.ndarray, owner: int) -> None:
        cv2.copyTo(np.full(mask.shape, owner, np.uint16), mask, window.of(self.owners))

    def boxes(self, warp: np.ndarray | None) -> tuple[list[Box], list[Bounds], list[Bounds]]:
        """What shows once the page is warped: the boxes, and the regions of unboxed people and of unboxed text."""
        boxes = []
        ignore, ignore_text = self._regions(self.unboxed_people, warp), self._regions(self.unboxed_text, warp)
        for number, instance in enumerate(self._instances, 1):
            if not (box := instance.box):
                continue
            first = instance.art or number
            with_face = box.category == "body" and not instance.art  # a figure's face is the next owner
            shown = cv2.inRange(instance.window.of(self.owners), first, first + with_face)
            area = cv2.countNonZero(shown)
            if area <= (0 if instance.art else instance.least_area):
                continue
            bounds = self._bounds(shown, instance.window, warp)
            if min(bounds[2] - bounds[0], bounds[3] - bounds[1]) < SMALLEST_BOX:
                continue
            if area <= instance.least_area:
                (ignore_text if box.category == "text" else ignore).append(bounds)
                continue
            balloon = None if box.balloon is None else self._outline(box.balloon, warp)
            boxes.append(replace(box, bounds=self._grown(bounds, instance.margin), balloon=balloon))
        return boxes, ignore, ignore_text

    def _regions(self, windows: list[Window], warp: np.ndarray | None) -> list[Bounds]:
        regions: list[Bounds] = [(w.x, w.y, w.x + w.width, w.y + w.height) for w in windows]
        if warp is not None:
            corners = (cv2.perspectiveTransform(box_corners(bounds)[None], warp)[0] for bounds in regions)
            regions = [self._grown(bounds_of(points), 0) for points in corners]
        return [bounds for bounds in regions if bounds[0] < bounds[2] and bounds[1] < bounds[3]]

    def _outline(self, outline: np.ndarray, warp: np.ndarray | None) -> np.ndarray | None:
        size = (self.whole.width, self.whole.height)
        corners = clip_to_page(outline, *size) if len(outline) > 2 else outline
        if len(corners) < 3:
            return None
        return corners if warp is None else cv2.perspectiveTransform(corners[None], warp)[0].clip(0, size)

    def _grown(self, bounds: Bounds, margin: float) -> Bounds:
        x0, y0, x1, y1 = bounds
        width, height = self.whole.width, self.whole.height
        return max(0, x0 - margin), max(0, y0 - margin), min(width, x1 + margin), min(height, y1 + margin)

    def _bounds(self, shown: np.ndarray, window: Window, warp: np.ndarray | None) -> Bounds:
        if warp is None:
            x, y, width, height = cv2.boundingRect(shown)
            return window.x + x, window.y + y, window.x + x + width, window.y + y + height
        contours, _ = cv2.findContours(shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        points = cv2.perspectiveTransform(cv2.convexHull(np.concatenate(contours)) + (window.origin + 0.5), warp)[:, 0]
        return self._grown(bounds_of(points), 0.5)
