"""Each frame as an image of its own."""

from pathlib import Path

import numpy as np

from comicpage.draw.raster import draw_polygon
from comicpage.errors import KomawariError, first_line
from comicpage.geometry import bounds_of, whole_bounds
from comicpage.io.files import SCRATCH
from comicpage.io.images import is_our_image, write_image
from comicpage.page import Page
from comicpage.views import grown_outlines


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
