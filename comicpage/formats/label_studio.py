"""Label Studio's tasks: the polygons, rectangles and ellipses of each one's first finished annotation."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from comicpage.books.book import PageImage
from comicpage.errors import KomawariError
from comicpage.formats.classes import ClassMap
from comicpage.formats.labels import LabelFile, Labels
from comicpage.geometry import bounds_of, box_corners, canonical
from comicpage.io.files import read_as
from comicpage.io.names import relative_name, tails_of
from comicpage.page import Box, Frame, Page

UNNAMED = "(no label)"
BALLOON = re.compile("balloon|bubble", re.IGNORECASE)
SHAPES = {"points", "width", "radiusX"}  # a key of each kind of outline that we read
OTHER_REGIONS = {"rle", "x", "vertices"}  # brush strokes, key points and curves


@dataclass
class _Region:
    """The results that share an id: an outline, its labels and its string may each come as one."""

    result: dict[str, Any]
    names: list[str] = field(default_factory=list)
    text: str | None = None


def read(file: LabelFile) -> Iterator[Labels]:
    """A task that nobody finished is left out, since it is no page without frames."""
    if not file.lists("data"):
        return
    images = file.images or file.path.parent
    labels = file.labels([], images)
    with read_as("a Label Studio export", file.path):
        tasks = [(_name(task["data"], images), _regions(task)) for task in file.json]
        names = sorted({name for _, regions in tasks for region in regions or () for name in region.names})
        classes = _class_map(names, file)
        labelled = classes.required(names) if names else ("frame",)
        for name, regions in tasks:
            if regions is not None:
                page = Page(
                    *_size(images / name, regions),
                    direction=file.direction,
                    name=name,
                    labelled=labelled,
                    ordered=False,
                )
                labels.pages.append(page)
                labels.omissions += _add_regions(page, regions, classes, file.path)
    if unfinished := [name for name, regions in tasks if regions is None]:
        cause = f"left out {len(unfinished)} tasks that have no finished annotation: {', '.join(unfinished)}"
        labels.omissions.append(KomawariError(f"{file.path}: {cause}"))
    labels.omissions += classes.omissions(file.path)
    yield labels


def _class_map(names: list[str], file: LabelFile) -> ClassMap:
    """An export with a single label is all frames, unless that label is known to mean something else."""
    if len(names) > 1 or any(ClassMap(file.classes).knows(name) or BALLOON.search(name) for name in names):
        return ClassMap(file.classes)
    return ClassMap({name.strip().lower(): "frame" for name in (*names, UNNAMED)})


def _regions(task: dict[str, Any]) -> list[_Region] | None:
    finished = [a for a in task.get("annotations") or task.get("completions") or () if not a.get("was_cancelled")]
    if not finished:
        return None
    regions: dict[str, _Region] = {}
    for result in finished[0]["result"]:
        value = result.get("value", {})
        if not (SHAPES | OTHER_REGIONS).isdisjoint(value):
            outline = {key: part for key, part in value.items() if not key.endswith(("labels", "text", "choices"))}
            region = regions.setdefault(f"{result.get('id')} {sorted(outline.items())}", _Region(result))
            region.names += [name for key, names in value.items() if key.endswith("labels") for name in names]
            region.text = "\n".join(value.get("text", ())) or region.text
    return list(regions.values())


def _size(image: Path, regions: list[_Region]) -> tuple[int, int]:
    if image.is_file() or not regions:
        return PageImage(image.name, str(image), image).size()
    return int(regions[0].result["original_width"]), int(regions[0].result["original_height"])


def _add_regions(page: Page, regions: list[_Region], classes: ClassMap, path: Path) -> Iterator[KomawariError]:
    for region in regions:
        value = region.result["value"]
        category = classes.take(next(filter(classes.knows, region.names), (*region.names, UNNAMED)[0]))
        if category and SHAPES.isdisjoint(value):
            kind = region.result.get("type")
            yield KomawariError(f"{path}: left out a {kind} result on {page.name}; draw it as a polygon or a rectangle")
        elif category:
            corners = _corners(value, np.array([page.width, page.height]) / 100)
            if category == "frame":
                page.frames.append(Frame(canonical(corners)))
            else:
                page.boxes.append(Box(category, bounds_of(corners), text=region.text))


def _name(data: dict[str, Any], images: Path) -> str:
    """A path below `images`. Of an address or another machine's path, the longest end that exists there."""
    strings = [value for value in data.values() if isinstance(value, str)]
    reference = strings[0] if len(strings) == 1 else data["image"]  # a project may name its field otherwise
    address = urlsplit(reference)
    names = [relative_name(reference), relative_name(parse_qs(address.query).get("d", [unquote(address.path)])[0])]
    ends = [end for name in names for end in tails_of(name)]
    ends.append(re.sub("^[0-9a-f]{8}-", "", ends[-1]))  # what an upload adds
    return next((end for end in ends if (images / end).is_file()), names[1])


def _corners(value: dict[str, Any], percent: np.ndarray) -> np.ndarray:
    if "points" in value:
        return np.array(value["points"], float) * percent
    if "radiusX" in value:  # about its centre
        angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        upright = np.stack([np.cos(angles) * value["radiusX"], np.sin(angles) * value["radiusY"]], 1)
    else:  # from its first corner
        upright = box_corners((0, 0, value["width"], value["height"]))
    turn = math.radians(value.get("rotation") or 0)  # clockwise
    turned = (upright * percent) @ [[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]]
    return turned + percent * (value["x"], value["y"])
