"""What WebDataset and Parquet shards share: a page's labels as one record, beside its image in the same file.

All records have the same keys and types, and all labels lie in one list. Hugging Face `datasets` infers a tar file's
types from its first five records, and would fail later on a field that was null or empty in those.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from comicpage.formats.labels import Labels
from comicpage.io.files import check_version, read_as
from comicpage.page import Bounds, Box, Frame, Page

FORMAT_VERSION = 1
NO_FRAME = -1

StyledPage = tuple[bytes, Page, str]  # a JPEG file, its labels, and the name of its style
_BLANK = {"tags": "", "layer": 0, "text": "", "kind": "", "character": "", "frame": NO_FRAME}


def to_record(page: Page, style: str) -> dict[str, Any]:
    objects = [_object("frame", f.bounds, f.corners, tags=" ".join(f.tags), layer=f.layer) for f in page.frames]
    objects += [
        _object(b.category, b.bounds, b.balloon, text=b.text, kind=b.kind, character=b.character, frame=b.frame)
        for b in page.boxes
    ]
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


def _page(record: dict[str, Any]) -> Page:
    size = int(record["width"]), int(record["height"])
    page = Page(*size, direction=record["direction"], name=str(record["name"]), labelled=tuple(record["labelled"]))
    for item in record["objects"]:
        x0, y0, x1, y1 = map(float, item["bounds"])
        category, bounds = item["category"], (x0, y0, x1, y1)
        if category == "frame":
            page.frames.append(Frame(item["polygon"], tags=tuple(item["tags"].split()), layer=int(item["layer"])))
        elif category in ("ignore", "ignore_text"):
            getattr(page, category).append(bounds)
        else:
            frame = None if item["frame"] == NO_FRAME else item["frame"]
            strings = item["text"] or None, item["character"] or None
            kind = item.get("kind") or None
            page.boxes.append(Box(category, bounds, 1.0, *strings, frame, item["polygon"] or None, kind=kind))
    return page


def shard_labels(path: Path, records: list[Any], images: list[Callable[[], bytes]]) -> Labels:
    """`images` has a function for each record that reads its image."""
    with read_as("a shard", path):
        for record in records:
            check_version(path, record["format_version"], FORMAT_VERSION)
        pages = list(map(_page, records))
        packed = {page.name: image for page, image in zip(pages, images, strict=True)}
        if len(packed) < len(pages):
            raise ValueError("two pages have the same name")
    return Labels(path, path.with_suffix(""), path, pages, packed=packed)
