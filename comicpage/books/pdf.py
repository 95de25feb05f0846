"""The pages of a PDF, rendered as JPEG files."""

import ctypes
import math
import threading
from contextlib import closing

import numpy as np
import pypdfium2 as pdfium

from comicpage.books.entries import Entry
from comicpage.books.metadata import Metadata
from comicpage.errors import KomawariError, first_line, require
from comicpage.io.images import LARGEST_IMAGE, LONGEST_JPEG, encoded

DRAWN_SCALE = 150 / 72  # pixels to a point, on a page that is no scan
LARGEST_RENDER = 50e6  # pixels
SMALLEST_SCAN = 50_000  # pixels; less is a backdrop
# Shares of the page. Images that fill it are a scan. Those that only cover part may sharpen a page, but not blur it.
FILLED_FROM, COVERED_FROM = 0.9, 0.1
PAGES_BETWEEN_REOPENINGS = 16  # PDFium keeps all that it has read

_lock = threading.Lock()  # PDFium allows one call at a time, even for different documents


class Document:
    """A PDF, which is open only while its pages are being rendered.

    Attributes:
        pages: How many it has.
    """

    def __init__(self, entry: Entry) -> None:
        self._entry, self._rendered = entry, 0
        self._pdf: pdfium.PdfDocument | None = None
        with _lock, closing(self._open()) as pdf:
            self.pages, self.metadata = len(pdf), _metadata(pdf)

    def _open(self) -> pdfium.PdfDocument:
        try:
            return pdfium.PdfDocument(self._entry.path or self._entry.read())
        except pdfium.PdfiumError as error:
            raise KomawariError(f"{self._entry.where}: the PDF is damaged or locked ({first_line(error)})") from error

    def close(self) -> None:
        with _lock:
            if self._pdf is not None:
                self._pdf.close()
                self._pdf = None

    def render(self, number: int) -> bytes:
        """A page, counted from 0, as a JPEG file."""
        where = f"{self._entry.where}, page {number + 1}"
        try:
            with _lock:
                self._rendered += 1
                if self._pdf is None:
                    self._pdf = self._open()
                with closing(self._pdf[number]) as page, closing(page.render(_scale(page, where))) as bitmap:
                    return encoded(np.asarray(bitmap.to_pil().convert("RGB")), "JPEG")
        except (pdfium.PdfiumError, ValueError) as error:
            raise KomawariError(f"{where}: cannot be rendered ({first_line(error)})") from error
        finally:
            if self._rendered % PAGES_BETWEEN_REOPENINGS == 0 or number == self.pages - 1:
                self.close()


def _metadata(pdf: pdfium.PdfDocument) -> Metadata:
    name = ctypes.create_string_buffer(8)
    pdfium.raw.FPDF_VIEWERREF_GetName(pdf, b"Direction", name, len(name))
    try:
        title, author = (pdf.get_metadata_value(key).strip() for key in ("Title", "Author"))
    except UnicodeDecodeError:
        title = author = ""
    metadata = Metadata(title, (author,) if author else ())
    return metadata.reading({b"R2L": "rtl", b"L2R": "ltr"}.get(name.value, ""), "the PDF")


def _scale(page: pdfium.PdfPage, where: str) -> float:
    """Pixels to a point. A scan keeps its own resolution, also inside a margin or cut into strips."""
    width, height = page.get_size()
    images, drawn = [], False
    for item in page.get_objects():
        if item.type == pdfium.raw.FPDF_PAGEOBJ_IMAGE:
            pixels, area = math.prod(item.get_px_size()), _area(item)
            require(
                pixels <= LARGEST_IMAGE, f"{where}: holds an image above the limit of 178 megapixels; scale it down"
            )
            images += [(math.sqrt(pixels / area), area, pixels)] if area else []
        else:
            drawn |= item.type != pdfium.raw.FPDF_PAGEOBJ_FORM
    scale = DRAWN_SCALE
    if sum(pixels for _, _, pixels in images) > SMALLEST_SCAN:
        # The sharpest resolution that a quarter of the images' area has: a scan's layer of ink counts, a logo does not.
        scales, areas, _ = np.array(sorted(images, reverse=True)).T
        own = float(scales[np.searchsorted(areas.cumsum(), areas.sum() / 4)])
        covered = areas.sum() / (width * height)
        if covered > FILLED_FROM or not drawn:
            scale = own
        elif covered > COVERED_FROM:
            scale = max(own, DRAWN_SCALE)
    most = min(math.sqrt(LARGEST_RENDER / (width * height)), LONGEST_JPEG / max(width, height))
    return min(scale, most) * (1 - 1e-6)  # PDFium rounds the size up


def _area(image: pdfium.PdfObject) -> float:
    """In square points. An image is the unit square under its own matrix and those of the forms that hold it."""
    area, item = 1.0, image
    while item is not None:
        matrix = item.get_matrix()
        area, item = area * abs(matrix.a * matrix.d - matrix.b * matrix.c), item.container
    return area
