"""The text and the people in the art, where someone has boxed them."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from comicpage.errors import require
from comicpage.formats.coco import from_coco
from comicpage.geometry import box_areas
from comicpage.io.files import read_json
from comicpage.page import Box, Page
from procgen.art import Crop

LEAST_SHOWN = {"text": 0.7, "face": 0.55, "body": 0.35}  # of a box; what shows less is neither labelled nor background
NOTICED_FROM = 0.1
MOST_COVERED = 0.3  # of a box, by what is drawn into the art

ArtLabels = dict[str, Page]  # by an image's source, such as "art/hill.jpg"


@dataclass
class Part:
    """A box in the art of a frame, in the frame's window."""

    box: Box
    least_area: float  # that must show for it to be labelled. Infinite for a region that is only to be ignored

    def under(self, before: np.ndarray, after: np.ndarray) -> "Part":
        """After something has been drawn into the art."""
        x0, y0, x1, y1 = map(int, self.box.bounds)
        changed = before[y0:y1:2, x0:x1:2] != after[y0:y1:2, x0:x1:2]
        return replace(self, least_area=np.inf) if changed.sum() > MOST_COVERED * changed.size else self


def parts_within(page: Page, crop: Crop) -> list[Part]:
    """What a crop shows of an image's boxes and ignored regions. Strings are dropped, since it may cut them."""
    regions = [Box(category, bounds) for category in ("text", "body") for bounds in page.ignored(category)]
    boxes = page.boxes + regions
    whole = crop.place(np.reshape([box.bounds for box in boxes], (-1, 4)) / ((page.width, page.height) * 2))
    shown, areas = whole.clip(0, crop.size * 2).round(), box_areas(whole)
    parts = []
    for n in np.flatnonzero(box_areas(shown) > NOTICED_FROM * np.minimum(areas, np.prod(crop.size))):
        box, sure = boxes[n], n < len(page.boxes) and not crop.transposed
        placed = Box(box.category, tuple(shown[n].tolist()), character=box.character, kind=box.kind)
        parts.append(Part(placed, LEAST_SHOWN[box.category] * areas[n] if sure else np.inf))
    return parts


def read_art_labels(path: Path, images: dict[str, Path]) -> ArtLabels:
    """The labels that a COCO file has for these images, which are given by source.

    A tool names an image from whichever folder it was pointed at, so a name fits the image whose path ends as it does.
    """
    by_file_name: dict[str, list[tuple[tuple[str, ...], str]]] = {}
    for source, image in images.items():
        by_file_name.setdefault(image.name.casefold(), []).append((_backwards(image.as_posix()), source))
    labels: ArtLabels = {}
    for page in from_coco(read_json(path), path):
        people = {"face", "body"}.intersection(page.labelled)
        require(len(people) != 1, f"{path}: {page.name} must label both face and body, or neither")
        if fit := _best_fit(path, page.name, by_file_name.get(_backwards(page.name)[0], [])):
            require(fit not in labels, f"{path}: two images are called {page.name}; rename one")
            labels[fit] = page
    require(bool(labels), f"{path}: names none of the images in art or panels")
    return labels


def _backwards(name: str) -> tuple[str, ...]:
    return PurePosixPath(name.casefold()).parts[::-1] or ("",)


def _best_fit(path: Path, name: str, images: list[tuple[tuple[str, ...], str]]) -> str | None:
    def fit(parts: tuple[str, ...], source: str) -> tuple[bool, int]:
        same = [a == b for a, b in zip(_backwards(name), parts, strict=False)]
        return source.partition("/")[2] == name, [*same, False].index(False)

    fits = sorted(((fit(*image), image[1]) for image in images), reverse=True)
    if len(fits) > 1:
        require(fits[0][0] > fits[1][0], f"{path}: {name} could be {fits[1][1]} or {fits[0][1]}; add its folder")
    return fits[0][1] if fits else None
