"""The pages of a PDF, rendered as JPEG files."""

import math
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium

from comicpage.errors import KomawariError, first_line, require
from comicpage.io.images import LARGEST_IMAGE, encoded

DRAWN_SCALE = 150 / 72  # of a page that is no scan
LARGEST_RENDER, LONGEST_SIDE = 50e6, 65_000
PAGES_BETWEEN_REOPENINGS = 16  # PDFium keeps all that it has read

_lock = threading.Lock()  # PDFium allows one call at a time, even for different documents


class _Document:
    def __init__(self, path: Path) -> None:
        self.path, self.rendered = path, 0
        with _lock:
            self.pdf = self._open()
            self.pages = len(self.pdf)

    def _open(self) -> pdfium.PdfDocument:
        try:
            return pdfium.PdfDocument(self.path)
        except pdfium.PdfiumError as error:
            raise KomawariError(f"{self.path}: the PDF is damaged or locked ({first_line(error)})") from error

    def close(self) -> None:
        with _lock:
            self.pdf.close()

    def render(self, number: int) -> bytes:
        where = f"{self.path}, page {number + 1}"
        with _lock:
            self.rendered += 1
            if self.rendered % PAGES_BETWEEN_REOPENINGS == 0:
                self.pdf.close()
                self.pdf = self._open()
            try:
                with closing(self.pdf[number]) as page, closing(page.render(_scale(page, where))) as bitmap:
                    return encoded(np.asarray(bitmap.to_pil().convert("RGB")), "JPEG")
            except (pdfium.PdfiumError, ValueError) as error:
                raise KomawariError(f"{where}: cannot be rendered ({first_line(error)})") from error


def _scale(page: pdfium.PdfPage, where: str) -> float:
    """A scan keeps its own resolution."""
    width, height = page.get_size()
    scans = []
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        pixels = math.prod(image.get_px_size())
        require(pixels <= LARGEST_IMAGE, f"{where}: holds an image above the limit of 178 megapixels; scale it down")
        left, bottom, right, top = image.get_bounds()
        area = (right - left) * (top - bottom)
        if image.level == 0 and area > 0.9 * width * height and pixels > 50_000:  # a smaller one is a backdrop
            scans.append(math.sqrt(pixels / area))
    most = min(math.sqrt(LARGEST_RENDER / (width * height)), LONGEST_SIDE / max(width, height))
    return min(max(scans, default=DRAWN_SCALE), most) * (1 - 1e-6)  # PDFium rounds the size up


def open_pdf(path: Path, stack: ExitStack) -> list[tuple[str, Callable[[], bytes]]]:
    document = stack.enter_context(closing(_Document(path)))
    return [(f"{number + 1:04d}.jpg", partial(document.render, number)) for number in range(document.pages)]
