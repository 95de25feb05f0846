"""Gives a view to the art that lies outside every frame, as where the model has missed a borderless one."""

import math
from dataclasses import replace

import cv2
import numpy as np
import shapely

from comicpage.assignment import place_among_frames
from comicpage.geometry import box_corners
from comicpage.page import Bounds, Box, Frame, Page, plan_views
from comicpage.views import Screen, View

SIDE = 200  # cells along the page's shorter side, in which the lengths below are given
INK_FROM = 40  # grey levels between neighbouring cells
MARGIN = 4  # around frames and texts, for their borders, and along the page's edge, for a scanner's shadow
BRIDGED = 9  # between strokes of one drawing
LEAST_SIDE = 24
LEAST_INK = 0.1  # of the art's rectangle
MOST_FRAMED = 0.3  # of that rectangle


def views_with_art(page: Page, pixels: np.ndarray, screen: Screen, cover: bool = False) -> list[View]:
    """The art is read as a frame would be, with its balloons, but has no number."""
    frames: list[tuple[float, Frame]] = list(enumerate(page.frames))
    for bounds in () if cover and len(page.frames) < 2 else unframed_art(page, pixels):  # that is only shown whole
        frames.append((place_among_frames(Box("text", bounds), page), Frame(box_corners(bounds))))
    places, ordered = zip(*sorted(frames, key=lambda pair: pair[0]), strict=True)
    return [
        replace(view, frames=tuple(int(places[n]) for n in view.frames if ordered[n] in page.frames))
        for view in plan_views(replace(page, frames=list(ordered)), screen, cover)
    ]


def unframed_art(page: Page, pixels: np.ndarray) -> list[Bounds]:
    """From the top down. Lettering alone is no art: it has its own views."""
    scale = min(SIDE / min(page.width, page.height), 1)
    size = math.ceil(page.width * scale), math.ceil(page.height * scale)
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    ink = np.zeros_like(grey)
    inner = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    ink[inner] = (cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) >= INK_FROM)[inner]
    texts = [box_corners(b.bounds) if b.balloon is None else b.balloon for b in page.boxes if b.category == "text"]
    for corners in [frame.corners for frame in page.frames] + texts:
        outline = [(corners * scale).round().astype(np.int32)]
        cv2.polylines(cv2.fillPoly(ink, outline, (0,)), outline, True, (0,), 2 * MARGIN)
    drawings = cv2.morphologyEx(np.pad(ink, BRIDGED), cv2.MORPH_CLOSE, np.ones((BRIDGED, BRIDGED), np.uint8))
    stats = cv2.connectedComponentsWithStats(drawings[BRIDGED:-BRIDGED, BRIDGED:-BRIDGED])[2][1:]
    framed, found = shapely.union_all([frame.shape for frame in page.frames]), list[shapely.Geometry]()
    for x, y, width, height, area in sorted(stats.tolist(), key=lambda row: -row[-1]):
        art = shapely.box(*np.array([x - MARGIN, y - MARGIN, x + width + MARGIN, y + height + MARGIN]) / scale)
        drawn = min(width, height) >= LEAST_SIDE and area >= LEAST_INK * width * height
        if drawn and (art & shapely.union_all([framed, *found])).area <= MOST_FRAMED * art.area:
            found.append(art)
    return sorted((art.bounds for art in found), key=lambda bounds: bounds[1])
