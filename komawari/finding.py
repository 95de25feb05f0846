"""The `detect` and `query` commands."""

import json
import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from comicpage.coco import to_coco
from comicpage.errors import KomawariError, require
from comicpage.files import protect, write_json
from comicpage.finder import check_point
from comicpage.images import list_images, read_rgb, write_image
from comicpage.labelled import check_result_path
from comicpage.overlay import draw_overlay
from comicpage.page import Page
from comicpage.progress import notify, progress
from comicpage.results import frame_to_json, to_json
from komawari.models import load

WRITERS = {"json": to_json, "coco": to_coco}
OVERLAY_ENDING = ".frames.jpg"


def name_pages(inputs: list[Path]) -> dict[str, Path]:
    """Each image under its path inside its input; under a longer path where two would share a name."""
    names: dict[Path, str] = {}
    for source in inputs:
        require(source.exists(), f"{source}: no such file or folder; check the path")
        if source.is_dir():
            pages = (path for path in list_images(source) if not path.name.endswith(OVERLAY_ENDING))
            names |= {path: path.relative_to(source).as_posix() for path in pages}
        else:
            names[source] = source.name
    require(bool(names), f"{inputs[0]}: holds overlays, but no pages")
    if max(Counter(name.casefold() for name in names.values()).values()) == 1:
        return {name: path for path, name in names.items()}
    full = {Path(os.path.abspath(path)): path for path in names}  # noqa: PTH100 - a link keeps its own name
    root = os.path.commonpath([path.parent for path in full])
    return {path.relative_to(root).as_posix(): given for path, given in full.items()}


def find_pages(paths: dict[str, Path], options: Namespace, overlays: Path | None) -> Iterator[Page]:
    """Yield the pages that can be read, and name the others."""
    model = None
    with progress("Finding frames", len(paths)) as advance:
        for name, path in paths.items():
            advance(1)
            try:
                pixels = read_rgb(path)
            except KomawariError as error:
                notify(f"komawari: {error}")
                continue
            model = model or load(options.model)
            page = model.detect(pixels, options.direction, options.order)
            page.name = name
            if overlays:
                write_image(overlays / f"{name}{OVERLAY_ENDING}", draw_overlay(pixels, page))
            yield page


def detect(options: Namespace) -> int:
    paths = name_pages(options.inputs)
    if options.output:
        check_result_path(options.output, [*paths.values(), Path(options.model or "")])
    if options.overlay:
        protect(paths.values(), [options.overlay / f"{name}{OVERLAY_ENDING}" for name in paths])
    pages = list(find_pages(paths, options, options.overlay))
    if pages and options.output:
        write_json(options.output, WRITERS[options.format](pages))
    elif pages:
        print(json.dumps(WRITERS[options.format](pages)))
    return int(len(pages) < len(paths))


def query(options: Namespace) -> int:
    points = [_point(text) for text in options.points]
    pixels = read_rgb(options.image)
    try:
        for x, y in points:
            check_point(x, y, pixels.shape[1], pixels.shape[0])
    except KomawariError as error:
        raise KomawariError(f"{options.image}: {error}") from error
    prepared = load(options.model).prepare(pixels)
    frames = (prepared.query(x, y) for x, y in points)
    print(json.dumps([frame and frame_to_json(frame) for frame in frames]))
    return 0


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError as error:
        raise KomawariError(f"{text!r} is not a point; write X,Y in pixels, such as 120,340") from error
    return x, y
