"""Our own JSON, which holds all that a page does."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from comicpage.books.book import Book
from comicpage.books.covers import cover_names
from comicpage.formats.labels import LabelFile, Labels
from comicpage.io.files import check_version, json_bytes, optional_int, read_as
from comicpage.page import Bounds, Box, Frame, Line, Page, plan_views

FORMAT_VERSION = 1


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _rounded(bounds: Bounds) -> list[float]:
    return [round(float(value), 2) for value in bounds]


def frame_to_json(frame: Frame) -> dict[str, Any]:
    record = {"corners": frame.corners.round(2).tolist(), "score": round(frame.score, 4)}
    return record | _given(tags=list(frame.tags), layer=frame.layer, link=frame.link)


def box_to_json(box: Box) -> dict[str, Any]:
    record = {"category": box.category, "bounds": _rounded(box.bounds), "score": round(box.score, 4)}
    balloon = None if box.balloon is None else box.balloon.round(2).tolist()
    given = _given(text=box.text, kind=box.kind, character=box.character, balloon=balloon, link=box.link)
    return record | {"frame": box.frame} | given | words_to_json(box)


def words_to_json(box: Box) -> dict[str, Any]:
    """What reading a text adds besides its string. COCO holds it in the same way."""
    lines = [{"corners": line.corners.round(2).tolist(), "text": line.text} for line in box.lines]
    return _given(lines=lines, unread=box.unread)


def words_from_json(record: dict[str, Any]) -> dict[str, Any]:
    lines = tuple(Line(line["corners"], line["text"]) for line in record.get("lines") or ())
    return {"lines": lines, "unread": record.get("unread")}


def page_to_json(page: Page) -> dict[str, Any]:
    record = {
        "name": page.name,
        "width": page.width,
        "height": page.height,
        "direction": page.direction,
        "labelled": list(page.labelled),
        "frames": [frame_to_json(frame) for frame in page.frames],
        "boxes": [box_to_json(box) for box in page.boxes],
    }
    if page.confidence is not None:
        record["confidence"] = round(page.confidence, 4)
    if page.strip_top is not None:
        record["strip_top"] = page.strip_top
    ignore, ignore_text = (list(map(_rounded, regions)) for regions in (page.ignore, page.ignore_text))
    return record | _given(ignore=ignore, ignore_text=ignore_text, checked=page.checked)


def to_json(pages: Iterable[Page]) -> dict[str, Any]:
    """The content of a results file, ready for `json.dumps`. Coordinates are pixels, rounded to two places."""
    return {"format_version": FORMAT_VERSION, "pages": [page_to_json(page) for page in pages]}


def from_json(content: Any, path: Path) -> list[Page]:
    """The pages of a parsed results file. `path` is for messages."""
    with read_as("Komawari's JSON", path):
        check_version(path, content["format_version"], FORMAT_VERSION)
        return [page_from_json(record) for record in content["pages"]]


def page_from_json(record: dict[str, Any]) -> Page:
    """One entry of `pages`. A malformed one raises `KeyError`, `TypeError` or `ValueError`."""
    frames = [
        Frame(
            frame["corners"],
            float(frame.get("score", 1)),
            tuple(frame.get("tags", ())),
            int(frame.get("layer", 0)),
            optional_int(frame.get("link")),
        )
        for frame in record["frames"]
    ]
    boxes = [
        Box(
            box["category"],
            _bounds(box["bounds"]),
            float(box.get("score", 1)),
            **{key: box.get(key) for key in ("text", "kind", "character", "frame", "balloon")},
            link=optional_int(box.get("link")),
            **words_from_json(box),
        )
        for box in record.get("boxes", ())
    ]
    return Page(
        int(record["width"]),
        int(record["height"]),
        frames,
        boxes,
        record.get("direction", "ltr"),
        str(record["name"]),
        tuple(record.get("labelled", ["frame"])),
        [_bounds(bounds) for bounds in record.get("ignore", ())],
        checked=bool(record.get("checked")),
        ignore_text=[_bounds(bounds) for bounds in record.get("ignore_text", ())],
        confidence=float(record["confidence"]) if "confidence" in record else None,
        strip_top=optional_int(record.get("strip_top")),
    )


def _bounds(values: list[float]) -> Bounds:
    x0, y0, x1, y1 = map(float, values)
    return x0, y0, x1, y1


def read(file: LabelFile) -> Iterator[Labels]:
    if isinstance(file.json, dict) and "pages" in file.json:
        yield file.labels(from_json(file.json, file.path))


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    content = to_json(pages)
    if device := book.device:
        covers = cover_names([page.name for page in pages], book)
        for page, record in zip(pages, content["pages"], strict=True):
            record["views"] = [_rounded(view.bounds) for view in plan_views(page, device.size, page.name in covers)]
    file.write(json_bytes(content))
