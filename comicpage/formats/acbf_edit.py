"""Puts frames into an ACBF file, a book's own or a new one, and changes nothing else in it."""

import datetime
import posixpath
from dataclasses import dataclass
from urllib.parse import quote

import numpy as np
from lxml import etree

from comicpage.assignment import ordered_boxes
from comicpage.books.book import Book, PageImage
from comicpage.books.direction import main_direction
from comicpage.books.metadata import Metadata
from comicpage.formats.acbf import NOTE, TYPES, frame_corners, linked_image, notes_in, page_records, texts_in
from comicpage.geometry import box_corners
from comicpage.io.files import read_as
from comicpage.io.xml import Element, edited_xml, in_namespace_of, insert_before, named, node, parse_xml, to_xml
from comicpage.page import Box, Page
from comicpage.runtime.progress import notify
from comicpage.script import name_of

NAMESPACE = "http://www.acbf.info/xml/acbf/1.1"
LANGUAGE = "und"  # undetermined: the layer of the strings that we add
AFTER_LANGUAGES = {"sequence", "databaseref", "content-rating", "reading-direction"}  # in the schema's order


@dataclass
class CopiedPage:
    """An image's name in the new archive, and its labels if it has any."""

    name: str
    page: Page | None


def new_acbf(metadata: Metadata, pages: dict[PageImage, CopiedPage]) -> bytes:
    """ACBF 1.1. The first page is the cover."""
    today = datetime.date.today().isoformat()
    cover, *rest = pages.values()
    book_info = node(
        "book-info",
        *(node("author", node("nickname", name)) for name in metadata.authors or ["Unknown"]),
        node("book-title", metadata.title),
        node("genre", "other"),
        node("coverpage", node("image", href=cover.name)),
    )
    about = node(
        "meta-data",
        book_info,
        node("publish-info", node("publisher", "Unknown"), node("publish-date", "Unknown")),
        node("document-info", node("author", node("nickname", "Komawari")), node("creation-date", today, value=today)),
    )
    listed = rest or [cover]  # the body may not be empty
    body = node("body", *(node("page", node("image", href=copied.name)) for copied in listed), bgcolor="#ffffff")
    root = node("ACBF", about, body, xmlns=NAMESPACE)
    for record, copied in zip(page_records(root), [cover, *listed], strict=True):
        _label(root, record, copied.page)
    return to_xml(root)


def check_editable(content: bytes, where: str) -> None:
    """Read all that `edited_acbf` may."""
    root = parse_xml(content, where)
    with read_as("ACBF", where):
        for record in page_records(root):
            texts_in(record)
            for frame in named(record, "frame"):
                frame_corners(frame)


def edited_acbf(
    content: bytes, name: str, where: str, book: Book, pages: dict[PageImage, CopiedPage], complete: bool
) -> bytes:
    """A book's own ACBF file with our frames. `name` is its path in the archive.

    With `complete`, the pages that it does not list are added, each after its neighbour.
    """
    root = parse_xml(content, where, remarks=True)
    with read_as("ACBF", where):
        records: dict[PageImage, Element] = {}
        redrawn = set()
        for record in page_records(root):
            for link in named(record, "image"):
                if (image := linked_image(link.get("href", ""), name, book)) and image in pages:
                    records[image] = record
                    if not book.is_archive:
                        link.set("href", pages[image].name)
                    before = _frames_in(record)
                    _label(root, record, pages[image].page)
                    if before and before != _frames_in(record):
                        redrawn.add(image)
        if redrawn:
            pages_of = f"{len(redrawn)} page{'s' * (len(redrawn) > 1)}"
            notify(f"{where}: its own frames on {pages_of} are replaced in the copy; `komawari convert` keeps them")
        if complete:
            _add_unlisted(root, posixpath.dirname(name) if book.is_archive else "", records, pages)
        for stated in named(root, "meta-data", "book-info", "reading-direction"):
            stated.text = main_direction(pages[image].page or image for image in records).upper()
    return edited_xml(root)


def _frames_in(record: Element) -> list[str]:
    return [_points(frame_corners(frame)) for frame in named(record, "frame")]


def _add_unlisted(
    root: Element, folder: str, records: dict[PageImage, Element], pages: dict[PageImage, CopiedPage]
) -> None:
    if (body := next(named(root, "body"), None)) is None:
        root.insert(1, body := in_namespace_of(root, node("body")))
    place = 0
    for image, copied in pages.items():
        if (record := records.get(image)) is None:
            record = in_namespace_of(
                root, node("page", node("image", href=posixpath.relpath(f"/{copied.name}", f"/{folder}")))
            )
            body.insert(place, record)
            _label(root, record, copied.page)
        if record.getparent() is body:
            place = body.index(record) + 1


def _label(root: Element, record: Element, page: Page | None) -> None:
    if page is None:
        return
    if any(box.text for box in page.boxes) and _script(boxes := ordered_boxes(page)) != _script(texts_in(record)):
        _set_strings(root, record, [box for box in boxes if box.text])
    if "frame" in page.labelled or page.frames:
        # A frame that has not changed stays as it was written, with its colour.
        old = list(named(record, "frame"))
        kept = {_points(frame_corners(frame)): frame for frame in old}
        for frame in old:
            record.remove(frame)
        for points in (_points(frame.corners) for frame in page.frames):
            insert_before(record, kept.pop(points, in_namespace_of(root, node("frame", points=points))), {"jump"})
        for note in notes_in(record):
            record.remove(note)
        if page.strip_top is not None:
            links = " ".join(str(frame.link or 0) for frame in page.frames)
            record.append(etree.PI(NOTE, f'strip_top="{page.strip_top}" links="{links}"'))


def _script(boxes: list[Box]) -> list[tuple[str | None, ...]]:
    return [(box.text, box.kind, name_of(box)) for box in boxes if box.text]


def _text_area(root: Element, text: Box) -> Element:
    lines = (node("p", line) for line in (text.text or "").split("\n"))
    kind = TYPES.get(text.kind or "")
    area = in_namespace_of(root, node("text-area", *lines, points=_points(box_corners(text.bounds)), type=kind))
    if name := name_of(text):
        escaped = quote(name, " ", errors="replace")  # nothing in a processing instruction can be an entity
        area.append(etree.PI(NOTE, f'character="{escaped}"'))
    return area


def _set_strings(root: Element, record: Element, texts: list[Box]) -> None:
    for layer in [layer for layer in named(record, "text-layer") if layer.get("lang") == LANGUAGE]:
        record.remove(layer)
    insert_before(record, layer := in_namespace_of(root, node("text-layer", lang=LANGUAGE)), {"frame", "jump"})
    layer.extend(_text_area(root, text) for text in texts)
    for info in named(root, "meta-data", "book-info"):
        if (languages := next(named(info, "languages"), None)) is None:
            insert_before(info, languages := in_namespace_of(root, node("languages")), AFTER_LANGUAGES)
        if all(layer.get("lang") != LANGUAGE for layer in named(languages, "text-layer")):
            languages.append(
                in_namespace_of(root, node("text-layer", lang=LANGUAGE, show="false"))
            )  # or it covers the art


def _points(corners: np.ndarray) -> str:
    return " ".join(f"{x},{y}" for x, y in corners.round().astype(int))
