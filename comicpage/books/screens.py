"""A book made anew for one screen, with one view on each page."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import IO

import numpy as np
from PIL import Image

from comicpage.books.book import Book, PageImage, Volume
from comicpage.books.covers import cover_names
from comicpage.books.direction import main_direction
from comicpage.books.entries import Entry
from comicpage.books.sheets import Size, Source, draw_sheet, encode_sheets, is_bilevel, is_blank
from comicpage.devices import Device
from comicpage.errors import KomawariError
from comicpage.formats.comic_info import with_page_count
from comicpage.geometry import bounds_of, whole_bounds
from comicpage.page import Bounds, Page, uncut_views
from comicpage.strips.images import DECODED, StripImages
from comicpage.views import View

GROWTH = 2.4  # times the bytes of a page that its views may take; the book's metadata needs a little more
WRAPPING = 900  # bytes that an EPUB adds to each image


def fitted_to_screen(
    pages: list[Page], book: Book, device: Device, spool: IO[bytes], scaled: bool
) -> tuple[list[Page], Book, list[KomawariError]]:
    """The pages and the book that show each view as large as the screen allows, on white.

    An image with no labels is shown whole, and a blank one is left out.

    Args:
        pages: The labels of `book`, with their texts.
        spool: An empty file, in which the new images wait until they are read.
        scaled: Give each page the screen's size, for a format that stretches an image over its page.

    Returns:
        The new pages, which hold the strings that they show; the new book, whose images
        have the screen's shape; and why any images are left out.
    """
    direction, sheets = main_direction(pages), _Sheets(book, device)
    covers = cover_names([page.name for page in pages], book)
    images: list[PageImage] = []
    shown, omissions = [], []
    for image, labels in book.with_labels(pages).items():
        try:
            page = labels or Page(*image.size(), direction=direction)
            made = list(sheets.of(image, page, page.name in covers))
        except KomawariError as error:
            omissions.append(error)
            continue
        for view, window, content in made:
            name = f"{len(images) + 1}" + (".png" if content.startswith(b"\x89PNG") else ".jpg")
            start = spool.seek(0, os.SEEK_END)
            images.append(PageImage(name, image.where, partial(_read, spool, start, len(content)), direction))
            spool.write(content)
            shown.append(_sheet_page(view, window, device.size if scaled else images[-1].size(), direction, name))
    if not images:
        raise omissions[0] if omissions else KomawariError(f"{book.title}: all its pages are blank")
    volume = Volume(book.title, book.metadata, images, _comic_info(book, len(images)))
    return shown, Book(book.title, images, book.files, [volume], comment=book.comment, device=device), omissions


class _Sheets:
    """Draws and encodes the views of a book's pages."""

    def __init__(self, book: Book, device: Device) -> None:
        self._book, self._device, self._strips = book, device, StripImages(book)
        self._source = lru_cache(DECODED)(lambda image: Source.of(image.content()))
        self._mean_length = sum(file.stat().st_size for file in book.files if file.is_file()) / max(1, len(book.images))

    def of(self, image: PageImage, page: Page, cover: bool) -> Iterator[tuple[View, Bounds, bytes]]:
        """Each view that shows something, with the rectangle of the page that its file stands for."""
        if not (views := uncut_views(page, self._device.size, cover)):
            return iter(())
        whole = self._picture(self._strips.pixels(page.uncut) if page.uncut else image.pixels())
        # A labelled frame may be empty on purpose. On a blank page, a detected one is a mistake.
        if page.confidence is not None and is_blank(whole):
            return iter(())
        views = [view for view in views if view.frames or not is_blank(whole.crop(whole_bounds(view.bounds)))]
        allowed = GROWTH * self._length(image, page) - WRAPPING * len(views)

        def stored(shrink: bool) -> tuple[int, list[Bounds], list[bytes]]:
            drawn = [draw_sheet(whole, view.bounds, self._device.size, shrink) for view in views]
            files = encode_sheets([sheet for sheet, _ in drawn], self._source(image), allowed)
            return sum(map(len, files)), [window for _, window in drawn], files

        best = stored(shrink=True)
        if best[0] > allowed and is_bilevel(whole):  # shrinking makes greys, which may take more than all its pixels
            best = min(best, stored(shrink=False))
        return zip(views, best[1], best[2], strict=True)

    def _picture(self, pixels: np.ndarray) -> Image.Image:
        picture = Image.fromarray(pixels)
        coloured = self._device.colour and any((pixels[..., 0] != pixels[..., other]).any() for other in (1, 2))
        return picture if coloured else picture.convert("L")

    def _length(self, image: PageImage, page: Page) -> float:
        """The bytes that a page takes in the book. A slice's views also show rows of its neighbours."""
        if image.rendered:
            return self._mean_length
        if not (crop := page.uncut):
            return self._source(image).length
        return sum(
            self._source(self._book.image(name)).length * (min(top + height, crop.page.height) - max(top, 0)) / height
            for name, top, height in crop.slices
        )


def _read(spool: IO[bytes], start: int, length: int) -> bytes:
    spool.seek(start)
    return spool.read(length)


def _sheet_page(view: View, window: Bounds, screen: Size, direction: str, name: str) -> Page:
    start, end = np.reshape(window, (2, 2))

    def placed(bounds: Bounds) -> Bounds:
        return whole_bounds(bounds_of((np.reshape(bounds, (2, 2)) - start) * screen / (end - start)))

    texts = [
        replace(t, bounds=placed(t.bounds), frame=None, balloon=None, lines=())
        for t in view.texts
        if t.text or t.unread
    ]
    return Page(*screen, [], texts, direction, name, labelled=())


def _comic_info(book: Book, pages: int) -> Entry | None:
    entry = book.main_volume.comic_info
    return entry and replace(entry, blocks=lambda: iter([with_page_count(entry.read(), pages)]))
