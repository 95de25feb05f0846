"""Reads YOLO data sets in Ultralytics' layout: `data.yaml`, images, and a text file of labels for each."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from comicpage.books.book import PageImage
from comicpage.books.kinds import UNDECODED
from comicpage.errors import KomawariError, require
from comicpage.formats.classes import ClassMap
from comicpage.formats.labels import LabelFile, Labels
from comicpage.geometry import bounds_of, box_corners
from comicpage.io.files import read_as, read_text, starts_with
from comicpage.io.folders import AnyCase, visible_files
from comicpage.io.images import is_image
from comicpage.io.names import tails_of
from comicpage.page import Box, Frame, Page
from comicpage.runtime.progress import notify

SPLITS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}  # their names, to ours
OUR_KEY = "komawari"  # in data.yaml: {"rtl": the images that read right to left}
ROW = rb"\W*\d+(\s+[\d.e+-]+){4}"  # tells labels from the other text files that lie among them


def read(file: LabelFile) -> Iterator[Labels]:
    """The pages of every split. A split is a folder, or a text file that lists images."""
    path, classes = file.path, ClassMap(file.classes)
    try:
        settings = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise KomawariError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    require(isinstance(settings, dict), f"{path}: holds no settings; a YOLO data set needs `names` and `train`")
    with read_as("a YOLO data set", path):
        listed = settings["names"]
        names = {int(n): str(name) for n, name in (listed.items() if isinstance(listed, dict) else enumerate(listed))}
        labelled = classes.required(list(names.values()))
        layout = _Layout(path, settings)
        leftwards = {layout.home / name for name in settings[OUR_KEY]["rtl"]} if OUR_KEY in settings else None
    root = Path(os.path.commonpath(layout.folders))
    labels = Labels(path, path.parent, root, [], classes=names)
    texts = {image: layout.label_file(image) for image in layout.splits}
    require(any(texts.values()), f"{path}: none of its images has a label file; they belong in labels/, beside images/")
    for image, text in texts.items():
        direction = file.direction if leftwards is None else "rtl" if image in leftwards else "ltr"
        size, name = PageImage(image.name, str(image), image).size(), image.relative_to(root).as_posix()
        labels.pages.append(page := Page(*size, direction=direction, name=name, labelled=labelled, ordered=False))
        labels.splits[name] = layout.splits[image]
        if text:
            for row in read_rows(text):
                require(row.number in names, f"{row.where}: has class {row.number}, which {path.name} does not name")
                if category := classes.take(names[row.number]):
                    add_row(page, category, row)
    if layout.absent:
        notify(f"{path}: read without the splits that are absent or empty ({layout.absent})")
    labels.omissions = [*layout.omissions, *layout.unused(set(texts.values())), *classes.omissions(path)]
    yield labels


def label_path(image: Path) -> Path:
    """The image's path, with its last `images` changed to `labels`."""
    return _beside_images(image.parent) / f"{image.stem}.txt"


def _beside_images(folder: Path) -> Path:
    parts = list(folder.parts)
    if places := [place for place, part in enumerate(parts) if part.lower() == "images"]:
        parts[places[-1]] = "labels"
    return Path(*parts)


class _Layout:
    """Where a set's images and label files lie, in whatever letter case.

    Attributes:
        splits: Each image's split. Of two that list it, the first counts.
        folders: Those that hold the images.
        absent: The splits that have none.
    """

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self.path, self.find = path, AnyCase().find
        self.home = Path(os.path.abspath(path.parent))  # noqa: PTH100 - labels lie beside a link, not its target
        self.base = self.home / str(settings.get("path") or "").replace("\\", "/")
        self.splits: dict[Path, str] = {}
        self.folders: list[Path] = []
        self.omissions: list[KomawariError] = []
        self._whole: list[Path] = []  # folders of which every image belongs to the set
        absent = []
        for key, split in SPLITS.items():
            entries = settings.get(key) or []
            for entry in entries if isinstance(entries, list) else [entries]:
                images = self._images(entry)
                absent += [] if images else [f"{key}: {entry}"]
                self.splits |= {image: split for image in images if image not in self.splits}
        require(bool(self.splits), f"{path}: none of its splits has images ({', '.join(absent) or 'it names none'})")
        self.absent = ", ".join(absent)

    def _locate(self, name: str, *homes: Path) -> Path | None:
        """A set that was moved keeps its old paths, and Roboflow starts them with a `../` that leads nowhere."""
        name = name.replace("\\", "/")
        tried = (home / end for end in (name, *tails_of(name)) for home in homes)
        return next(filter(None, map(self.find, tried)), None)

    def _images(self, entry: str) -> list[Path]:
        if not (place := self._locate(entry, self.base, self.home)):
            return []
        if place.is_dir():
            images = [file for file in visible_files(place) if is_image(file) or file.suffix.lower() in UNDECODED]
            self.folders += [place] * bool(images)
            self._whole.append(place)
            return images
        lines = filter(None, map(str.strip, read_text(place).splitlines()))
        found = {line: self._locate(line, place.parent, self.base, self.home) for line in lines}
        self.omissions += [
            KomawariError(f"{place}: lists {line}, which is missing") for line in found if not found[line]
        ]
        images = list(filter(None, found.values()))
        self.folders += {image.parent for image in images}
        return images

    def label_file(self, image: Path) -> Path | None:
        return self.find(label_path(image)) or self.find(image.with_suffix(".txt"))

    def unused(self, used: set[Path | None]) -> Iterator[KomawariError]:
        """An error for each label file that no image claims."""
        for folder in filter(None, dict.fromkeys(self.find(_beside_images(folder)) for folder in self._whole)):
            for file in visible_files(folder):
                if file.suffix.lower() == ".txt" and file not in used and starts_with(file, ROW):
                    yield KomawariError(f"{file}: holds labels, but no image has its name")


class Row(NamedTuple):
    number: int  # of its class
    corners: np.ndarray  # as shares of the page
    score: float
    where: str


def read_rows(path: Path) -> Iterator[Row]:
    for place, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        with read_as("a YOLO row", where := f"{path}, line {place}"):
            kind, *values = map(float, line.split())
            score = values.pop() if len(values) % 2 else 1.0  # predictions end with one
            points = np.reshape(values, (-1, 2))
            if len(points) < 2 or not kind.is_integer() or not np.isfinite(score):
                raise ValueError("it needs a class number, then a box or a polygon, and may end with a score")
            if not np.abs(points - 0.5).max() <= 0.55:
                raise ValueError("its numbers must be shares of the page, from 0 to 1")
            if len(points) == 2:
                points = box_corners((*(points[0] - points[1] / 2), *(points[0] + points[1] / 2)))
        yield Row(int(kind), points.clip(0, 1), score, where)


def add_row(page: Page, category: str, row: Row) -> None:
    corners = row.corners * (page.width, page.height)
    if category == "frame":
        page.frames.append(Frame(corners, row.score))
    else:
        page.boxes.append(Box(category, bounds_of(corners), row.score))
