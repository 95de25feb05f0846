"""COCO files, with a page's direction and a frame's place in the reading order added."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import shapely

from comicpage.books.book import Book
from comicpage.formats.classes import ClassMap
from comicpage.formats.labels import LabelFile, Labels
from comicpage.formats.registry import LABELS
from comicpage.formats.results import words_from_json, words_to_json
from comicpage.geometry import bounds_of, box_corners, canonical, ring_of, signed_area
from comicpage.io.files import check_version, json_bytes, optional_int, read_as, write_bytes, write_json
from comicpage.io.images import LARGEST_IMAGE
from comicpage.io.names import file_names
from comicpage.layout import TEXT_KINDS
from comicpage.page import CATEGORIES, Bounds, Box, Frame, Page

FORMAT_VERSION = 1
DESCRIPTION = "Komawari"
RLE_TOLERANCE = 1.5  # pixels by which a polygon may leave its mask's outline


def to_coco(pages: Iterable[Page], scores: bool = True) -> dict[str, Any]:
    """The content of a COCO file, ready for `json.dumps`. Ground truth is written without `scores`."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, page in enumerate(pages, 1):
        image = {"id": image_id, "file_name": page.name, "width": page.width, "height": page.height}
        image |= {"direction": page.direction, "labelled": list(page.labelled)}
        if scores and page.confidence is not None:
            image["confidence"] = round(page.confidence, 4)
        if page.strip_top is not None:
            image["strip_top"] = page.strip_top
        ignore, ignore_text = (list(map(_xywh, regions)) for regions in (page.ignore, page.ignore_text))
        extras = {"ignore": ignore, "ignore_text": ignore_text, "checked": page.checked}
        images.append(image | {key: value for key, value in extras.items() if value})
        records = [_frame_record(frame, order) for order, frame in enumerate(page.frames)]
        for record in records + [_box_record(box) for box in page.boxes]:
            if not scores:
                del record["score"]
            annotations.append({"id": len(annotations) + 1, "image_id": image_id, "iscrowd": 0, **record})
    return {
        "info": {"description": DESCRIPTION, "format_version": FORMAT_VERSION},
        "licenses": [],
        "categories": [{"id": number, "name": name} for number, name in enumerate(CATEGORIES, 1)],
        "images": images,
        "annotations": annotations,
    }


def _xywh(bounds: Bounds) -> list[float]:
    x0, y0, x1, y1 = bounds
    return [round(float(value), 2) for value in (x0, y0, x1 - x0, y1 - y0)]


def _frame_record(frame: Frame, order: int) -> dict[str, Any]:
    return {
        "category_id": 1,
        "bbox": _xywh(frame.bounds),
        "area": round(abs(signed_area(frame.corners)), 2),
        "segmentation": [frame.corners.round(2).ravel().tolist()],
        "order": order,
        "score": round(frame.score, 4),
        "tags": list(frame.tags),
        "layer": frame.layer,
    } | ({"link": frame.link} if frame.link else {})


def _box_record(box: Box) -> dict[str, Any]:
    bbox = _xywh(box.bounds)
    record: dict[str, Any] = {
        "category_id": CATEGORIES.index(box.category) + 1,
        "bbox": bbox,
        "area": round(bbox[2] * bbox[3], 2),
    }
    record["segmentation"] = []  # importers expect the key
    extras = {"score": round(box.score, 4), "text": box.text, "character": box.character, "frame": box.frame}
    extras["balloon"] = None if box.balloon is None else box.balloon.round(2).ravel().tolist()
    extras |= {"link": box.link, "kind": box.kind} | words_to_json(box)
    return record | {key: value for key, value in extras.items() if value is not None}


def from_coco(coco: Any, path: Path, classes: ClassMap | None = None, direction: str = "ltr") -> list[Page]:
    """The pages of a parsed COCO file. `classes` maps its categories by name, and counts the labels of any others."""
    with read_as("a COCO file", path):
        check_version(path, (coco.get("info") or {}).get("format_version", FORMAT_VERSION), FORMAT_VERSION)
        return _pages(coco, classes or ClassMap(), direction)


def _pages(coco: dict[str, Any], classes: ClassMap, direction: str) -> list[Page]:
    names = {category["id"]: category["name"] for category in coco["categories"]}
    listed = classes.required(list(names.values()))
    pages = {
        image["id"]: _page(
            image, classes.categories(image.get("labelled", ())) if "labelled" in image else listed, direction
        )
        for image in coco["images"]
    }
    ours = "format_version" in (coco.get("info") or {})  # another tool's `lines` are something else
    if len(pages) < len(coco["images"]):
        raise ValueError("two images have the same id")
    for record in in_order(coco["annotations"]):
        if record["image_id"] not in pages or record["category_id"] not in names:
            raise ValueError(f"annotation {record.get('id')} names an image or a category that is not listed")
        if category := classes.take(names[record["category_id"]]):
            add_annotation(pages[record["image_id"]], category, record, ours)
    return list(pages.values())


