"""A fixed-layout EPUB 3 whose region-based navigation steps through each page's views."""

import datetime
import hashlib
import re
import uuid
import zipfile
from typing import BinaryIO

import numpy as np
import shapely

from comicpage.books.book import Book
from comicpage.books.direction import main_direction
from comicpage.books.metadata import Metadata
from comicpage.errors import KomawariError
from comicpage.geometry import bounds_of, box_corners, clip_to_page, ring_of, signed_area, whole_bounds
from comicpage.io.xml import Element, node, to_xml
from comicpage.page import Bounds, Box, Page, StripCrop, plan_views, uncut_views
from comicpage.views import View, grown_outlines

XHTML, OPS, DUBLIN_CORE = (
    "http://www.w3.org/1999/xhtml",
    "http://www.idpf.org/2007/ops",
    "http://purl.org/dc/elements/1.1/",
)
TYPE = f"{{{OPS}}}type"
PAGE_TYPE, IMAGE_TYPES = "application/xhtml+xml", {".jpg": "image/jpeg", ".png": "image/png"}
LANGUAGE_TAG = re.compile("[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*")
UPRIGHT_FROM = 0.985  # the share of its bounding box that a frame must fill to pass for a rectangle


def write(file: BinaryIO, pages: list[Page], book: Book) -> list[KomawariError]:
    """Every image of the book is a page, also one with no labels. Returns why any are left out."""
    title, digest, direction = book.metadata.title, hashlib.sha256(), main_direction(pages)
    items, omissions = [], []
    sheets: dict[str, Page] = {}
    contents: list[Element] = []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", _container())
        for source, labels in book.with_labels(pages).items():
            try:
                content, suffix = source.portable()
                page, number = labels or Page(*source.size()), len(contents) + 1
            except KomawariError as error:
                omissions.append(error)
                continue
            digest.update(content)
            image, sheet = f"p{number}{suffix}", f"p{number}.xhtml"
            archive.writestr(f"EPUB/{image}", content, zipfile.ZIP_STORED)
            archive.writestr(f"EPUB/{sheet}", _sheet(page, f"Page {number}", image))
            items.append(node("item", id=f"p{number}", href=sheet, media_type=PAGE_TYPE))
            cover = "cover-image" if number == 1 else None
            items.append(node("item", id=f"i{number}", href=image, media_type=IMAGE_TYPES[suffix], properties=cover))
            sheets[sheet] = page
            contents.append(node("li", node("a", f"Page {number}", href=sheet)))
        links = {page.name: sheet for sheet, page in sheets.items()}
        regions = [
            region
            for sheet, page in sheets.items()
            for region in (_strip_regions(page, page.uncut, links) if page.uncut else _regions(page, sheet))
        ]
        for name, kind, role, entries in (
            ("toc", "toc", "nav", contents),
            ("regions", "region-based", "data-nav", regions),
        ):
            archive.writestr(f"EPUB/{name}.xhtml", _xhtml(title, [], node("nav", node("ol", *entries), **{TYPE: kind})))
            items.append(node("item", id=name, href=f"{name}.xhtml", media_type=PAGE_TYPE, properties=role))
        identity = uuid.UUID(bytes=digest.digest()[:16], version=5)
        archive.writestr("EPUB/book.opf", _package(book.metadata, identity, items, len(contents), direction))
    return omissions


def _container() -> bytes:
    package = node("rootfile", full_path="EPUB/book.opf", media_type="application/oebps-package+xml")
    namespace = "urn:oasis:names:tc:opendocument:xmlns:container"
    return to_xml(node("container", node("rootfiles", package), version="1.0", xmlns=namespace))


def _package(about: Metadata, identity: uuid.UUID, items: list[Element], pages: int, direction: str) -> bytes:
    language = about.language.replace("_", "-")
    metadata = node(
        "metadata",
        node(f"{{{DUBLIN_CORE}}}identifier", identity.urn, id="uid"),
        node(f"{{{DUBLIN_CORE}}}title", about.title),
        *(node(f"{{{DUBLIN_CORE}}}creator", author) for author in about.authors),
        node(f"{{{DUBLIN_CORE}}}language", language if LANGUAGE_TAG.fullmatch(language) else "und"),
        node("meta", f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}", property="dcterms:modified"),
        node("meta", "pre-paginated", property="rendition:layout"),
    )
    references = (node("itemref", idref=f"p{number}") for number in range(1, pages + 1))
    spine = node("spine", *references, page_progression_direction=direction)
    attributes = {"version": "3.0", "unique_identifier": "uid", "xmlns": "http://www.idpf.org/2007/opf"}
    return to_xml(node("package", metadata, node("manifest", *items), spine, **attributes), dc=DUBLIN_CORE)


