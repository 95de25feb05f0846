"""A COCO file of ours that is changed a page at a time."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from comicpage.errors import require
from comicpage.formats.coco import DESCRIPTION, from_coco, to_coco
from comicpage.io.files import read_json, write_bytes
from comicpage.page import Page

LISTS = ("images", "annotations")


class CocoFile:
    """Keeps each page's records as JSON text, so that a save encodes one page however many the file has.

    Whoever shares the file with another program locks it, from `refresh` to `save`.

    Attributes:
        pages: By name, as they are stored.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.pages: dict[str, Page] = {}
        self._records: dict[str, tuple[bytes, bytes]] = {}  # each page's image record, and its annotations
        self._stamp: tuple[int, ...] | None = None
        self._last_id = 0

    def refresh(self) -> bool:
        """Read the file again if another program has changed it, and return whether one has."""
        if (stamp := self._stamp_now()) == self._stamp:
            return False
        coco = read_json(self.path) if stamp else to_coco([])
        pages = from_coco(coco, self.path)
        require(
            (coco.get("info") or {}).get("description") == DESCRIPTION,
            f"{self.path}: is another tool's, and saving would drop what we do not read; work on a copy from "
            "`komawari convert --format labelled`",
        )
        self.pages, self._last_id, self._stamp = {page.name: page for page in pages}, 0, stamp
        self._records = self._encoded(pages)
        return True

    def save(self, changes: dict[str, Page | None], order: Iterable[str] = ()) -> None:
        """Store or, for None, remove these pages. Those named in `order` come first. An empty file is removed."""
        changed = [page for page in changes.values() if page]
        records = {name: own for name, own in self._records.items() if name not in changes} | self._encoded(changed)
        names = [name for name in dict.fromkeys([*order, *records]) if name in records]
        if names:
            head = json.dumps({key: value for key, value in to_coco([]).items() if key not in LISTS}).encode()[:-1]
            images, annotations = (b", ".join(filter(None, (records[n][part] for n in names))) for part in (0, 1))
            write_bytes(self.path, b'%b, "images": [%b], "annotations": [%b]}\n' % (head, images, annotations))
        else:
            self.path.unlink(missing_ok=True)
        pages = self.pages | {page.name: page for page in from_coco(to_coco(changed, scores=False), self.path)}
        self.pages, self._records, self._stamp = {name: pages[name] for name in names}, records, self._stamp_now()

    def _encoded(self, pages: list[Page]) -> dict[str, tuple[bytes, bytes]]:
        """With ids that no other record has."""
        coco, offset = to_coco(pages, scores=False), self._last_id
        self._last_id += max(len(coco[key]) for key in LISTS)
        annotations: dict[int, list[dict[str, Any]]] = defaultdict(list)
        for record in coco["annotations"]:
            ids = {key: record[key] + offset for key in ("id", "image_id")}
            annotations[record["image_id"]].append(record | ids)
        return {
            image["file_name"]: (
                json.dumps(image | {"id": image["id"] + offset}).encode(),
                json.dumps(annotations[image["id"]])[1:-1].encode(),
            )
            for image in coco["images"]
        }

    def _stamp_now(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
