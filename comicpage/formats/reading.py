"""Finds labels in files and folders, and tells their formats apart."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from comicpage.assignment import order_boxes
from comicpage.errors import KomawariError, require
from comicpage.formats.coco import from_coco
from comicpage.formats.ebdtheque import read_ebdtheque
from comicpage.formats.kumiko import from_kumiko
from comicpage.formats.label_studio import from_label_studio
from comicpage.formats.manga109 import TEST_VOLUMES, from_manga109
from comicpage.formats.results import from_json
from comicpage.formats.yolo import read_yolo
from comicpage.io.files import read_json, read_text
from comicpage.io.names import is_stray, natural_key
from comicpage.io.xml import local_name, parse_xml
from comicpage.order import reading_order
from comicpage.page import Page
from comicpage.progress import notify

LABELS = "annotations.json"
VOLUMES = ("all", "train", "test")


@dataclass
class Labels:
    """The labelled pages of one book."""

    source: Path
    home: Path  # what names the book
    images: Path  # where the pages' names start from, if their images are at hand
    pages: list[Page]


def in_reading_order(page: Page) -> Page:
    """A page whose labels have no order gets the one that its polygons give."""
    if page.ordered:
        return page
    page = replace(page, frames=reading_order(page.frames, page.width, page.height, page.direction), ordered=True)
    return replace(page, boxes=order_boxes(page))


def read_label_file(path: Path, images: Path | None = None) -> Labels:
    """`images` is a folder of them, for formats that need their sizes."""
    suffix, folder = path.suffix.lower(), path.parent
    if suffix in (".yaml", ".yml"):
        pages, root = read_yolo(path)
        return Labels(path, folder, root, pages)
    if suffix == ".svg":
        labels = _ebdtheque(folder, [path.name])
        if not labels:
            raise KomawariError(f'{path}: not an eBDtheque page: it has no <svg class="Page">')
        return replace(labels, home=path.with_suffix(""))
    if suffix == ".xml":
        book = parse_xml(path.read_bytes(), path)
        require(local_name(book) == "book", f"{path}: is neither Manga109 nor ACBF; its root is <{local_name(book)}>")
        shelf = _beside(folder, "images") / path.stem
        return Labels(path, path.with_suffix(""), shelf if shelf.is_dir() else folder, from_manga109(book, path))
    content = read_json(path)
    home = folder if path.name.lower() == LABELS else path.with_suffix("")
    if isinstance(content, dict):
        pages = from_json(content, path) if "pages" in content else from_coco(content, path)
        return Labels(path, home, _inside(folder, "images"), pages)
    require(isinstance(content, list) and bool(content), f"{path}: holds no pages")
    if isinstance(content[0], dict) and "data" in content[0]:
        return Labels(path, home, images or folder, from_label_studio(content, path, images or folder))
    require(
        isinstance(content[0], dict) and "panels" in content[0],
        f"{path}: is a list, but neither Kumiko's pages nor Label Studio's tasks; a COCO file must list its images",
    )
    return Labels(path, home, _inside(folder, "images"), from_kumiko(content, path))


def find_labels(root: Path, volumes: str = "all") -> Iterator[Labels]:
    """The labelled books at any depth below a folder. `volumes` chooses among those of Manga109."""
    seen = set()
    for parent, folders, names in os.walk(root, followlinks=True):
        folder, files = Path(parent), {name.lower(): name for name in names if not is_stray(name)}
        folders[:] = sorted((name for name in folders if not is_stray(name)), key=lambda name: natural_key(Path(name)))
        if folder.resolve() in seen:  # a link may lead back up
            folders.clear()
            continue
        seen.add(folder.resolve())
        if listing := files.get(LABELS) or files.get("data.yaml"):
            folders.clear()
            yield read_label_file(folder / listing)
        elif "books.txt" in files and _inside(folder, "annotations") != folder:
            folders.clear()
            yield from _manga109(folder / files["books.txt"], volumes)
        elif labels := _ebdtheque(folder, sorted(name for key, name in files.items() if key.endswith(".svg"))):
            yield labels


def _inside(folder: Path, name: str) -> Path:
    """The subfolder of that name in any letter case, or else the folder itself."""
    return next((entry for entry in folder.iterdir() if entry.name.lower() == name and entry.is_dir()), folder)


def _beside(folder: Path, name: str) -> Path:
    return _inside(folder.absolute().parent, name)


def _manga109(listing: Path, volumes: str) -> Iterator[Labels]:
    titles = [line.strip() for line in read_text(listing).splitlines() if line.strip()]
    absent = [title for title in TEST_VOLUMES if title not in titles]
    if volumes != "all" and len(absent) == len(TEST_VOLUMES):
        notify(f"{listing}: lists none of Manga109's test volumes, so all its books are used")
    elif volumes != "all":
        titles = [title for title in titles if (title in TEST_VOLUMES) == (volumes == "test")]
        if absent and volumes == "test":
            notify(f"{listing}: lacks the test volumes {', '.join(absent)}")
    for title in titles:
        path = _inside(listing.parent, "annotations") / f"{title}.xml"
        require(path.is_file(), f"{listing}: lists {title}, but {path} is missing")
        yield read_label_file(path)


def _ebdtheque(folder: Path, names: list[str]) -> Labels | None:
    if not (pages := [page for name in names if (page := read_ebdtheque(folder / name))]):
        return None
    places = (_inside(folder, "pages"), _beside(folder, "pages"))
    return Labels(folder / names[0], folder, next((p for p in places if (p / pages[0].name).exists()), folder), pages)
