"""Each frame as an image of its own."""

from pathlib import Path

import numpy as np
import shapely

from comicpage.assignment import assign_boxes
from comicpage.draw.raster import draw_polygon
from comicpage.errors import KomawariError, first_line
from comicpage.geometry import bounds_of, ring_of, whole_bounds
from comicpage.io.files import SCRATCH
from comicpage.io.images import is_our_image, write_image
from comicpage.page import Page

OUTLINE = 0.008  # of the page's shorter side: room for a balloon's own line
AROUND_TEXT = 0.25  # of a text's shorter side, where it has no balloon


def write_crops(folder: Path, pixels: np.ndarray, page: Page, grow: bool, force: bool = False) -> list[KomawariError]:
    """Write each frame as `01.png` and on, in reading order, transparent outside its polygon.

    Args:
        grow: Take in the balloons that overhang a frame.
        force: Replace a file of the same name that Komawari did not write. No such file is ever deleted.

    Returns:
        Why any crops were not written.
    """
    outlines = grown_outlines(page) if grow else [frame.corners for frame in page.frames]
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


def grown_outlines(page: Page) -> list[np.ndarray]:
    """Each frame joined with its texts' balloons, and with room around those of its texts that have none."""
    parts = [[frame.shape] for frame in page.frames]
    for text in assign_boxes(page):
        if text.category != "text" or text.frame is None:
            continue
        x0, y0, x1, y1 = text.bounds
        if text.balloon is None:
            parts[text.frame].append(shapely.box(x0, y0, x1, y1).buffer(AROUND_TEXT * min(x1 - x0, y1 - y0) + 1))
        else:
            parts[text.frame].append(shapely.Polygon(text.balloon).buffer(OUTLINE * min(page.width, page.height)))
    rings = [ring_of(shapely.union_all(shapes)) for shapes in parts]
    return [ring if len(ring) else frame.corners for ring, frame in zip(rings, page.frames, strict=True)]
