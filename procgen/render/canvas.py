"""A page being painted, with a record of what each pixel shows. Boxes are read from that record."""

from dataclasses import dataclass

import cv2
import numpy as np

from comicpage.geometry import bounds_of, box_corners, clip_to_page
from comicpage.page import Bounds, Box
from procgen.render.primitives import Window, blend, fill, solid
from procgen.rng import Colour

SMALLEST_BOX = 4  # pixels a side


@dataclass
class _Instance:
    category: str
    window: Window
    least_area: float
    parts: int  # a body also owns the pixels of the face that follows it
    text: str | None
    character: str | None
    margin: int
    balloon: np.ndarray | None


class Canvas:
    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.whole = Window(0, 0, pixels.shape[1], pixels.shape[0])
        self.owners = np.zeros(pixels.shape[:2], np.uint16)
        self._instances: list[_Instance] = []
        self._unboxed: list[tuple[Window, bool]] = []

    def add_unboxed(self, window: Window, lettered: bool) -> None:
        """Art that may show people, and perhaps lettering, with no boxes."""
        self._unboxed.append((window, lettered))

    def add_instance(
        self,
        category: str,
        window: Window,
        least_area: float = 0,
        text: str | None = None,
        character: str | None = None,
        margin: int = 0,
        balloon: np.ndarray | None = None,
    ) -> int:
        """Return an owner's number. It gets a box if at least `least_area` of its pixels still show at the end."""
        parts = 1 + (category == "body")
        self._instances.append(_Instance(category, window, least_area, parts, text, character, margin, balloon))
        return len(self._instances)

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
        for number, instance in enumerate(self._instances, 1):
            shown = cv2.inRange(instance.window.of(self.owners), number, number + instance.parts - 1)
            if cv2.countNonZero(shown) <= instance.least_area:
                continue
            bounds = self._bounds(shown, instance.window, warp)
            if min(bounds[2] - bounds[0], bounds[3] - bounds[1]) < SMALLEST_BOX:
                continue
            bounds = self._grown(bounds, instance.margin)
            balloon = None if instance.balloon is None else self._outline(instance.balloon, warp)
            boxes.append(Box(instance.category, bounds, 1, instance.text, instance.character, balloon=balloon))
        regions = [(self._region(window, warp), lettered) for window, lettered in self._unboxed]
        regions = [
            (bounds, lettered) for bounds, lettered in regions if bounds[0] < bounds[2] and bounds[1] < bounds[3]
        ]
        return boxes, [bounds for bounds, _ in regions], [bounds for bounds, lettered in regions if lettered]

    def _region(self, window: Window, warp: np.ndarray | None) -> Bounds:
        bounds = (window.x, window.y, window.x + window.width, window.y + window.height)
        if warp is None:
            return bounds
        return self._grown(bounds_of(cv2.perspectiveTransform(box_corners(bounds)[None], warp)[0]), 0)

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
