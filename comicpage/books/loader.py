"""Opens whatever a user names as a book."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from PIL import ImageSequence

from comicpage.books.archives import Entry, open_archive
from comicpage.books.book import Book, PageImage
from comicpage.errors import KomawariError, require
from comicpage.io.images import NO_IMAGES, SUFFIXES, encoded, is_image, opened, upright_rgb, visible_files
from comicpage.io.names import is_stray, made_unique, natural_key, relative_name
from comicpage.progress import notify

ARCHIVES = {".cbz", ".zip", ".cbr", ".rar", ".cb7", ".7z", ".cbt", ".tar"}
OVERLAY_ENDING = ".frames.jpg"
COMIC_INFO = "comicinfo.xml"
SUBFILE_TYPE, REDUCED = 254, 1  # how a TIFF marks a thumbnail


@contextmanager
def open_books(inputs: Sequence[Path], direction: str | None = None) -> Iterator[Book]:
    """All the inputs as one book. Where two pages would share a name, every name starts from their common folder."""
    full = {Path(os.path.abspath(path)): path for path in inputs}  # noqa: PTH100 - a link keeps its own name
    with ExitStack() as stack:
        books = {path: _open(given, path.stem, direction, stack) for path, given in full.items()}
        if len(books) == 1:
            yield next(iter(books.values()))
            return
        images = [image for book in books.values() for image in book.images]
        if len({image.name.casefold() for image in images}) < len(images):
            # A lone image's name already holds its file's.
            homes = {path: path.parent if _is_loose(path) else path for path in books}
            root = os.path.commonpath(list(homes.values()))
            images = [
                replace(image, name=(homes[path].relative_to(root) / image.name).as_posix())
                for path, book in books.items()
                for image in book.images
            ]
        once = list({image.name: image for image in images}.values())  # a page named again inside its folder
        yield Book(next(iter(books.values())).title, once, [file for book in books.values() for file in book.files])


def _is_loose(path: Path) -> bool:
    return path.is_file() and container_of(path) is None


def container_of(path: Path) -> str | None:
    """By content, since many a .cbr is a ZIP."""
    with path.open("rb") as file:
        start = file.read(6)
    if start.startswith(b"%PDF") or (path.suffix.lower() == ".pdf" and not start.startswith((b"PK", b"Rar!"))):
        return "pdf"
    return "archive" if start.startswith((b"PK", b"Rar!", b"7z\xbc")) or path.suffix.lower() in ARCHIVES else None


def _open(path: Path, title: str, direction: str | None, stack: ExitStack) -> Book:
    require(path.exists(), f"{path}: no such file or folder; check the path")
    require(path.is_dir() or path.is_file(), f"{path}: is neither a file nor a folder")
    if path.is_dir():
        book, info = _folder(path)
    elif (kind := container_of(path)) == "pdf":
        from comicpage.books.pdf import open_pdf

        book, info = Book(title, [PageImage(n, f"{path}/{n}", read) for n, read in open_pdf(path, stack)], [path]), None
    elif kind:
        book, info = _archive(path, title, stack)
    else:
        book, info = Book(title, _pages_of_file(path, path.name), [path]), None
    require(bool(book.images), f"{path}: {NO_IMAGES}")
    if info:
        book.comic_info = info[1]()
    if info and book.comic_info and not direction:
        from comicpage.formats.comic_info import direction_in

        direction = direction_in(book.comic_info, info[0])
    for image in book.images:
        image.direction = direction or "ltr"
    return book


def _folder(folder: Path) -> tuple[Book, Entry | None]:
    files = visible_files(folder)
    if others := [file for file in files if file.suffix.lower() in (*ARCHIVES, ".pdf")]:
        hint = f"{folder}: holds {len(others)} archives or PDFs, such as {others[0].name}; name each as an input"
        require(any(map(is_image, files)), hint)
        notify(hint)
    pages = [file for file in files if is_image(file) and not file.name.endswith(OVERLAY_ENDING)]
    images = [image for file in pages for image in _pages_of_file(file, file.relative_to(folder).as_posix())]
    infos = [file for file in files if file.parent == folder and file.name.lower() == COMIC_INFO]
    book = Book(folder.resolve().name, images, pages + infos)
    return book, (str(infos[0]), infos[0].read_bytes) if infos else None


def _archive(path: Path, title: str, stack: ExitStack) -> tuple[Book, Entry | None]:
    def wanted(raw: str) -> bool:
        name = PurePosixPath(relative_name(raw))
        useful = name.suffix.lower() in (*SUFFIXES, ".acbf") or name.name.lower() == COMIC_INFO
        return useful and not any(map(is_stray, name.parts))

    entries = [(PurePosixPath(relative_name(raw)), read) for raw, read in open_archive(path, wanted, stack)]
    pages = sorted((entry for entry in entries if is_image(entry[0])), key=lambda entry: natural_key(entry[0]))
    names = made_unique(str(name) for name, _ in pages)

    def topmost(fits: Callable[[PurePosixPath], bool]) -> Entry | None:
        found = sorted((entry for entry in entries if fits(entry[0])), key=lambda entry: len(entry[0].parts))
        return (f"{path}/{found[0][0]}", found[0][1]) if found else None

    images = [PageImage(name, f"{path}/{name}", read) for name, (_, read) in zip(names, pages, strict=True)]
    book = Book(title, images, [path], acbf=topmost(lambda name: name.suffix.lower() == ".acbf"))
    return book, topmost(lambda name: name.name.lower() == COMIC_INFO)


def _pages_of_file(path: Path, name: str) -> list[PageImage]:
    numbers = []
    if path.suffix.lower() in (".tif", ".tiff"):
        with suppress(KomawariError), opened(path) as image:  # a broken one is named when its turn comes
            if image.format == "TIFF":
                sheets = enumerate(ImageSequence.Iterator(image))
                numbers = [number for number, sheet in sheets if not sheet.getexif().get(SUBFILE_TYPE, 0) & REDUCED]
    if len(numbers) < 2:
        return [PageImage(name, str(path), path)]
    return [PageImage(f"{name}/{n + 1:04d}.png", f"{path}, page {n + 1}", partial(_sheet, path, n)) for n in numbers]


def _sheet(path: Path, number: int) -> bytes:
    with opened(path, f"{path}, page {number + 1}") as image:
        image.seek(number)
        return encoded(upright_rgb(image), "PNG")
