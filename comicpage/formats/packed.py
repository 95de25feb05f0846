"""What WebDataset and Parquet shards share: a page's labels as one record, beside its image in the same file.

All records have the same keys and types, and all labels lie in one list. Hugging Face `datasets` infers a tar file's
types from its first five records, and would fail later on a field that was null or empty in those.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from comicpage.formats.classes import Classes, ClassMap
from comicpage.formats.labels import Labels
from comicpage.geometry import bounds_of, box_corners
from comicpage.io.files import check_version, read_as
from comicpage.page import Bounds, Box, Frame, Line, Page

FORMAT_VERSION = 1
NO_FRAME = -1

StyledPage = tuple[bytes, Page, str]  # a JPEG file, its labels, and the name of its style
_BLANK = {"tags": "", "layer": 0, "text": "", "kind": "", "character": "", "unread": "", "frame": NO_FRAME}


def to_record(page: Page, style: str) -> dict[str, Any]:
    objects = [_object("frame", f.bounds, f.corners, tags=" ".join(f.tags), layer=f.layer) for f in page.frames]
    for box in page.boxes:
        fields = {key: getattr(box, key) for key in ("text", "kind", "character", "unread", "frame")}
        objects.append(_object(box.category, box.bounds, box.balloon, **fields))
        objects += [_object("line", bounds_of(line.corners), line.corners, text=line.text) for line in box.lines]
    objects += [_object(name, bounds) for name in ("ignore", "ignore_text") for bounds in getattr(page, name)]
    return {
        "format_version": FORMAT_VERSION,
        "name": page.name,
        "width": page.width,
        "height": page.height,
        "direction": page.direction,
        "style": style,
        "labelled": list(page.labelled),
        "objects": objects,
    }


def _object(category: str, bounds: Bounds, polygon: np.ndarray | None = None, **fields: Any) -> dict[str, Any]:
    return {
        "category": category,
        "bounds": [round(float(value), 2) for value in bounds],
        "polygon": [] if polygon is None else polygon.round(2).tolist(),
        **_BLANK,
        **{key: value for key, value in fields.items() if value is not None},
    }


def _page(record: dict[str, Any], classes: ClassMap) -> Page:
    size = int(record["width"]), int(record["height"])
    labelled = classes.categories(record["labelled"])
    page = Page(*size, direction=record["direction"], name=str(record["name"]), labelled=labelled)
    category = None
    for item in record["objects"]:
        x0, y0, x1, y1 = map(float, item["bounds"])
        name, bounds = item["category"], (x0, y0, x1, y1)
        if name in ("ignore", "ignore_text"):
            getattr(page, name).append(bounds)
        elif name == "line":  # of the text before it, if that is kept as one
            if category == "text":
                text = page.boxes.pop()
                page.boxes.append(replace(text, lines=(*text.lines, Line(item["polygon"], item["text"]))))
        elif (category := classes.take(name)) == "frame":
            corners = item["polygon"] if name == "frame" else box_corners(bounds)
            page.frames.append(Frame(corners, tags=tuple(item["tags"].split()), layer=int(item["layer"])))
        elif category:
            balloon = item["polygon"] if name == category and item["polygon"] else None
            frame = None if item["frame"] == NO_FRAME else item["frame"]
            strings = item["text"] or None, item["character"] or None
            newer: dict[str, Any] = {key: item.get(key) or None for key in ("kind", "unread")}
            page.boxes.append(Box(category, bounds, 1.0, *strings, frame, balloon, **newer))
    return page


def shard_labels(path: Path, records: list[Any], images: list[Callable[[], bytes]], classes: Classes | None) -> Labels:
    """`images` has a function for each record that reads its image."""
    mapping = ClassMap(classes)
    with read_as("a shard", path):
        for record in records:
            check_version(path, record["format_version"], FORMAT_VERSION)
        pages = [_page(record, mapping) for record in records]
        packed = {page.name: image for page, image in zip(pages, images, strict=True)}
        if len(packed) < len(pages):
            raise ValueError("two pages have the same name")
    return Labels(path, path.with_suffix(""), path, pages, omissions=mapping.omissions(path), packed=packed)
