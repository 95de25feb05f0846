"""Reads ACBF, the XML in which comic readers find frames and text layers. `acbf_edit` writes it."""

import base64
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from comicpage.assignment import assign_boxes
from comicpage.books.book import Book, PageImage, Volume
from comicpage.books.entries import Entry
from comicpage.books.metadata import from_acbf_file
from comicpage.errors import KomawariError
from comicpage.formats.labels import LabelFile, Labels
from comicpage.geometry import bounds_of, box_corners
from comicpage.io.files import read_as
from comicpage.io.folders import visible_files
from comicpage.io.images import is_image
from comicpage.io.names import relative_name
from comicpage.io.xml import Element, first_text, local_name, named, parse_xml, points_in, text_in
from comicpage.page import Box, Frame, Page

NOTE = "komawari"  # the processing instruction for what ACBF has no field for: a slice's links, and a text's speaker
TYPES = {"speech": "speech", "caption": "commentary", "other": "sign"}  # of text areas, by our kinds
KINDS = {name: kind for kind, name in TYPES.items()} | {"thought": "speech", "audio": "speech", "heading": "other"}


def read(file: LabelFile) -> Iterator[Labels]:
    """An ACBF file outside any archive. Its images are the user's, its own embedded ones, or those beside it."""
    path, root = file.path, file.xml
    if local_name(root) != "ACBF":
        return
    book = file.book or Book(path.stem, _embedded_images(root, str(path)) or _images_beside(path, root))
    book.files += [image.source for image in book.images if isinstance(image.source, Path)]
    book.volumes = book.volumes or [Volume(str(path), images=book.images)]
    entry, volume = Entry.on_disk(path, path.name), book.main_volume
    if not volume.acbf:  # so that a CBZ made from it keeps all the rest
        volume.acbf, volume.metadata = entry, volume.metadata.over(from_acbf_file(entry))
    yield from_acbf(path, [entry], book)


def from_acbf(source: Path, entries: list[Entry], book: Book) -> Labels:
    """The pages of a book's ACBF files. ACBF gives no sizes, so a page needs its image.

    Text areas are whole balloons, so those of the first layer are kept but do not count as labelled.
    """
    pages: dict[str, Page] = {}
    omissions = []
    for entry in entries:
        root = parse_xml(content := entry.read(), entry.where)
        remarked = page_records(parse_xml(content, entry.where, remarks=True))
        stated = first_text(root, "meta-data", "book-info", "reading-direction").lower()
        for record, with_notes in zip(page_records(root), remarked, strict=True):
            with read_as("ACBF", entry.where):
                (reference,) = (image.attrib["href"] for image in named(record, "image"))
                frames, texts = [Frame(frame_corners(frame)) for frame in named(record, "frame")], texts_in(with_notes)
                noted = notes_in(with_notes)
                top = int(noted[0].get("strip_top")) if noted else None
                if noted and len(links := noted[0].get("links").split()) == len(frames):  # unless an editor was at them
                    frames = [replace(frame, link=int(link) or None) for frame, link in zip(frames, links, strict=True)]
            try:
                image = linked_image(reference, entry.name, book) or book.image(reference)
                page = Page(*image.size(), frames, texts, stated if stated == "rtl" else image.direction, image.name)
            except KomawariError as error:
                omissions.append(error)
                continue
            if image.name not in pages or not pages[image.name].frames:  # a cover may be listed twice
                pages[image.name] = replace(page, boxes=assign_boxes(page), strip_top=top)
    return Labels(source, source.with_suffix(""), source.parent, list(pages.values()), book, omissions)


def page_records(root: Element) -> list[Element]:
    """The cover, which lies outside the body, and then the other pages."""
    return [*named(root, "meta-data", "book-info", "coverpage"), *named(root, "body", "page")]


def notes_in(element: Element) -> list[Element]:
    return element.xpath(f"processing-instruction('{NOTE}')")


def linked_image(reference: str, document: str, book: Book) -> PageImage | None:
    """The image that an `href` names, from the folder of the ACBF file called `document`, or from the book's top."""
    names = [name.removeprefix("#") for name in (reference, unquote(reference))]
    nearby = [posixpath.normpath(posixpath.join(posixpath.dirname(document), name)) for name in names]
    return next(filter(None, map(book.find, nearby + names)), None)


def frame_corners(frame: Element) -> np.ndarray:
    points = points_in(frame)
    return box_corners(bounds_of(points)) if len(points) == 2 else points


def texts_in(record: Element) -> list[Box]:
    """Those of a page's first text layer."""
    areas = [area for layer in list(named(record, "text-layer"))[:1] for area in named(layer, "text-area")]
    return [
        Box(
            "text",
            bounds_of(points_in(area)),
            text="\n".join(map(text_in, named(area, "p"))),
            character=next((unquote(note.get("character") or "") or None for note in notes_in(area)), None),
            kind=KINDS.get(area.get("type")),
        )
        for area in areas
    ]


def _embedded_images(root: Element, where: str) -> list[PageImage]:
    def decoded(binary: Element) -> bytes:
        with read_as("base64", f"{where}#{binary.get('id')}"):
            return base64.b64decode(binary.text)

    binaries = [b for b in named(root, "data", "binary") if b.get("content-type", "image").startswith("image")]
    return [PageImage(b.get("id", ""), f"{where}#{b.get('id')}", partial(decoded, b)) for b in binaries]


def _images_beside(path: Path, root: Element) -> list[PageImage]:
    """The files that an ACBF file names inside its own folder; failing that, those of an `images` folder there."""
    names = dict.fromkeys(relative_name(image.get("href", "")) for image in root.iter("{*}image"))
    files = {name: file for name in names if (file := path.parent / name).is_file()}
    files = files or {file.name: file for file in visible_files(path.parent / "images") if is_image(file)}
    return [PageImage(name, str(file), file) for name, file in files.items()]
