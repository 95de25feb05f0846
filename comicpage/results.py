"""Our own JSON for found frames."""

from collections.abc import Iterable
from typing import Any

from comicpage.page import Frame, Page

FORMAT_VERSION = 1


def frame_to_json(frame: Frame) -> dict[str, Any]:
    return {"corners": frame.corners.round(2).tolist(), "score": round(frame.score, 4)}


def to_json(pages: Iterable[Page]) -> dict[str, Any]:
    records = [
        {
            "name": page.name,
            "width": page.width,
            "height": page.height,
            "direction": page.direction,
            "frames": [frame_to_json(frame) for frame in page.frames],
        }
        for page in pages
    ]
    return {"format_version": FORMAT_VERSION, "pages": records}
