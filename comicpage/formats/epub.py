"""A fixed-layout EPUB 3 whose region-based navigation steps through each page's views."""

import datetime
import hashlib
import uuid
import zipfile
from typing import BinaryIO

import numpy as np
import shapely

from comicpage.books.book import Book
from comicpage.books.direction import main_direction
from comicpage.books.metadata import language_tag
from comicpage.devices import Device
from comicpage.errors import KomawariError
from comicpage.formats.epub_words import WORDS_STYLE, XML_LANG, accessibility_metadata, page_words
from comicpage.geometry import bounds_of, box_corners, clip_to_page, ring_of, signed_area
from comicpage.io.xml import Element, node, to_xml
from comicpage.page import Bounds, Page, StripCrop, plan_views, uncut_views
from comicpage.runtime.progress import notify
from comicpage.views import View, grown_outlines

XHTML, OPS, DUBLIN_CORE = (
    "http://www.w3.org/1999/xhtml",
    "http://www.idpf.org/2007/ops",
    "http://purl.org/dc/elements/1.1/",
)
TYPE = f"{{{OPS}}}type"
PAGE_TYPE, IMAGE_TYPES = "application/xhtml+xml", {".jpg": "image/jpeg", ".png": "image/png"}
UPRIGHT_FROM = 0.985  # the share of its bounding box that a frame must fill to pass for a rectangle


def write(file: BinaryIO, pages: list[Page], book: Book) -> list[KomawariError]:
    """Every image of the book is a page, also one with no labels. Returns why any are left out."""
    title, digest, direction = book.metadata.title, hashlib.sha256(), main_direction(pages)
    language = language_tag(book.metadata.language)
    if language == "und" and any(box.text for page in pages for box in page.boxes):
        notify(f"{book.title}: states no language, which a screen reader needs; add --language")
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
            archive.writestr(f"EPUB/{sheet}", _sheet(page, f"Page {number}", image, language))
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
        numbers = [node("li", node("a", str(number), href=sheet)) for number, sheet in enumerate(sheets, 1)]
        for name, role, lists in (
            (
                "toc",
                "nav",
                [
                    _nav("toc", contents, role="doc-toc"),
                    _nav("page-list", numbers, role="doc-pagelist", hidden="hidden"),
                ],
            ),
            ("regions", "data-nav", [_nav("region-based", regions)]),
        ):
            archive.writestr(f"EPUB/{name}.xhtml", _xhtml(title, language, [], *lists))
            items.append(node("item", id=name, href=f"{name}.xhtml", media_type=PAGE_TYPE, properties=role))
        identity = uuid.UUID(bytes=digest.digest()[:16], version=5)
        archive.writestr("EPUB/book.opf", _package(book, identity, items, list(sheets.values()), direction))
    return omissions


def _container() -> bytes:
    package = node("rootfile", full_path="EPUB/book.opf", media_type="application/oebps-package+xml")
    namespace = "urn:oasis:names:tc:opendocument:xmlns:container"
    return to_xml(node("container", node("rootfiles", package), version="1.0", xmlns=namespace))


def _package(book: Book, identity: uuid.UUID, items: list[Element], pages: list[Page], direction: str) -> bytes:
    about = book.metadata
    language = language_tag(about.language)
    metadata = node(
        "metadata",
        node(f"{{{DUBLIN_CORE}}}identifier", identity.urn, id="uid"),
        node(f"{{{DUBLIN_CORE}}}title", about.title),
        *(node(f"{{{DUBLIN_CORE}}}creator", author) for author in about.authors),
        node(f"{{{DUBLIN_CORE}}}language", language),
        *accessibility_metadata(pages),
        node("meta", f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}", property="dcterms:modified"),
        node("meta", "pre-paginated", property="rendition:layout"),
        *(_device_metadata(book.device, direction) if book.device else ()),
    )
    references = (node("itemref", idref=f"p{number}") for number in range(1, len(pages) + 1))
    spine = node("spine", *references, page_progression_direction=direction)
    attributes = {"version": "3.0", "unique_identifier": "uid", "xmlns": "http://www.idpf.org/2007/opf"}
    attributes[XML_LANG] = language
    return to_xml(node("package", metadata, node("manifest", *items), spine, **attributes), dc=DUBLIN_CORE)


def _device_metadata(device: Device, direction: str) -> list[Element]:
    """For a book with one view a page, of which no two may be paired."""
    pairs = {"cover": "i1"}
    if device.maker == "kindle":
        pairs |= dict.fromkeys(("fixed-layout", "zero-gutter", "zero-margin"), "true") | {
            "original-resolution": "{}x{}".format(*device.size),
            "book-type": "comic",
            "primary-writing-mode": "horizontal-rl" if direction == "rtl" else "horizontal-lr",
            "orientation-lock": "none",
        }
    named = (node("meta", name=name, content=value) for name, value in pairs.items())
    return [node("meta", "none", property="rendition:spread"), *named]


def _nav(kind: str, entries: list[Element], **attributes: str) -> Element:
    return node("nav", node("ol", *entries), **{TYPE: kind}, **attributes)


def _xhtml(title: str, language: str, head: list[Element], *content: Element) -> bytes:
    body = node("body", *content, style="margin:0")
    attributes = {"xmlns": XHTML, "lang": language, XML_LANG: language}
    return to_xml(node("html", node("head", node("title", title), *head), body, **attributes), epub=OPS)


def _sheet(page: Page, title: str, image: str, language: str) -> bytes:
    viewport = node("meta", name="viewport", content=f"width={page.width}, height={page.height}")
    style = f"display:block;width:{page.width}px;height:{page.height}px"
    words = page_words(page)
    head = [viewport, *[node("style", WORDS_STYLE)] * bool(words)]
    return _xhtml(title, language, head, node("img", src=image, alt=title, style=style), *words)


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
