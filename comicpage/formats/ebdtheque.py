"""eBDtheque's SVG files, one for each page. It boxes no faces."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from comicpage.formats.labels import LabelFile, Labels, sibling_folder, subfolder
from comicpage.geometry import bounds_of, canonical
from comicpage.io.files import read_as
from comicpage.io.names import relative_name
from comicpage.io.xml import Element, local_name, named, parse_xml, points_in, text_in
from comicpage.page import Box, Frame, Page


def read_ebdtheque(path: Path) -> Page | None:
    """None for an SVG file that is some other drawing."""
    root = parse_xml(path.read_bytes(), path)
    layers: dict[str, list[Element]] = {}
    for layer in named(root, "svg"):
        layers.setdefault(layer.get("class", "").lower(), []).append(layer)
    if "page" not in layers:
        return None
    with read_as("an eBDtheque page", path):
        (image,) = named(layers["page"][0], "image")
        name = image.get("{http://www.w3.org/1999/xlink}href") or image.attrib["href"]
        leftwards = any(
            m.get("readingDirection", "").lower().startswith("right") for m in named(root, "svg", "metadata")
        )
        panels = _shapes(layers, "panel")
        ordered = all(details.get("rank", "").strip() for _, details in panels)
        if ordered:
            panels.sort(key=lambda panel: float(panel[1].get("rank")))
        bodies = [
            Box("body", bounds_of(points), character=details.get("idCharacter") or None)
            for points, details in _shapes(layers, "character")
        ]
        return Page(
            round(float(image.attrib["width"].removesuffix("px"))),
            round(float(image.attrib["height"].removesuffix("px"))),
            [Frame(canonical(points)) for points, _ in panels],
            _texts(_shapes(layers, "line"), _shapes(layers, "balloon")) + bodies,
            "rtl" if leftwards else "ltr",
            relative_name(name).rpartition("/")[2],
            # The 2013 release has no characters.
            ("frame", *(c for c, layer in (("text", "line"), ("body", "character")) if layer in layers)),
            ordered=ordered,
        )


def _shapes(layers: dict[str, list[Element]], kind: str) -> list[tuple[np.ndarray, Element]]:
    """Each polygon's points and its metadata, which lie inside it or after it."""
    shapes = []
    for polygon in (polygon for layer in layers.get(kind, ()) for polygon in named(layer, "polygon")):
        nearby = [*polygon.iterchildren("{*}*"), next(polygon.itersiblings("{*}*"), polygon)]
        shapes.append((points_in(polygon), next((e for e in nearby if local_name(e) == "metadata"), polygon)))
    return shapes


def _texts(lines: list[tuple[np.ndarray, Element]], balloons: list[tuple[np.ndarray, Element]]) -> list[Box]:
    """The lines of one balloon make one text, which keeps that balloon's outline."""
    outlines = {details.get("idBalloon"): points for points, details in balloons if len(points) > 2}
    blocks: dict[object, list[tuple[np.ndarray, str]]] = {}
    for number, (points, details) in enumerate(lines):
        blocks.setdefault(details.get("idBalloon") or number, []).append((points, text_in(details)))
    return [
        Box(
            "text",
            bounds_of(np.concatenate([p for p, _ in block])),
            text="\n".join(t for _, t in block).strip() or None,
            balloon=outlines.get(key),
        )
        for key, block in blocks.items()
    ]


def read(file: LabelFile) -> Iterator[Labels]:
    """A folder's SVG files make one book. The images lie in `Pages/`, in that folder or beside it."""
    folder = file.path.parent
    if pages := [page for path in file.group or [file.path] if (page := read_ebdtheque(path))]:
        places = (subfolder(folder, "pages"), sibling_folder(folder, "pages"))
        images = next((place for place in places if (place / pages[0].name).exists()), folder)
        yield Labels(file.path, folder if file.group else file.path.with_suffix(""), images, pages)
