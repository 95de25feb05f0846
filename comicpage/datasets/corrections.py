"""A book's corrected pages, kept as a labelled folder."""

import hashlib
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
from filelock import FileLock

from comicpage.books.book import Book, PageImage
from comicpage.books.direction import turned
from comicpage.books.kinds import CORRECTIONS_ENDING
from comicpage.datasets.coco_file import CocoFile
from comicpage.datasets.labelled import fitted
from comicpage.errors import KomawariError, first_line, require
from comicpage.formats.registry import LABELS
from comicpage.formats.results import page_to_json
from comicpage.io.files import (
    check_new_folder,
    check_version,
    json_bytes,
    name_with,
    read_as,
    read_json,
    remove_scratch,
    write_bytes,
    write_json,
)
from comicpage.io.names import file_names, made_unique
from comicpage.page import DIRECTIONS, Page
from comicpage.script import name_of

SETTINGS, SETTINGS_VERSION = "book.json", 1  # what holds for the whole book
ALIKE_BELOW = 3  # mean difference in grey levels
THUMBNAIL = (128, 128)  # at which two renderings of different sizes are compared


class StaleRevision(KomawariError):
    """Someone else has saved the page since it was read."""


def default_folder(book: Path) -> Path:
    """`book.cbz.labels`, beside the book."""
    path = book.resolve()
    return path.with_name(name_with(path.name, CORRECTIONS_ENDING))


def holds_corrections(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (LABELS, SETTINGS))


def revision_of(page: Page | None) -> str:
    """A short hash of a page's labels; empty for none."""
    return hashlib.sha256(json_bytes(page_to_json(page))).hexdigest()[:16] if page else ""


