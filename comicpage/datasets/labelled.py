"""Labelled pages whose images are at hand, to train on or to score."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePosixPath

import numpy as np

from comicpage.books.book import PageImage
from comicpage.errors import KomawariError, require
from comicpage.formats.classes import Classes
from comicpage.formats.labels import LabelFile, Labels
from comicpage.formats.reading import LABELS, in_reading_order, read_labels
from comicpage.geometry import bounds_of
from comicpage.io.images import opened, upright_rgb
from comicpage.page import Bounds, Page
from comicpage.runtime.progress import notify


@dataclass
class Sample:
    """A labelled page, and the path of its image."""

    folder: Path  # names its book
    path: Path
    page: Page
    packed: Callable[[], bytes] | None = None  # reads an image that is no file of its own, which `path` only names

    def content(self) -> bytes:
        """The image file's bytes."""
        return PageImage(self.page.name, str(self.path), self.packed or self.path).content()

    def pixels(self) -> np.ndarray:
        with opened(io.BytesIO(self.content()) if self.packed else self.path, str(self.path)) as image:
            pixels = upright_rgb(image)
        check_size(self.page, (pixels.shape[1], pixels.shape[0]), self.path)
        return pixels


def check_size(page: Page, size: tuple[int, int], where: object) -> None:
    """Refuse an image, of this width and height, that is not the one the labels were made on."""
    require(
        size == (page.width, page.height),
        f"{where}: is {size[0]}x{size[1]} when upright, but its labels are for {page.width}x{page.height}",
    )


def fitted(page: Page, image: PageImage, size: tuple[int, int]) -> Page:
    """The labels for an image of this width and height. Those of a PDF's page are scaled, since it has no one size."""
    scale = np.divide(size, (page.width, page.height))
    if not image.rendered or (scale == 1).all() or abs(scale[0] / scale[1] - 1) > 0.01:
        check_size(page, size, image.where)
        return page

    def scaled(bounds: Bounds) -> Bounds:
        return bounds_of(np.reshape(bounds, (2, 2)) * scale)

    return replace(
        page,
        width=size[0],
        height=size[1],
        frames=[replace(frame, corners=frame.corners * scale) for frame in page.frames],
        boxes=[box.mapped(lambda points: points * scale) for box in page.boxes],
        ignore=list(map(scaled, page.ignore)),
        ignore_text=list(map(scaled, page.ignore_text)),
    )


def read_labelled(
    root: Path,
    categories: tuple[str, ...] = ("frame",),
    most: int | None = None,
    volumes: str = "all",
    classes: Classes | None = None,
) -> list[Sample]:
    """The pages on which any of the categories is labelled. Labels that are left out are named on standard error.

    Args:
        root: A file of labels, or a folder with labelled sets at any depth.
        most: Stop after so many pages.
        volumes: Which of Manga109's volumes to read: "all", "train" or "test".
        classes: Maps the set's own class names to our categories.

    Raises:
        KomawariError: An image is missing, or the set has not one label of these categories.

    Example:
        >>> read_labelled(Path("set"), ("frame", "text"), classes=parse_classes("koma=frame,balloon=none"))
    """
    return list(iter_labelled(root, categories, most, volumes, classes))


def iter_labelled(
    root: Path, categories: tuple[str, ...], most: int | None, volumes: str, classes: Classes | None
) -> Iterator[Sample]:
    """As `read_labelled`, with one file of labels in memory at a time."""
    require(root.exists(), f"{root}: no such folder")
    omissions: list[list[KomawariError]] = []  # the last book's may grow until the search ends
    count, any_label = 0, False
    with ExitStack() as stack:
        for labels in read_labels(LabelFile(root, volumes=volumes, classes=classes, stack=stack)):
            pages = [page for page in labels.pages if not set(categories).isdisjoint(page.labelled)]
            any_label = any_label or any(_has_label(page, categories) for page in pages)
            for page in pages[: most - count if most else None]:
                count += 1
                yield _sample(labels, page)
            omissions.append(labels.omissions)
            if any_label and count == most:
                break
    if not any_label:
        hint = next(chain(*omissions), "`komawari generate` makes some")
        raise KomawariError(f"{root}: holds no {LABELS} or other set with {' or '.join(categories)} labels; {hint}")
    for omission in chain(*omissions):
        notify(str(omission))


def _has_label(page: Page, categories: tuple[str, ...]) -> bool:
    return ("frame" in categories and bool(page.frames)) or any(box.category in categories for box in page.boxes)


def _sample(labels: Labels, page: Page) -> Sample:
    name, packed = PurePosixPath(page.name), labels.packed.get(page.name)
    if name.is_absolute() or ".." in name.parts or not (packed or (labels.images / name).is_file()):
        raise KomawariError(f"{labels.source}: lists {name}, which is not in {labels.images}")
    return Sample(labels.home, labels.images / name, in_reading_order(page), packed)
