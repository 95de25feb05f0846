"""A fixed-layout EPUB 3 whose region-based navigation steps through the frames' bounding boxes."""

import datetime
import hashlib
import uuid
import zipfile
from typing import BinaryIO

import numpy as np

from comicpage.books.book import Book
from comicpage.io.xml import Element, node, to_xml
from comicpage.page import Bounds, Page

XHTML, OPS, DUBLIN_CORE = (
    "http://www.w3.org/1999/xhtml",
    "http://www.idpf.org/2007/ops",
    "http://purl.org/dc/elements/1.1/",
)
TYPE = f"{{{OPS}}}type"
PAGE_TYPE, IMAGE_TYPES = "application/xhtml+xml", {".jpg": "image/jpeg", ".png": "image/png"}


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    title, digest = book.title.strip() or "Untitled", hashlib.sha256()
    items, regions, contents = [], [], []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", _container())
        for number, page in enumerate(pages, 1):
            content, suffix = book.image(page.name).portable()
            digest.update(content)
            image, sheet = f"p{number}{suffix}", f"p{number}.xhtml"
            archive.writestr(f"EPUB/{image}", content, zipfile.ZIP_STORED)
            archive.writestr(f"EPUB/{sheet}", _sheet(page, f"Page {number}", image))
            items.append(node("item", id=f"p{number}", href=sheet, media_type=PAGE_TYPE))
            cover = "cover-image" if number == 1 else None
            items.append(node("item", id=f"i{number}", href=image, media_type=IMAGE_TYPES[suffix], properties=cover))
            regions += _regions(page, sheet)
            contents.append(node("li", node("a", f"Page {number}", href=sheet)))
        for name, kind, role, entries in (
            ("toc", "toc", "nav", contents),
            ("regions", "region-based", "data-nav", regions),
        ):
            archive.writestr(f"EPUB/{name}.xhtml", _xhtml(title, [], node("nav", node("ol", *entries), **{TYPE: kind})))
            items.append(node("item", id=name, href=f"{name}.xhtml", media_type=PAGE_TYPE, properties=role))
        archive.writestr(
            "EPUB/book.opf", _package(title, uuid.UUID(bytes=digest.digest()[:16], version=5), items, pages)
        )


def _container() -> bytes:
    package = node("rootfile", full_path="EPUB/book.opf", media_type="application/oebps-package+xml")
    namespace = "urn:oasis:names:tc:opendocument:xmlns:container"
    return to_xml(node("container", node("rootfiles", package), version="1.0", xmlns=namespace))


def _package(title: str, identity: uuid.UUID, items: list[Element], pages: list[Page]) -> bytes:
    metadata = node(
        "metadata",
        node(f"{{{DUBLIN_CORE}}}identifier", identity.urn, id="uid"),
        node(f"{{{DUBLIN_CORE}}}title", title),
        node(f"{{{DUBLIN_CORE}}}language", "und"),
        node("meta", f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}", property="dcterms:modified"),
        node("meta", "pre-paginated", property="rendition:layout"),
    )
    references = (node("itemref", idref=f"p{number}") for number in range(1, len(pages) + 1))
    spine = node("spine", *references, page_progression_direction=pages[0].direction)
    attributes = {"version": "3.0", "unique_identifier": "uid", "xmlns": "http://www.idpf.org/2007/opf"}
    return to_xml(node("package", metadata, node("manifest", *items), spine, **attributes), dc=DUBLIN_CORE)


def _xhtml(title: str, head: list[Element], content: Element) -> bytes:
    body = node("body", content, style="margin:0")
    return to_xml(node("html", node("head", node("title", title), *head), body, xmlns=XHTML), epub=OPS)


def _sheet(page: Page, title: str, image: str) -> bytes:
    viewport = node("meta", name="viewport", content=f"width={page.width}, height={page.height}")
    style = f"display:block;width:{page.width}px;height:{page.height}px"
    return _xhtml(title, [viewport], node("img", src=image, alt=title, style=style))


def _regions(page: Page, sheet: str) -> list[Element]:
    """A page with no frames is one region, or a reader that steps through regions would skip it."""

    def region(kind: str, bounds: Bounds, inner: list[Element]) -> Element:
        low, high = (np.reshape(bounds, (2, 2)) * 100 / (page.width, page.height)).clip(0, 100).round(2)
        link = node("a", "", href=f"{sheet}#xywh=percent:{','.join(f'{v:.2f}' for v in (*low, *(high - low)))}")
        return node("li", link, *([node("ol", *inner)] if inner else []), **{TYPE: kind})

    texts = [box for box in page.boxes if box.category == "text"]
    return [
        region("panel", frame.bounds, [region("text-area", box.bounds, []) for box in texts if box.frame == number])
        for number, frame in enumerate(page.frames)
    ] or [region("panel", (0, 0, page.width, page.height), [])]