class Corrections:
    """The corrected pages of a book. The file is read again whenever it changes, so programs may share the folder.

    The folder holds a copy of each corrected image, by which a page is found again after it was renamed.
    """

    def __init__(self, folder: Path, book: Book) -> None:
        self.folder, self.path, self._book = folder, folder / LABELS, book
        self._names = dict(zip(book.images, file_names(image.name for image in book.images), strict=True))
        self._lock = threading.RLock()
        self._stored = CocoFile(self.path)  # its pages bear the names of their copies
        self._files: dict[PageImage, str] = {}  # those names, for the book's images
        self._digests: dict[PageImage | str, bytes | None] = {}
        if not (holds_corrections(folder) or (folder / ".lock").exists()):  # a first save may have been cut short
            check_new_folder(folder)
        self._refresh()

    @property
    def _pages(self) -> dict[str, Page]:
        return self._stored.pages

    @property
    def direction(self) -> str | None:
        """The book's, if the user has set it."""
        if not (path := self.folder / SETTINGS).is_file():
            return None
        with read_as("a book's settings", path):
            settings = read_json(path)
            check_version(path, settings["format_version"], SETTINGS_VERSION)
            require(settings["direction"] in DIRECTIONS, f"{path}: its direction must be ltr or rtl")
            return settings["direction"]

    def turn(self, direction: str) -> None:
        """Set the book's direction, and turn its corrected pages."""
        with self._writing():
            pages = [self._pages[file] for file in self._files.values()]
            if changes := {page.name: turned(page, direction) for page in pages if page.direction != direction}:
                self._save(dict(changes), self._files)
            write_json(self.folder / SETTINGS, {"format_version": SETTINGS_VERSION, "direction": direction})

    def checked(self) -> dict[PageImage, bool]:
        """For each corrected page, whether it is checked."""
        with self._lock:
            self._refresh()
            return {image: self._pages[file].checked for image, file in self._files.items()}

    def names(self) -> list[str]:
        """Those that the book's people have been given, the most used first."""
        with self._lock:
            self._refresh()
            used = Counter(name_of(box) for file in self._files.values() for box in self._pages[file].boxes)
            return [name for name, _ in used.most_common() if name]

    def peek(self, image: PageImage) -> Page | None:
        """The page's labels, without a look at whether an image that has changed still fits them."""
        with self._lock:
            self._refresh()
            return replace(self._pages[self._files[image]], name=image.name) if image in self._files else None

    def get(self, image: PageImage) -> Page | None:
        """The page's labels, if it has any. Raises `KomawariError` if another image has taken its name."""
        with self._lock:
            if not (page := self.peek(image)):
                return None
            copy = self._copy(self._files[image])
        if copy.content() != image.content():  # saved again, or rendered a little differently
            require(
                _alike(copy, image),
                f"{copy.where}: was corrected for another image than {image.where}; use another folder",
            )
            return fitted(page, image, image.size())
        return page

    def unused(self) -> list[str]:
        """The names of the corrected pages that are not in this book."""
        with self._lock:
            self._refresh()
            return sorted(self._pages.keys() - self._files.values())

    def put(self, image: PageImage, page: Page | None, revision: str) -> str:
        """Store a page, or for None forget it, if `revision` is still the stored one. Returns the new revision."""
        with self._writing():
            if revision_of(self.get(image)) != revision:
                raise StaleRevision(f"{image.name}: was changed elsewhere since it was opened here")
            if page:
                self._store(image, page)
            elif file := self._files.get(image):
                self._save({file: None}, {other: own for other, own in self._files.items() if other is not image})
                if file == file_names([file])[0]:  # a name in an edited file could lead anywhere
                    (self.folder / "images" / file).unlink(missing_ok=True)
            return revision_of(self.peek(image))

    def _store(self, image: PageImage, page: Page) -> None:
        file = self._files.get(image) or made_unique([*self._pages, self._names[image]], str.casefold)[-1]
        copy, old = self.folder / "images" / file, self._pages.get(file)
        if not old or (old.width, old.height) != (page.width, page.height):
            remove_scratch([copy])
            write_bytes(copy, image.content())
            self._digests.pop(file, None)
        self._save({file: replace(page, name=file)}, self._files | {image: file})

    def _save(self, changes: dict[str, Page | None], files: dict[PageImage, str]) -> None:
        remove_scratch([self.path])
        self._stored.save(changes, order=(files[image] for image in self._book.images if image in files))
        self._files = files

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock, FileLock(self.folder / ".lock", timeout=30):
                self._refresh()
                yield
        except OSError as error:
            raise KomawariError(f"{self.folder}: cannot write: {first_line(error)}; choose another --labels") from error

    def _copy(self, file: str) -> PageImage:
        path = self.folder / "images" / file
        return PageImage(file, str(path), path)

    def _refresh(self) -> None:
        if self._stored.refresh():
            self._files = self._matched()

    def _matched(self) -> dict[PageImage, str]:
        """By name and content, then by content alone, then by name alone. Only the second reads the whole book."""
        named = {file: image for image, file in self._names.items() if file in self._pages}
        files = {image: file for file, image in named.items() if self._digest(image) == self._digest(file)}
        if lost := sorted(self._pages.keys() - files.values()):
            free = defaultdict(list)
            for image in self._book.images:
                if image not in files and self._digest(image):
                    free[self._digest(image)].append(image)
            files |= {free[self._digest(file)].pop(0): file for file in lost if free[self._digest(file)]}
        for file in sorted(self._pages.keys() - files.values()):
            if namesake := named.get(file) or self._book.find(file):
                files.setdefault(namesake, file)
        return files

    def _digest(self, source: PageImage | str) -> bytes | None:
        """Of one of the book's images, or of a copy; None if it cannot be read."""
        if source not in self._digests:
            try:
                content = (self._copy(source) if isinstance(source, str) else source).content()
                self._digests[source] = hashlib.sha256(content).digest()
            except KomawariError:
                self._digests[source] = None
        return self._digests[source]


def _alike(copy: PageImage, image: PageImage) -> bool:
    old, new = copy.pixels(), image.pixels()
    if image.rendered and old.shape != new.shape:
        old, new = (cv2.resize(pixels, THUMBNAIL, interpolation=cv2.INTER_AREA) for pixels in (old, new))
    return old.shape == new.shape and cv2.norm(old, new, cv2.NORM_L1) < ALIKE_BELOW * old.size
