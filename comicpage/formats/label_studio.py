"""Label Studio's tasks. Every polygon and rectangle of the first finished annotation is a frame."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from comicpage.books.book import PageImage
from comicpage.formats.labels import LabelFile, Labels
from comicpage.geometry import box_corners, canonical
from comicpage.io.files import read_as
from comicpage.io.names import relative_name
from comicpage.page import Frame, Page


def from_label_studio(tasks: Any, path: Path, images: Path) -> list[Page]:
    """A task that nobody finished is left out, since it is no page without frames."""
    pages = []
    with read_as("a Label Studio export", path):
        for task in tasks:
            finished = [
                a for a in task.get("annotations") or task.get("completions") or () if not a.get("was_cancelled")
            ]
            if not finished:
                continue
            name = _name(task["data"]["image"], images)
            results = [r for r in finished[0]["result"] if {"points", "width"} & r.get("value", {}).keys()]
            if (images / name).is_file() or not results:
                size = PageImage(name, str(images / name), images / name).size()
            else:
                size = (int(results[0]["original_width"]), int(results[0]["original_height"]))
            frames = [Frame(canonical(_corners(result["value"], np.array(size) / 100))) for result in results]
            pages.append(Page(*size, frames, name=name, ordered=False))
    return pages


def _name(reference: str, images: Path) -> str:
    """A path below `images`. Of an address or another machine's path, the longest end that exists there."""
    address = urlsplit(reference)
    names = [relative_name(reference), relative_name(parse_qs(address.query).get("d", [unquote(address.path)])[0])]
    ends = [name.split("/", depth)[-1] for name in names for depth in range(name.count("/") + 1)]
    ends.append(re.sub("^[0-9a-f]{8}-", "", ends[-1]))  # what an upload adds
    return next((end for end in ends if (images / end).is_file()), names[1])


def _corners(value: dict[str, Any], percent: np.ndarray) -> np.ndarray:
    if "points" in value:
        return np.array(value["points"], float) * percent
    turn = math.radians(value.get("rotation") or 0)  # clockwise, about the first corner
    upright = box_corners((0, 0, value["width"], value["height"])) * percent
    turned = upright @ [[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]]
    return turned + percent * (value["x"], value["y"])


def read(file: LabelFile) -> Iterator[Labels]:
    if file.lists("data"):
        images = file.images or file.path.parent
        yield file.labels(from_label_studio(file.json, file.path, images), images)
