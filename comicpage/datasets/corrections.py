"""A book's corrected pages, kept as a labelled folder."""

import hashlib
import threading
from dataclasses import replace
from pathlib import Path

import cv2
from filelock import FileLock

from comicpage.books.book import Book, PageImage
from comicpage.errors import KomawariError, first_line, require
from comicpage.formats.coco import DESCRIPTION, from_coco, to_coco
from comicpage.formats.reading import LABELS
from comicpage.formats.results import page_to_json
from comicpage.io.files import check_new_folder, json_bytes, read_json, write_bytes, write_json
from comicpage.io.names import file_names
from comicpage.page import Page


class StaleRevision(KomawariError):
    """Someone else has saved the page since it was read."""


def default_folder(book: Path) -> Path:
    path = book.resolve()
    return path.with_name(f"{path.name}.labels")


def revision_of(page: Page | None) -> str:
    return hashlib.sha256(json_bytes(page_to_json(page))).hexdigest()[:16] if page else ""


class Corrections:
    """The file is read again whenever it changes, so several programs may share the folder."""

    def __init__(self, folder: Path, book: Book) -> None:
        self.folder, self.path = folder, folder / LABELS
        names = [image.name for image in book.images]
        self.files = dict(zip(names, file_names(names), strict=True))
        self._lock = threading.RLock()
        self._stamp: tuple[int, ...] | None = None
        self._pages: dict[str, Page] = {}
        if not (self.path.exists() or (folder / ".lock").exists()):  # a first save may have been cut short
            check_new_folder(folder)
        self._stored()

    def peek(self, image: PageImage) -> Page | None:
        """The page's labels, without a look at whether they were made for this very image."""
        page = self._stored().get(self.files[image.name])
        return page and replace(page, name=image.name)

    def get(self, image: PageImage) -> Page | None:
        page, copy = self.peek(image), self._copy_of(image)
        if page and copy.content() != image.content():  # a PDF may render a little differently
            old, new = copy.pixels(), image.pixels()
            alike = old.shape == new.shape and cv2.norm(old, new, cv2.NORM_L1) < 3 * old.size
            require(alike, f"{copy.where}: was corrected for another image than {image.where}; use another folder")
        return page

    def put(self, image: PageImage, page: Page, revision: str) -> str:
        """Store a page if `revision` is still the stored one, and return the new revision."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock, FileLock(self.folder / ".lock", timeout=30):
                stored = self.get(image)
                if revision_of(stored) != revision:
                    raise StaleRevision(f"{image.name}: was changed elsewhere since it was opened here")
                file = self.files[image.name]
                if not stored:
                    write_bytes(self.folder / "images" / file, image.content())
                pages = self._stored() | {file: replace(page, name=file)}
                in_order = dict.fromkeys(name for name in (*self.files.values(), *pages) if name in pages)
                write_json(self.path, to_coco((pages[name] for name in in_order), scores=False))
                return revision_of(self.peek(image))
        except OSError as error:
            raise KomawariError(f"{self.folder}: cannot write: {first_line(error)}; choose another --labels") from error

    def _copy_of(self, image: PageImage) -> PageImage:
        path = self.folder / "images" / self.files[image.name]
        return PageImage(image.name, str(path), path)

    def _stored(self) -> dict[str, Page]:
        with self._lock:
            if not self.path.exists():
                return {}
            status = self.path.stat()
            if (stamp := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._stamp:
                coco = read_json(self.path)
                pages = from_coco(coco, self.path)
                require(
                    (coco.get("info") or {}).get("description") == DESCRIPTION,
                    f"{self.path}: is another tool's, and saving would drop what we do not read; work on a copy from "
                    "`komawari convert --format labelled`",
                )
                self._pages, self._stamp = {page.name: page for page in pages}, stamp
            return self._pages
