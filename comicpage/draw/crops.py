"""Each frame as an image of its own."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from comicpage.assignment import assign_boxes
from comicpage.draw.raster import draw_polygon
from comicpage.errors import KomawariError, first_line
from comicpage.geometry import bounds_of, ring_of, whole_bounds
from comicpage.io.files import SCRATCH
from comicpage.io.images import is_our_image, write_image
from comicpage.page import Box, Page

INK_BELOW = 128
OUTLINE = 0.004  # of the page's shorter side: room for a balloon's own line
AROUND_TEXT = 0.25  # of a text's shorter side: room for its balloon


def write_crops(folder: Path, pixels: np.ndarray, page: Page, grow: bool, force: bool = False) -> list[KomawariError]:
    """Write each frame as `01.png` and on, in reading order, transparent outside its polygon.

    Args:
        grow: Take in the balloons that overhang a frame.
        force: Replace a file of the same name that Komawari did not write. No such file is ever deleted.

    Returns:
        Why any crops were not written.
    """
    outlines = grown_outlines(pixels, page) if grow else [frame.corners for frame in page.frames]
    digits = max(2, len(str(len(outlines))))
    names = [f"{number:0{digits}d}.png" for number in range(1, len(outlines) + 1)]
    errors = []
    for name, outline in zip(names, outlines, strict=True):
        try:
            write_image(folder / name, cut_out(pixels, outline), force)
        except KomawariError as error:
            errors.append(error)
    stale = [path for path in folder.glob("[0-9][0-9]*.png") if path.name not in names and is_our_image(path)]
    try:
        for path in [*stale, *folder.glob(SCRATCH)]:  # of an earlier run that found more, or was killed
            path.unlink()
    except OSError as error:
        errors.append(KomawariError(f"{error.filename}: cannot remove this old crop: {first_line(error)}"))
    return errors


def cut_out(pixels: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """The RGBA pixels of a polygon's bounding box, transparent outside it."""
    height, width = pixels.shape[:2]
    x0, y0, x1, y1 = whole_bounds(bounds_of(outline.clip(0, (width, height))))
    x0, y0 = min(x0, width - 1), min(y0, height - 1)
    window = pixels[y0:y1, x0:x1]
    shown = np.zeros(window.shape[:2], np.uint8)
    draw_polygon(shown, outline - (x0, y0), 255)
    return np.dstack([np.where(shown[..., None], window, np.uint8(255)), shown])  # white, where alpha is dropped


def grown_outlines(pixels: np.ndarray, page: Page) -> list[np.ndarray]:
    """Each frame joined with the balloons that are mostly its own, and with room around any texts that are."""
    extras = [shapely.Polygon(outline).buffer(2 + OUTLINE * min(pixels.shape[:2])) for outline in _balloons(pixels)]
    for x0, y0, x1, y1 in (box.bounds for box in page.boxes if box.category == "text"):
        extras.append(shapely.box(x0, y0, x1, y1).buffer(AROUND_TEXT * min(x1 - x0, y1 - y0) + 1))
    holders = assign_boxes(replace(page, boxes=[Box("text", extra.bounds) for extra in extras]))
    outlines = []
    for number, frame in enumerate(page.frames):
        own = [
            e for e, box in zip(extras, holders, strict=True) if box.frame == number and e.area < 0.6 * frame.shape.area
        ]
        ring = ring_of(shapely.union_all([frame.shape, *own]))
        outlines.append(ring if len(ring) else frame.corners)
    return outlines


def _balloons(pixels: np.ndarray) -> list[np.ndarray]:
    """Light, compact regions that ink surrounds, with letters in them."""
    light = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) >= INK_BELOW).view(np.uint8)
    contours, family = cv2.findContours(light, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parents = family[0, :, 3] if contours else np.zeros(0, int)
    lettered = np.flatnonzero(np.bincount(parents[parents >= 0]) >= 2)
    return [
        contour[:, 0] + 0.5
        for contour in (contours[number] for number in lettered)
        if cv2.contourArea(contour) > max(100, 0.7 * cv2.contourArea(cv2.convexHull(contour)))
    ]
