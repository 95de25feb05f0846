"""A book made anew for one screen, with one view on each page."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from PIL import Image

from comicpage.books.book import Book, PageImage, Volume
from comicpage.books.direction import main_direction
from comicpage.books.entries import Entry
from comicpage.errors import KomawariError
from comicpage.formats.comic_info import with_page_count
from comicpage.geometry import bounds_of, whole_bounds
from comicpage.io.images import encoded
from comicpage.page import Bounds, Page, StripCrop, uncut_views
from comicpage.strips.images import StripImages
from comicpage.views import View

Size = tuple[int, int]


def fitted_to_screen(pages: list[Page], book: Book, screen: Size) -> tuple[list[Page], Book, list[KomawariError]]:
    """The pages and the book that show each view as large as the screen allows, on white.

    An image with no labels is shown whole. No image is drawn until it is read.

    Args:
        pages: The labels of `book`, with their texts.
        screen: Width and height, in pixels.

    Returns:
        The new pages, which hold the strings that they show; the new book; and why any images are left out.
    """
    direction, strips = main_direction(pages), StripImages(book)

    @lru_cache(1)
    def decoded(image: PageImage | StripCrop) -> Image.Image:
        return Image.fromarray(strips.pixels(image) if isinstance(image, StripCrop) else image.pixels())

    def render(image: PageImage | StripCrop, bounds: Bounds) -> bytes:
        x0, y0, x1, y1 = _placed(bounds, bounds, screen)
        shown = decoded(image).crop(whole_bounds(bounds)).resize((x1 - x0, y1 - y0), Image.Resampling.LANCZOS)
        sheet = Image.new("RGB", screen, "white")
        sheet.paste(shown, (x0, y0))
        return encoded(np.asarray(sheet), "JPEG")

    images: list[PageImage] = []
    sheets, omissions = [], []
    for image, labels in book.with_labels(pages).items():
        try:
            page = labels or Page(*image.size(), direction=direction)
        except KomawariError as error:
            omissions.append(error)
            continue
        for view in uncut_views(page, screen):
            name = f"{len(images) + 1}.jpg"
            images.append(PageImage(name, image.where, partial(render, page.uncut or image, view.bounds), direction))
            sheets.append(_sheet(view, screen, direction, name))
    volume = Volume(book.title, book.metadata, images, _comic_info(book, len(images)))
    return sheets, Book(book.title, images, book.files, [volume], comment=book.comment), omissions


def _placed(bounds: Bounds, view: Bounds, screen: Size) -> tuple[int, int, int, int]:
    """Where a box of the page lies on the screen that shows a view."""
    start, end = np.reshape(view, (2, 2))
    scale = (screen / (end - start)).min()
    return whole_bounds(bounds_of((np.reshape(bounds, (2, 2)) - (start + end) / 2) * scale + np.divide(screen, 2)))


def _sheet(view: View, screen: Size, direction: str, name: str) -> Page:
    texts = [
        replace(text, bounds=_placed(text.bounds, view.bounds, screen), frame=None, balloon=None, lines=())
        for text in view.texts
        if text.text or text.unread
    ]
    return Page(*screen, [], texts, direction, name, labelled=())


def _comic_info(book: Book, pages: int) -> Entry | None:
    entry = book.main_volume.comic_info
    return entry and replace(entry, blocks=lambda: iter([with_page_count(entry.read(), pages)]))
