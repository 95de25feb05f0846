"""Labelled pages whose images are at hand, to train on or to score."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from comicpage.errors import KomawariError, require
from comicpage.formats.reading import LABELS, find_labels, in_reading_order, read_label_file
from comicpage.io.images import read_rgb
from comicpage.page import Page


@dataclass
class Sample:
    folder: Path  # names its book
    path: Path
    page: Page

    def content(self) -> bytes:
        """The image file's bytes."""
        return self.path.read_bytes()

    def pixels(self) -> np.ndarray:
        pixels = read_rgb(self.path)
        check_size(self.page, (pixels.shape[1], pixels.shape[0]), self.path)
        return pixels


def check_size(page: Page, size: tuple[int, int], where: object) -> None:
    require(
        size == (page.width, page.height),
        f"{where}: is {size[0]}x{size[1]} when upright, but its labels are for {page.width}x{page.height}",
    )


def read_labelled(
    root: Path, categories: tuple[str, ...] = ("frame",), most: int | None = None, volumes: str = "all"
) -> list[Sample]:
    """The pages, at any depth below `root`, on which any of the categories is labelled."""
    require(root.exists(), f"{root}: no such folder")
    samples = []
    for labels in find_labels(root, volumes) if root.is_dir() else [read_label_file(root)]:
        for page in labels.pages:
            if set(categories).isdisjoint(page.labelled):
                continue
            name = PurePosixPath(page.name)
            if name.is_absolute() or ".." in name.parts or not (labels.images / name).is_file():
                raise KomawariError(f"{labels.source}: lists {name}, which is not in {labels.images}")
            samples.append(Sample(labels.home, labels.images / name, in_reading_order(page)))
            if len(samples) == most:
                return samples
    wanted = " or ".join(categories)
    require(
        bool(samples), f"{root}: holds no {LABELS} or other set with {wanted} labels; `komawari generate` makes some"
    )
    return samples
