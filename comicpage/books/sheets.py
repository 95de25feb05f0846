"""Stores views as the pages of a book for a screen: as sharp as their source, and not much larger."""

import io
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, JpegImagePlugin

from comicpage.geometry import whole_bounds
from comicpage.io.images import opened
from comicpage.page import Bounds

BLOCK = 8  # pixels: the side of a JPEG's blocks
QUALITIES = (88, 80, 70, 60, 50)  # below the last, lettering suffers
BLANK_BELOW = 24  # grey levels between the darkest and the lightest spot

Size = tuple[int, int]
Encoder = Callable[[Image.Image], bytes]


@dataclass(frozen=True)
class Source:
    """How a page is stored in its book.

    Attributes:
        length: In bytes.
        jpeg: If it is a JPEG, Pillow's options for another with the same tables.
        flat: It is lossless, in greys or a palette, as line art is.
    """

    length: int
    jpeg: dict[str, Any] | None
    flat: bool

    @classmethod
    def of(cls, content: bytes) -> "Source":
        with opened(io.BytesIO(content)) as image:
            if isinstance(image, JpegImagePlugin.JpegImageFile) and image.mode != "CMYK":
                options = {"qtables": image.quantization, "subsampling": JpegImagePlugin.get_sampling(image)}
                return cls(len(content), options, False)
            return cls(len(content), None, image.format in ("PNG", "GIF", "TIFF") and image.mode in ("1", "L", "P"))


def is_blank(image: Image.Image) -> bool:
    """Whether it is of one colour, but for a scan's grain."""
    return bool(np.ptp(np.asarray(image.reduce(2)), axis=(0, 1)).max() < BLANK_BELOW)


def is_bilevel(image: Image.Image) -> bool:
    """Whether it is all black and white, which takes one bit a pixel."""
    return image.mode == "L" and not any(image.histogram()[1:-1])


def draw_sheet(page: Image.Image, view: Bounds, screen: Size, shrink: bool = True) -> tuple[Image.Image, Bounds]:
    """A view on white, in the screen's shape, and the rectangle of the page that this stands for.

    It may `shrink` to the screen, but is never enlarged: the device does that, and more pixels would hold nothing more.
    """
    x0, y0, x1, y1 = whole_bounds(view)
    shown = page.crop((x0, y0, x1, y1))
    if (scale := min(screen[0] / shown.width, screen[1] / shown.height)) < 1 and shrink:
        size = screen
        shown = shown.resize([max(1, round(side * scale)) for side in shown.size], Image.Resampling.LANCZOS)
        left, top = (size[0] - shown.width) // 2, (size[1] - shown.height) // 2
    else:
        # With its blocks where the source has them, a JPEG loses next to nothing by being saved again.
        reach = max((shown.width + x0 % BLOCK) / screen[0], (shown.height + y0 % BLOCK) / screen[1])
        reach = min(reach, 1) if scale >= 1 else reach
        size = math.ceil(screen[0] * reach), math.ceil(screen[1] * reach)
        left, top, scale = _on_grid(x0, size[0] - shown.width), _on_grid(y0, size[1] - shown.height), 1
    sheet = Image.new(shown.mode, size, "white")
    sheet.paste(shown, (left, top))
    x, y = x0 - left / scale, y0 - top / scale
    return sheet, (x, y, x + size[0] / scale, y + size[1] / scale)


def _on_grid(start: int, room: int) -> int:
    return min(range(start % BLOCK, room + 1, BLOCK), key=lambda place: abs(place - room / 2), default=room // 2)


def encode_sheets(sheets: list[Image.Image], source: Source, allowed: float) -> list[bytes]:
    """All the sheets of one page, in the finest way that takes no more bytes than allowed, or else the smallest."""
    tried = []
    for encode in _encoders(source, all(sheet.mode == "L" for sheet in sheets)):
        tried.append(list(map(encode, sheets)))
        if sum(map(len, tried[-1])) <= allowed:
            break
    return min(tried, key=lambda files: sum(map(len, files)))


def _encoders(source: Source, grey: bool) -> Iterator[Encoder]:
    """From fine to coarse."""
    jpegs: list[Encoder] = [partial(_saved, format="JPEG", quality=quality) for quality in QUALITIES]
    if source.jpeg:
        yield partial(_saved, format="JPEG", **source.jpeg)
        yield from jpegs[1:]
        return
    palette = partial(_greys, levels=16) if grey else _colours
    yield from (palette, jpegs[0]) if source.flat else (jpegs[0], palette)
    yield from jpegs[1:]
    if grey and source.flat:
        yield partial(_greys, levels=4)


def _saved(image: Image.Image, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, format, optimize=format == "JPEG", **options)
    return file.getvalue()


def _greys(image: Image.Image, levels: int) -> bytes:
    """Evenly spaced, as those of electronic paper are."""
    levels = 2 if is_bilevel(image) else levels
    step = 255 // (levels - 1)
    indexed = image.point(lambda value: round(value / step))
    indexed.putpalette([level * step for level in range(levels) for _ in "RGB"])
    return _saved(indexed, "PNG")


def _colours(image: Image.Image) -> bytes:
    few = image.getcolors(256)  # median cut keeps those as they are, but is slow for more
    method = Image.Quantize.MEDIANCUT if few else Image.Quantize.FASTOCTREE
    return _saved(image.quantize(len(few) if few else 256, method), "PNG")
