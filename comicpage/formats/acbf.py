"""ACBF: the XML in which comic readers find frames and text layers."""

import base64
import datetime
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from comicpage.books.book import Book, PageImage
from comicpage.errors import KomawariError
from comicpage.formats.labels import LabelFile, Labels
from comicpage.geometry import bounds_of, box_corners
from comicpage.io.files import read_as
from comicpage.io.images import is_image, visible_files
from comicpage.io.names import relative_name
from comicpage.io.xml import Element, local_name, named, node, points_in, text_in, to_xml
from comicpage.page import Box, Frame, Page

NAMESPACE = "http://www.acbf.info/xml/acbf/1.1"
LANGUAGE = "und"  # undetermined


def embedded_images(root: Element, where: str) -> list[PageImage]:
    def decoded(binary: Element) -> bytes:
        with read_as("base64", f"{where}#{binary.get('id')}"):
            return base64.b64decode(binary.text)

    binaries = [b for b in named(root, "data", "binary") if b.get("content-type", "image").startswith("image")]
    return [PageImage(b.get("id", ""), f"{where}#{b.get('id')}", partial(decoded, b)) for b in binaries]


def from_acbf(root: Element, where: str, book: Book) -> tuple[list[Page], list[KomawariError]]:
    """ACBF gives no sizes, so a page needs its image. Returns the pages, and why any others are missing.

    Its text areas are whole balloons, so they are kept but do not count as labelled.
    """
    pages: dict[str, Page] = {}
    failures = []
    stated = "".join(map(text_in, named(root, "meta-data", "book-info", "reading-direction"))).lower()
    for record in (*named(root, "meta-data", "book-info", "coverpage"), *named(root, "body", "page")):
        with read_as("ACBF", where):
            (reference,) = (image.attrib["href"].removeprefix("#") for image in named(record, "image"))
            frames = [Frame(_corners(frame)) for frame in named(record, "frame")]
            areas = [area for layer in list(named(record, "text-layer"))[:1] for area in named(layer, "text-area")]
            texts = [Box("text", bounds_of(points_in(a)), text="\n".join(map(text_in, named(a, "p")))) for a in areas]
        try:
            image = book.image(reference)
            page = Page(*image.size(), frames, texts, stated if stated == "rtl" else image.direction, image.name)
        except KomawariError as error:
            failures.append(error)
            continue
        if frames or image.name not in pages:  # a book of one page lists it twice
            pages[image.name] = page
    return list(pages.values()), failures


def _corners(frame: Element) -> np.ndarray:
    points = points_in(frame)
    return box_corners(bounds_of(points)) if len(points) == 2 else points


def to_acbf(title: str, pages: dict[str, Page | None]) -> bytes:
    """`pages` by the names of their images. The first is the cover."""
    today = datetime.date.today().isoformat()
    (cover_name, cover), *rest = pages.items()
    body = [node("page", *_contents(name, page)) for name, page in rest or pages.items()]
    lettered = any(box.text for page in pages.values() if page for box in page.boxes)
    book_info = node(
        "book-info",
        node("author", node("nickname", "Unknown")),
        node("book-title", title),
        node("genre", "other"),
        node("coverpage", *_contents(cover_name, cover)),
        *([node("languages", node("text-layer", lang=LANGUAGE, show="false"))] if lettered else []),
    )
    about = node(
        "meta-data",
        book_info,
        node("publish-info", node("publisher", "Unknown"), node("publish-date", "Unknown")),
        node("document-info", node("author", node("nickname", "Komawari")), node("creation-date", today, value=today)),
    )
    return to_xml(node("ACBF", about, node("body", *body, bgcolor="#ffffff"), xmlns=NAMESPACE))


def _contents(name: str, page: Page | None) -> list[Element]:
    def points(corners: np.ndarray) -> str:
        return " ".join(f"{x},{y}" for x, y in corners.round().astype(int))

    frames, boxes = (page.frames, page.boxes) if page else ([], [])
    areas = [
        node("text-area", *(node("p", line) for line in box.text.split("\n")), points=points(box_corners(box.bounds)))
        for box in boxes
        if box.text
    ]
    layers = [node("text-layer", *areas, lang=LANGUAGE)] if areas else []
    return [node("image", href=name), *layers, *(node("frame", points=points(frame.corners)) for frame in frames)]


def read(file: LabelFile) -> Iterator[Labels]:
    path, root = file.path, file.xml
    if local_name(root) == "ACBF":
        book = file.book or Book(path.stem, embedded_images(root, str(path)) or _images_beside(path, root))
        book.files += [image.source for image in book.images if isinstance(image.source, Path)]
        pages, omissions = from_acbf(root, str(path), book)
        yield Labels(path, path.with_suffix(""), path.parent, pages, book, omissions)


def _images_beside(path: Path, root: Element) -> list[PageImage]:
    """The files that an ACBF file names inside its own folder; failing that, those of an `images` folder there."""
    names = dict.fromkeys(relative_name(image.get("href", "")) for image in root.iter("{*}image"))
    files = {name: file for name in names if (file := path.parent / name).is_file()}
    files = files or {file.name: file for file in visible_files(path.parent / "images") if is_image(file)}
    return [PageImage(name, str(file), file) for name, file in files.items()]
