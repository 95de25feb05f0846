"""Pages as files that a browser shows, made as quickly as can be. Unlike an export's, they need not be lossless."""

import io

import numpy as np

from comicpage.books.book import PORTABLE, PageImage
from comicpage.io.images import LONGEST_JPEG, encoded, opened, upright_rgb

LOSSY_FROM = 4_000_000  # pixels. To make a PNG of a 600 dpi scan takes seconds


def picture_of(image: PageImage) -> tuple[bytes, str]:
    """The file's bytes and its suffix."""
    with opened(io.BytesIO(image.content()), image.where) as file:
        needs_recoding = file.format not in PORTABLE or file.has_transparency_data or file.mode[0] == "I"
        if needs_recoding and file.width * file.height >= LOSSY_FROM:
            return picture_from(upright_rgb(file))
    return image.portable()


def picture_from(pixels: np.ndarray) -> tuple[bytes, str]:
    kind = "JPEG" if max(pixels.shape) < LONGEST_JPEG else "PNG"
    return encoded(pixels, kind), PORTABLE[kind]