def in_order(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """By their `order`. Those that have none come last, as they stand."""
    return sorted(records, key=lambda record: np.inf if record.get("order") is None else float(record["order"]))


def add_annotation(page: Page, category: str, record: dict[str, Any], ours: bool = False) -> None:
    score, link = float(record.get("score", 1)), optional_int(record.get("link"))
    if category == "frame":
        frame = Frame(_corners(record, page), score, tuple(record.get("tags") or ()))
        page.frames.append(replace(frame, layer=int(record.get("layer") or 0), link=link))
    elif int(record.get("iscrowd") or 0):
        page.ignored(category).append(_box_bounds(record, page))
    else:
        text, character, holder, outline = map(record.get, ("text", "character", "frame", "balloon"))
        balloon = np.reshape(outline, (-1, 2)) if outline else None
        kind = record["kind"] if record.get("kind") in TEXT_KINDS else None  # other tools use the word too
        bounds = _box_bounds(record, page)
        words = words_from_json(record) if ours else {}
        page.boxes.append(Box(category, bounds, score, text, character, holder, balloon, link, kind, **words))


def _page(image: dict[str, Any], labelled: tuple[str, ...], direction: str) -> Page:
    return Page(
        int(image["width"]),
        int(image["height"]),
        direction=(image.get("direction") or direction).lower(),
        name=image["file_name"].replace("\\", "/"),
        labelled=labelled,
        ignore=[_bounds(bbox) for bbox in image.get("ignore", ())],
        checked=bool(image.get("checked")),
        ignore_text=[_bounds(bbox) for bbox in image.get("ignore_text", ())],
        confidence=float(image["confidence"]) if "confidence" in image else None,
        strip_top=optional_int(image.get("strip_top")),
    )


def _bounds(bbox: list[float]) -> Bounds:
    x, y, width, height = map(float, bbox)
    return x, y, x + width, y + height


def _box_bounds(record: dict[str, Any], page: Page) -> Bounds:
    return _bounds(record["bbox"]) if record.get("bbox") else bounds_of(_corners(record, page))


def _corners(record: dict[str, Any], page: Page) -> np.ndarray:
    """The largest piece of its segmentation, or else its box."""
    pieces = record.get("segmentation") or []
    if isinstance(pieces, dict):
        rings = _rle_outlines(pieces, page)
    else:
        rings = [np.array(piece, float).reshape(-1, 2) for piece in pieces if len(piece) >= 6]
    if not rings:
        return box_corners(_bounds(record["bbox"]))
    ring = max(rings, key=lambda ring: abs(signed_area(ring)))
    return ring[:-1] if len(ring) > 3 and (ring[0] == ring[-1]).all() else ring


def _rle_outlines(rle: dict[str, Any], page: Page) -> list[np.ndarray]:
    """The polygons around a run-length mask's pieces, along the outer edges of its pixels."""
    import cv2
    from pycocotools import mask as masks

    if list(rle["size"]) != [page.height, page.width] or page.width * page.height > LARGEST_IMAGE:
        raise ValueError(f"a mask of size {rle['size']} does not fit {page.name}")
    if isinstance(rle["counts"], list):
        if sum(rle["counts"]) != page.width * page.height:
            raise ValueError(f"a mask's runs do not add up to the size of {page.name}")
        rle = masks.frPyObjects(rle, page.height, page.width)
    with warnings.catch_warnings(action="ignore"):  # pycocotools calls NumPy in an old way
        mask = np.ascontiguousarray(masks.decode(rle))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = (cv2.approxPolyDP(contour, RLE_TOLERANCE, True)[:, 0] + 0.5 for contour in contours)
    grown = (ring_of(shapely.Polygon(points).buffer(0.5, join_style="mitre")) for points in corners if len(points) > 2)
    return [canonical(ring) for ring in grown if len(ring)]


def read(file: LabelFile) -> Iterator[Labels]:
    if isinstance(file.json, dict):
        classes = ClassMap(file.classes)
        labels = file.labels(from_coco(file.json, file.path, classes, file.direction))
        pages = {image["id"]: page for image, page in zip(file.json["images"], labels.pages, strict=True)}
        labels.ids = {page.name: image for image, page in pages.items()}
        labels.classes = {category["id"]: category["name"] for category in file.json["categories"]}
        with read_as("a COCO file", file.path):
            for record in (record for record in file.json["annotations"] if "speaker_at" in record):
                page, point = pages[record["image_id"]], record["speaker_at"]
                own = labels.speakers.setdefault(page.name, {})
                own[_box_bounds(record, page)] = None if point is None else (float(point[0]), float(point[1]))
        yield replace(labels, omissions=classes.omissions(file.path))


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    file.write(json_bytes(to_coco(pages)))


def write_folder(root: Path, pages: list[Page], book: Book) -> None:
    """Write a labelled folder: `images/`, and their COCO file."""
    named = [replace(page, name=name) for page, name in zip(pages, file_names(p.name for p in pages), strict=True)]
    for page, copy in zip(pages, named, strict=True):
        write_bytes(root / "images" / copy.name, book.image(page.name).content())
    write_json(root / LABELS, to_coco(named))
