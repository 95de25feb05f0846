"""YOLO data sets in Ultralytics' layout: `data.yaml`, images, and a text file of labels for each."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import yaml

from comicpage.books.book import Book, PageImage
from comicpage.errors import KomawariError, require
from comicpage.formats.labels import LabelFile, Labels
from comicpage.geometry import bounds_of, box_corners
from comicpage.io.files import read_as, read_text, write_bytes
from comicpage.io.images import list_images
from comicpage.io.names import file_names
from comicpage.page import CATEGORIES, Box, Frame, Page


def _label_path(image: Path) -> Path:
    before, found, after = image.absolute().as_posix().rpartition("/images/")
    return (Path(f"{before}/labels/{after}") if found else image).with_suffix(".txt")


def write_segments(root: Path, pages: list[Page], book: Book) -> None:
    write(root, pages, book, segments=True)


def write(root: Path, pages: list[Page], book: Book, segments: bool = False) -> None:
    names = [c for c in CATEGORIES if any(c in p.labelled or c in (box.category for box in p.boxes) for p in pages)]
    # A label file has its image's stem, so two images may not share one.
    files = file_names((page.name for page in pages), lambda name: os.path.splitext(name)[0].casefold())  # noqa: PTH122
    for page, file in zip(pages, files, strict=True):
        content, suffix = book.image(page.name).portable()
        image = root / "images" / PurePosixPath(file).with_suffix(suffix)
        write_bytes(image, content)
        shapes = [("frame", frame.corners) for frame in page.frames if "frame" in names]
        shapes += [(box.category, box_corners(box.bounds)) for box in page.boxes]
        rows = (_row(names.index(c), corners / (page.width, page.height), segments) for c, corners in shapes)
        write_bytes(_label_path(image), "".join(rows).encode())
    settings = {"train": "images", "val": "images", "names": dict(enumerate(names))}
    write_bytes(root / "data.yaml", yaml.safe_dump(settings, sort_keys=False).encode())


def _row(number: int, corners: np.ndarray, segments: bool) -> str:
    corners = corners.clip(0, 1)
    values = corners.ravel() if segments else [*(corners.min(0) + corners.max(0)) / 2, *np.ptp(corners, axis=0)]
    return f"{number} {' '.join(f'{value:.6f}' for value in values)}\n"


def read(file: LabelFile) -> Iterator[Labels]:
    """The pages of every split."""
    path = file.path
    try:
        settings = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise KomawariError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    require(isinstance(settings, dict), f"{path}: holds no settings; a YOLO data set needs `names` and `train`")
    with read_as("a YOLO data set", path):
        listed = settings["names"]
        names = {
            int(n): name.strip().lower()
            for n, name in (listed.items() if isinstance(listed, dict) else enumerate(listed))
        }
        labelled = tuple(category for category in CATEGORIES if category in names.values())
        require(bool(labelled), f"{path}: has no class named {', '.join(CATEGORIES)}")
        splits = [settings.get(split) or [] for split in ("train", "val", "test")]
        entries = [entry for split in splits for entry in (split if isinstance(split, list) else [split])]
        folders = list(dict.fromkeys(_folder(path, settings.get("path") or "", entry) for entry in entries))
        root = Path(os.path.commonpath(folders))
    images = dict.fromkeys(image for folder in folders for image in list_images(folder))
    yield Labels(path, path.parent, root, [_page(image, root, names, labelled) for image in images])


def _folder(path: Path, base: str, entry: str) -> Path:
    """A set that was moved keeps its old `path`, and Roboflow starts entries with a `../` that leads nowhere."""
    entry = entry.replace("\\", "/")
    tried = [path.parent / base / entry, path.parent / entry, path.parent / entry.removeprefix("../")]
    if found := next((folder for folder in tried if folder.is_dir()), None):
        return Path(os.path.abspath(found))  # noqa: PTH100 - labels lie beside a link, not beside its target
    raise KomawariError(f"{path}: lists {entry}, which is no folder of images")


def _page(image: Path, root: Path, names: dict[int, str], labelled: tuple[str, ...]) -> Page:
    size, labels = PageImage(image.name, str(image), image).size(), _label_path(image)
    page = Page(*size, name=image.relative_to(root).as_posix(), labelled=labelled, ordered=False)
    for number, line in enumerate(read_text(labels).splitlines() if labels.exists() else (), 1):
        if not line.strip():
            continue
        with read_as("a YOLO row", f"{labels}, line {number}"):
            kind, *values = map(float, line.split())
            score = values.pop() if len(values) % 2 else 1.0  # predictions end with one
            points = np.reshape(values, (-1, 2))
            if np.abs(points - 0.5).max() > 0.55:
                raise ValueError("its numbers must be shares of the page, from 0 to 1")
            if len(points) == 2:
                points = box_corners((*(points[0] - points[1] / 2), *(points[0] + points[1] / 2)))
            corners, category = points.clip(0, 1) * size, names[int(kind)]
            if category == "frame":
                page.frames.append(Frame(corners, score))
            elif category in CATEGORIES:
                page.boxes.append(Box(category, bounds_of(corners), score))
    return page
