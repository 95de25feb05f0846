"""Manga109: a book is one XML file of upright boxes, and each of its pages is a spread."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import BinaryIO

from comicpage.books.book import Book
from comicpage.errors import require
from comicpage.formats.classes import ClassMap
from comicpage.formats.labels import LabelFile, Labels, sibling_folder, subfolder
from comicpage.geometry import box_corners, whole_bounds
from comicpage.io.files import optional_int, read_as, read_text, write_bytes
from comicpage.io.images import encoded
from comicpage.io.names import file_names
from comicpage.io.xml import Element, local_name, named, node, to_xml
from comicpage.page import CATEGORIES, Box, Frame, Page
from comicpage.runtime.progress import notify
from comicpage.script import name_of

TEST_VOLUMES = (
    "UltraEleven", "UnbalanceTokyo", "WarewareHaOniDearu", "YamatoNoHane", "YasasiiAkuma",
    "YouchienBoueigumi", "YoumaKourin", "YukiNoFuruMachi", "YumeNoKayoiji", "YumeiroCooking",
)  # fmt: skip
EDGES = ("xmin", "ymin", "xmax", "ymax")


def from_manga109(root: Element, path: Path, classes: ClassMap) -> list[Page]:
    """`file`, `direction`, `labelled`, `top` and `link` are our own attributes. Only we list frames in order."""
    with read_as("a Manga109 book", path):
        people = {person.get("id"): person.get("name") for person in named(root, "characters", "character")}
        pages = []
        for record in named(root, "pages", "page"):
            page = Page(
                int(record.attrib["width"]),
                int(record.attrib["height"]),
                direction=record.get("direction", "rtl"),
                name=record.get("file") or f"{int(record.attrib['index']):03d}.jpg",
                labelled=classes.categories(record.get("labelled", " ".join(CATEGORIES)).split()),
                ordered="direction" in record.attrib,
                strip_top=optional_int(record.get("top")),
            )
            for item in record.iterchildren("{*}*"):
                if not (category := classes.take(local_name(item))):
                    continue
                x0, y0, x1, y1 = (float(item.attrib[edge]) for edge in EDGES)
                link = optional_int(item.get("link"))
                if category == "frame":
                    page.frames.append(Frame(box_corners((x0, y0, x1, y1)), link=link))
                else:
                    person = people.get(item.get("character"), item.get("character")) or None
                    text = item.text if category == "text" else None
                    page.boxes.append(Box(category, (x0, y0, x1, y1), text=text, character=person, link=link))
            pages.append(page)
    return pages


def to_manga109(pages: list[Page], title: str, keep_names: bool = True) -> bytes:
    # Ids are unique across a whole set. A leading letter keeps parsers from taking one for a number.
    ids = (f"{number:08x}" for number in count(0xA0000000 + zlib.crc32(ascii(title).encode()) % 0x50000000))
    names = dict.fromkeys(name_of(box) or "" for page in pages for box in page.boxes if box.category != "text")
    people = {name: next(ids) for name in names}
    records = []
    for index, page in enumerate(pages):
        items = [node("frame", id=next(ids), **_edges(frame)) for frame in page.frames]
        for box in page.boxes:
            if box.category == "text":
                items.append(node("text", box.text or "", id=next(ids), **_edges(box)))
            else:
                items.append(node(box.category, id=next(ids), **_edges(box), character=people[name_of(box) or ""]))
        own = {
            "file": page.name if keep_names else None,
            "direction": page.direction,
            "labelled": " ".join(page.labelled),
            "top": page.strip_top,
        }
        records.append(node("page", *items, index=index, width=page.width, height=page.height, **own))
    characters = (node("character", id=number, name=name) for name, number in people.items())
    return to_xml(node("book", node("characters", *characters), node("pages", *records), title=title))


def _edges(item: Frame | Box) -> dict[str, int | None]:
    return {**dict(zip(EDGES, whole_bounds(item.bounds), strict=True)), "link": item.link}


def read(file: LabelFile) -> Iterator[Labels]:
    path = file.path
    if local_name(file.xml) == "book":
        images = sibling_folder(path.parent, "images") / path.stem
        classes = ClassMap(file.classes)
        pages = from_manga109(file.xml, path, classes)
        folder = images if images.is_dir() else path.parent
        yield Labels(path, path.with_suffix(""), folder, pages, omissions=classes.omissions(path))


def read_set(file: LabelFile) -> Iterator[Labels]:
    """The books that `books.txt` lists, or with `file.volumes` those of the published training or test split."""
    listing, annotations = file.path, subfolder(file.path.parent, "annotations")
    if annotations == listing.parent:
        return
    titles = [line.strip() for line in read_text(listing).splitlines() if line.strip()]
    absent = [title for title in TEST_VOLUMES if title not in titles]
    if file.volumes != "all" and len(absent) == len(TEST_VOLUMES):
        notify(f"{listing}: lists none of Manga109's test volumes, so all its books are used")
    elif file.volumes != "all":
        titles = [title for title in titles if (title in TEST_VOLUMES) == (file.volumes == "test")]
        if absent and file.volumes == "test":
            notify(f"{listing}: lacks the test volumes {', '.join(absent)}")
    for title in titles:
        path = annotations / f"{title}.xml"
        require(path.is_file(), f"{listing}: lists {title}, but {path} is missing")
        book = replace(file, path=path)
        require(local_name(book.xml) == "book", f"{path}: is not a Manga109 book")
        yield from read(book)


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    file.write(to_manga109(pages, book.title))


def write_set(root: Path, pages: list[Page], book: Book) -> None:
    title = file_names([book.title.replace("/", "_").strip()])[0]
    for index, page in enumerate(pages):
        image = book.image(page.name)
        content, suffix = image.portable()
        jpeg = content if suffix == ".jpg" else encoded(image.pixels(), "JPEG")
        write_bytes(root / "images" / title / f"{index:03d}.jpg", jpeg)
    write_bytes(root / "annotations" / f"{title}.xml", to_manga109(pages, title, keep_names=False))
    write_bytes(root / "books.txt", f"{title}\n".encode())
