"""Every format that can be written, and the checks on where it goes. Each is imported only when it is used."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from comicpage.books.book import Book
from comicpage.errors import require
from comicpage.formats.coco import to_coco
from comicpage.formats.kumiko import to_kumiko
from comicpage.formats.results import to_json
from comicpage.io.files import check_new_folder, json_bytes, new_folder, protect, write_bytes, write_json
from comicpage.io.images import SUFFIXES
from comicpage.io.names import file_names
from comicpage.page import Page

JSON = {"json": to_json, "coco": to_coco, "kumiko": to_kumiko}
BOOKS = ("cbz", "epub")
FOLDERS = ("labelled", "yolo", "yolo-segment", "manga109-set")
FORMATS = (*JSON, "manga109", *BOOKS, *FOLDERS)
BY_SUFFIX = {".cbz": "cbz", ".epub": "epub", ".xml": "manga109"}
NO_RESULTS = (*SUFFIXES, ".cbr", ".pdf", ".acbf")


@dataclass
class Destination:
    format: str
    path: Path | None  # None for standard output

    @classmethod
    def of(cls, name: str | None, path: Path | None) -> "Destination":
        """Without a format, the file's suffix chooses."""
        suffix = path.suffix.lower() if path else ""
        name = name or BY_SUFFIX.get(suffix, "json")
        require(path is not None or name not in (*BOOKS, *FOLDERS), f"--format {name} needs -o to say where")
        fits = name in FOLDERS or (BY_SUFFIX.get(suffix, name) == name and suffix not in NO_RESULTS)
        require(fits, f"{path}: is no name for a {name} file; change it, or --format")
        return cls(name, path)

    @property
    def needs_images(self) -> bool:
        return self.format in (*BOOKS, *FOLDERS)

    def check(self, inputs: Iterable[Path]) -> None:
        """Refuse, before the work starts, what would destroy a page or a folder's labels."""
        if not self.path:
            return
        protect(inputs, [self.path])
        if self.format in FOLDERS:
            check_new_folder(self.path)
            return
        require(not self.path.is_dir(), f"{self.path}: is a folder; name a file")
        labels = self.path.name.lower() == "annotations.json" and (self.path.parent / "images").is_dir()
        require(not (labels and self.path.exists()), f"{self.path}: holds a folder's labels; choose another output")

    def write(self, pages: list[Page], book: Book) -> None:
        if self.path and self.needs_images:
            _write_with_images(self.format, self.path, pages, book)
            return
        if self.format in JSON:
            content = json_bytes(JSON[self.format](pages))
        else:
            from comicpage.formats.manga109 import to_manga109

            content = to_manga109(pages, book.title)
        if self.path:
            write_bytes(self.path, content)
        else:
            sys.stdout.flush()
            sys.stdout.buffer.write(content)
            sys.stdout.flush()


def _write_with_images(name: str, path: Path, pages: list[Page], book: Book) -> None:
    from comicpage.formats import acbf, epub, manga109, yolo

    if name.startswith("yolo"):
        yolo.write_yolo(path, pages, book, segments=name == "yolo-segment")
    else:
        writers = {"cbz": acbf.write_cbz, "epub": epub.write_epub, "manga109-set": manga109.write_manga109_set}
        writers.get(name, _write_labelled)(path, pages, book)


def _write_labelled(path: Path, pages: list[Page], book: Book) -> None:
    named = [replace(page, name=name) for page, name in zip(pages, file_names(p.name for p in pages), strict=True)]
    with new_folder(path) as root:
        for page, copy in zip(pages, named, strict=True):
            write_bytes(root / "images" / copy.name, book.image(page.name).content())
        write_json(root / "annotations.json", to_coco(named))