def _xhtml(title: str, head: list[Element], *content: Element) -> bytes:
    body = node("body", *content, style="margin:0")
    return to_xml(node("html", node("head", node("title", title), *head), body, xmlns=XHTML), epub=OPS)


def _sheet(page: Page, title: str, image: str) -> bytes:
    viewport = node("meta", name="viewport", content=f"width={page.width}, height={page.height}")
    style = f"display:block;width:{page.width}px;height:{page.height}px"
    strings = (_string(box) for box in page.boxes if box.text)
    return _xhtml(title, [viewport], node("img", src=image, alt=title, style=style), *strings)


def _string(box: Box) -> Element:
    """Unseen over its lettering, where it can be searched for, selected and read aloud."""
    x0, y0, x1, y1 = whole_bounds(box.bounds)
    place = f"position:absolute;left:{x0}px;top:{y0}px;width:{x1 - x0}px;height:{y1 - y0}px"
    return node("p", box.text or "", style=f"{place};margin:0;overflow:hidden;color:transparent;white-space:pre-line")


def _regions(page: Page, sheet: str) -> list[Element]:
    """One for each view, which holds one for each of its texts."""

    def region(kind: str, corners: np.ndarray, inner: list[Element]) -> Element:
        return _region(kind, _link(sheet, corners, page.width, page.height), inner)

    grown = grown_outlines(page)

    def outline(view: View) -> np.ndarray:
        """A polygon for a slanted or round frame with its balloons. Else a rectangle, which more apps know."""
        if len(view.frames) == 1 and not _is_upright(page.frames[number := view.frames[0]].corners):
            own = clip_to_page(ring_of(shapely.Polygon(grown[number]).simplify(0.5)), page.width, page.height)
            if len(own) and np.allclose(bounds_of(own), view.bounds, atol=1):  # else a text from outside has joined it
                return own
        return box_corners(view.bounds)

    return [
        region("panel", outline(view), [region("text-area", box_corners(text.bounds), []) for text in view.texts])
        for view in plan_views(page)
    ]


def _strip_regions(page: Page, uncut: StripCrop, sheets: dict[str, str]) -> list[Element]:
    """A region on two slices is a `span` of two links. EPUB allows no more, so a longer one is a group."""

    def region(kind: str, bounds: Bounds, inner: list[Element]) -> Element:
        x0, y0, x1, y1 = bounds
        parts = [
            (
                min(y1, top + height) - max(y0, top),
                _link(sheets[name], box_corners((x0, y0 - top, x1, y1 - top)), page.width, height),
            )
            for name, top, height in uncut.slices
            if name in sheets
        ]
        links = [link for rows, link in parts if rows >= 1] or [max(parts, key=lambda part: part[0])[1]]
        if len(links) > 2:
            whole = links[0].get("href")
            return _region(
                f"{kind}-group" if kind == "panel" else kind,
                node("a", "", href=whole),
                [*(_region(kind, link, []) for link in links), *inner],
            )
        return _region(kind, node("span", *links) if len(links) == 2 else links[0], inner)

    return [
        region("panel", view.bounds, [region("text-area", text.bounds, []) for text in view.texts])
        for view in uncut_views(page)
    ]


def _region(kind: str, link: Element, inner: list[Element]) -> Element:
    return node("li", link, *([node("ol", *inner)] if inner else []), **{TYPE: kind})


def _link(sheet: str, corners: np.ndarray, width: int, height: int) -> Element:
    percent = (corners * 100 / (width, height)).clip(0, 100).round(2)
    low, high = percent.min(0), percent.max(0)
    shape, values = ("xywh", [*low, *high - low]) if _is_upright(corners) else ("xyn", list(percent.ravel()))
    return node("a", "", href=f"{sheet}#{shape}=percent:{','.join(f'{value:.2f}' for value in values)}")


def _is_upright(corners: np.ndarray) -> bool:
    return abs(signed_area(corners)) >= UPRIGHT_FROM * np.ptp(corners, axis=0).prod()
