"""Writes YOLO data sets in Ultralytics' layout, with each page in one split."""

import os
from math import ceil
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
import yaml

from comicpage.books.book import Book
from comicpage.draw.raster import draw_polygon
from comicpage.formats.yolo import OUR_KEY, SPLITS, label_path
from comicpage.geometry import box_corners
from comicpage.io.files import write_bytes
from comicpage.io.images import encoded
from comicpage.io.names import file_names
from comicpage.page import CATEGORIES, Page
from comicpage.runtime.progress import notify

VAL_SHARE = 0.2
GREY = 114  # with which Ultralytics pads its inputs
BORDER = 0.015  # of the page's shorter side: what stays of the picture along a frame's outline, on either side


def write_segments(root: Path, pages: list[Page], book: Book) -> None:
    write(root, pages, book, segments=True)


def write(root: Path, pages: list[Page], book: Book, segments: bool = False) -> None:
    """Rows are boxes, or with `segments` polygons."""
    names = [c for c in CATEGORIES if any(c in p.labelled or c in (box.category for box in p.boxes) for p in pages)]
    splits = _splits(pages, book)
    # A label file has its image's stem, so two images may not share one.
    files = file_names(map(_placed, pages, splits), lambda name: os.path.splitext(name)[0].casefold())  # noqa: PTH122
    leftwards, painted = [], 0
    for page, file in zip(pages, files, strict=True):
        content, suffix = book.image(page.name).portable()
        if (hidden := _unlabelled(page, names)) is not None:
            pixels = np.where(hidden[..., None], np.uint8(GREY), book.image(page.name).pixels())
            content, painted = encoded(pixels, "JPEG" if suffix == ".jpg" else "PNG"), painted + 1
        image = Path("images", file).with_suffix(suffix)
        write_bytes(root / image, content)
        shapes = [("frame", frame.corners) for frame in page.frames if "frame" in names]
        shapes += [(box.category, box_corners(box.bounds)) for box in page.boxes]
        rows = (_row(names.index(c), corners / (page.width, page.height), segments) for c, corners in shapes)
        write_bytes(root / label_path(image), "".join(rows).encode())
        leftwards += [image.as_posix()] * (page.direction == "rtl")
    _say_what_differs(pages, names, painted)
    folders = {"train": "train", "val": "val"}  # Ultralytics needs both
    if "test" in splits:
        folders |= {"val": "val" if "val" in splits else "test", "test": "test"}
    for folder in folders.values():
        (root / "images" / folder).mkdir(exist_ok=True)
    settings: dict[str, object] = {split: f"images/{folder}" for split, folder in folders.items()}
    settings |= {"names": dict(enumerate(names))} | ({OUR_KEY: {"rtl": leftwards}} if leftwards else {})
    write_bytes(root / "data.yaml", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode())


def _unlabelled(page: Page, names: list[str]) -> np.ndarray | None:
    """A mask of where things of these classes may show without a box, less all that is labelled. None if it is empty.

    YOLO has no regions to ignore, so a detector would learn those things as background.
    """
    if not (regions := [bounds for name in names for bounds in page.ignored(name)]):
        return None
    mask = np.zeros((page.height, page.width), np.uint8)
    for bounds in regions:
        draw_polygon(mask, box_corners(bounds), 1)
    for box in page.boxes:
        draw_polygon(mask, box_corners(box.bounds), 0)
    outlines = [box.balloon for box in page.boxes if box.balloon is not None]
    for balloon in outlines:
        draw_polygon(mask, balloon, 0)
    outlines += [frame.corners for frame in page.frames]
    cv2.polylines(
        mask, [ring.round().astype(np.int32) for ring in outlines], True, 0, 2 * ceil(BORDER * min(mask.shape))
    )
    return mask.astype(bool) if mask.any() else None


def _say_what_differs(pages: list[Page], names: list[str], painted: int) -> None:
    if painted:
        notify(
            f"YOLO has no regions to ignore, so on {painted} of {len(pages)} pages they are painted grey, but for "
            "their labelled things; to keep the images, add --classes text=none,face=none,body=none"
        )
    for name in names:
        if lacking := sum(name not in page.labelled for page in pages):
            notify(f"{lacking} of {len(pages)} pages do not label every {name}; YOLO takes the others for background")


def _splits(pages: list[Page], book: Book) -> list[str]:
    """The input's own, by its `data.yaml` or its folders' names. Without any, the last pages are held out.

    Neighbouring pages are alike, so one stretch leaks less into training than every fifth page would.
    """
    named = ([SPLITS[part] for part in page.name.lower().split("/")[:-1] if part in SPLITS] for page in pages)
    splits = [book.splits.get(page.name) or (*own, "train")[0] for page, own in zip(pages, named, strict=True)]
    if len(set(splits)) > 1:
        return splits
    if len(pages) == 1:
        notify("One page cannot be split, so `val` is empty")
        return ["train"]
    held = max(1, int(VAL_SHARE * len(pages)))
    return ["train"] * (len(pages) - held) + ["val"] * held


def _placed(page: Page, split: str) -> str:
    """Its name under its split, less any folders that repeat it or would mislead the search for its labels."""
    name = PurePosixPath(page.name)
    return "/".join(
        [split, *(part for part in name.parent.parts if part.lower() not in (*SPLITS, "images")), name.name]
    )


def _row(number: int, corners: np.ndarray, segments: bool) -> str:
    corners = corners.clip(0, 1)
    values = corners.ravel() if segments else [*(corners.min(0) + corners.max(0)) / 2, *np.ptp(corners, axis=0)]
    return f"{number} {' '.join(f'{value:.6f}' for value in values)}\n"
