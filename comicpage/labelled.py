"""Labelled folders: `images/` beside a COCO `annotations.json`. A large set is a folder of them."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from comicpage.coco import read_coco
from comicpage.errors import KomawariError, require
from comicpage.files import protect
from comicpage.images import SUFFIXES, read_rgb
from comicpage.page import Page

LABELS = "annotations.json"


@dataclass
class Sample:
    folder: Path
    page: Page

    @property
    def path(self) -> Path:
        return self.folder / "images" / self.page.name

    def pixels(self) -> np.ndarray:
        pixels = read_rgb(self.path)
        if pixels.shape[:2] != (self.page.height, self.page.width):
            raise KomawariError(
                f"{self.path}: is {pixels.shape[1]}x{pixels.shape[0]} when upright, "
                f"but its labels are for {self.page.width}x{self.page.height}"
            )
        return pixels


def read_labelled(root: Path, category: str = "frame", most: int | None = None) -> list[Sample]:
    """The pages, at any depth below `root`, on which a category is labelled."""
    if not root.is_dir():
        raise KomawariError(f"{root}: no such folder")
    samples = []
    for parent, folders, files in os.walk(root, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        if LABELS in files:
            folders.clear()
            samples += [
                Sample(Path(parent), page) for page in read_coco(Path(parent, LABELS)) if category in page.labelled
            ]
        if most and len(samples) >= most:
            del samples[most:]
            break
    if not samples:
        raise KomawariError(f"{root}: holds no {LABELS} with {category} labels; `komawari generate` makes some")
    for sample in samples:
        name = PurePosixPath(sample.page.name)
        if name.is_absolute() or ".." in name.parts or not sample.path.is_file():
            raise KomawariError(f"{sample.folder / LABELS}: lists {name}, which is not in {sample.folder / 'images'}")
    return samples


def check_result_path(path: Path, inputs: list[Path]) -> None:
    """Refuse, before the work starts, a results file that would destroy a page or a folder's labels."""
    require(not path.is_dir(), f"{path}: is a folder; name a file")
    protect(inputs, [path])
    require(path.suffix.lower() not in SUFFIXES, f"{path}: results are JSON, not an image; name the file .json")
    holds_labels = path.name == LABELS and path.exists() and (path.parent / "images").is_dir()
    require(not holds_labels, f"{path}: holds a folder's labels; choose another output, or delete it first")
