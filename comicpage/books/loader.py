"""Opens whatever a user names as a book."""

import io
import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from comicpage.books.archives import LimitExceeded, Unpacker
from comicpage.books.book import Book, PageImage, Volume
from comicpage.books.entries import Entry, Scratch
from comicpage.books.kinds import EPUB_CONTAINER, Kind, container_of, is_description, is_ignored, kind_of
from comicpage.books.metadata import Metadata, from_acbf_file, from_comic_info
from comicpage.books.page_order import page_key
from comicpage.errors import KomawariError, require
from comicpage.io.folders import visible_files
from comicpage.io.images import NO_IMAGES, encoded, opened, tiff_pages, upright_rgb
from comicpage.io.names import from_common_folder, made_unique, relative_name


@contextmanager
def open_books(
    inputs: Sequence[Path],
    direction: str | None = None,
    files: Callable[[Path], list[Path]] = visible_files,
) -> Iterator[Book]:
    """Open all the inputs as one book, whose pages can be read inside the block.

    Whatever could be a page but cannot be read is listed as one, and raises `KomawariError` when it is read. Where two
    pages would share a name, every name starts from the inputs' common folder.

    Args:
        inputs: Images, folders, archives, PDF and EPUB files.
        direction: "ltr" or "rtl", in place of what the books say.
        files: Lists those of a folder that belong to the book.

    Example:
        >>> with open_books([Path("book.cbz")]) as book:
        ...     pixels = book.images[0].pixels()
    """
    full = {Path(os.path.abspath(path)): path for path in inputs}  # noqa: PTH100 - a link keeps its own name
    with ExitStack() as stack:
        scratch = Scratch(stack)
        books = {path: _Loader(stack, scratch).load(given, files, len(full) == 1) for path, given in full.items()}
        book = next(iter(books.values())) if len(books) == 1 else _as_one_book(books)
        for volume in book.volumes:
            volume.turn(direction or volume.metadata.direction or "ltr")
            volume.forced = bool(direction)
        yield book


def _as_one_book(books: dict[Path, Book]) -> Book:
    readable = (path for path, book in books.items() if book.volumes[0].separate)
    loose = {path for path in readable if path.is_file() and not container_of(path)}
    images = [image for book in books.values() for image in book.images]
    if len({image.name.casefold() for image in images}) < len(images):
        homes = {path: path.parent if path in loose else path for path in books}  # a lone image's name holds its file's
        for book, folder in zip(books.values(), from_common_folder(list(homes.values())), strict=True):
            for image in book.images:
                image.name = (folder / image.name).as_posix()
    once = list({image.name: image for image in images}.values())  # a page named again inside its folder
    title = next(iter(books.values())).title
    # The lone images are the pages of one book. Being first, it also stands for the whole, which has no metadata.
    pages = [image for path, book in books.items() if path in loose for image in book.images]
    volumes = [Volume(f"{pages[0].where} and the other images" if pages else title, images=pages)]
    volumes += [volume for path, book in books.items() if path not in loose for volume in book.volumes]
    kept = set(once)
    for volume in volumes:
        volume.images = [image for image in volume.images if image in kept]
    return Book(title, once, [file for book in books.values() for file in book.files], volumes)


class _Loader:
    """Gathers the pages of one input, and of all that lies inside it."""

    def __init__(self, stack: ExitStack, scratch: Scratch) -> None:
        self.stack, self.scratch = stack, scratch
        self.book = Book("", [])

    def load(self, path: Path, listed: Callable[[Path], list[Path]], alone: bool) -> Book:
        """Among other inputs, one that cannot be opened is listed as a page, as it is inside a folder."""
        require(path.exists(), f"{path}: no such file or folder; check the path")
        require(path.is_dir() or path.is_file(), f"{path}: is neither a file nor a folder")
        try:
            return self._load(path, listed)
        except KomawariError as error:
            if alone:
                raise
            page = _page(Entry.unreadable(path.resolve().name, str(path), error))
            return Book(path.stem, [page], [path], [Volume(str(path), images=[page], separate=False)])

    def _load(self, path: Path, listed: Callable[[Path], list[Path]]) -> Book:
        book, volume = self.book, self._volume(str(path), None)
        if path.is_dir():
            book.title = path.resolve().name
            names = sorted((file.relative_to(path) for file in listed(path)), key=page_key)
            self._add_files([entry_at(path / name, name.as_posix()) for name in names], "", volume)
        else:
            book.title, book.files, entry = path.stem, [path], Entry.on_disk(path, path.name)
            if kind := container_of(path):
                self._add_container(entry, kind, "", volume, None, 0)
            else:
                self._add_image(entry, volume)
        require(bool(book.images), f"{path}: {NO_IMAGES}")
        for image, name in zip(book.images, made_unique(image.name for image in book.images), strict=True):
            image.name = name  # a folder in an archive may bear the name of an archive beside it
        return book

    def _volume(self, where: str, outer: Volume | None, separate: bool = True) -> Volume:
        """A part of a book has the language and the direction of the whole, unless it says otherwise."""
        around = outer.metadata if outer else Metadata()
        volume = Volume(where, replace(around, title="", authors=()))
        volume.separate = separate
        self.book.volumes.append(volume)
        return volume

    def _add_files(
        self, entries: list[Entry], top: str, volume: Volume, unpacker: Unpacker | None = None, depth: int = 0
    ) -> None:
        """Add the files of one folder or archive, in order. All their names start with `top`."""
        volumes = self._described(entries, top, volume, in_archive=bool(unpacker))
        kinds = [kind_of(entry) for entry in entries]
        if unpacker:
            unpacker.expect(entry for entry, kind in zip(entries, kinds, strict=True) if kind is Kind.ARCHIVE)
        for entry, kind in zip(entries, kinds, strict=True):
            owner = _nearest(volumes, entry.name) or volume
            if entry.path and (kind is not Kind.OTHER or entry in (owner.comic_info, owner.acbf)):
                self.book.files.append(entry.path)
            if kind is Kind.OTHER:
                self.book.others.append(entry)
            elif kind is Kind.PAGE:
                self._add_image(entry, owner, unpacker)
            else:
                try:
                    self._add_container(
                        entry, kind, f"{entry.name}/", self._volume(entry.where, owner), unpacker, depth
                    )
                except KomawariError as error:
                    if unpacker and isinstance(error, LimitExceeded):
                        raise
                    self._add(_page(Entry.unreadable(entry.name, entry.where, error)), owner)

    def _described(self, entries: list[Entry], top: str, volume: Volume, in_archive: bool) -> dict[str, Volume]:
        """The volume of each folder that has a ComicInfo.xml or an ACBF file."""
        found: dict[str, dict[str, Entry]] = {}
        for entry in (entry for entry in entries if not is_ignored(entry.name)):
            folder, name = posixpath.split(entry.name)
            if is_description(name):
                found.setdefault(folder, {}).setdefault(name.lower().rpartition(".")[2], entry)
        volumes: dict[str, Volume] = {}
        for folder, files in sorted(found.items(), key=lambda item: len(item[0])):
            if folder == top.rstrip("/") or (in_archive and len(found) == 1):  # many an archive wraps all in a folder
                own = volume
            else:
                where = posixpath.dirname(next(iter(files.values())).where)
                own = self._volume(where, _nearest(volumes, folder) or volume, separate=not in_archive)
            volumes[folder], own.comic_info, own.acbf = own, files.get("xml"), files.get("acbf")
            if own.acbf:
                own.metadata = from_acbf_file(own.acbf).over(own.metadata)
            if own.comic_info:
                own.metadata = from_comic_info(own.comic_info).over(own.metadata)
        return volumes

    def _add_container(
        self, entry: Entry, kind: Kind, top: str, volume: Volume, unpacker: Unpacker | None, depth: int
    ) -> None:
        if kind is Kind.PDF:
            self._add_pdf(entry, top, volume)
            return
        unpacker = unpacker or Unpacker(entry.path or Path(), self.scratch)
        entries = _in_order(unpacker.open(entry, depth))
        if any(inner.name == EPUB_CONTAINER for inner in entries):
            from comicpage.books.spine import read_spine

            pages, metadata = read_spine(entries, entry.where)
            volume.metadata = metadata.over(volume.metadata)
            for page in pages:
                self._add_image(replace(page, name=top + page.name), volume, unpacker)
            return
        if not top:
            self.book.is_archive, self.book.comment = True, unpacker.comment
        self._add_files([replace(inner, name=top + inner.name) for inner in entries], top, volume, unpacker, depth + 1)

    def _add_pdf(self, entry: Entry, top: str, volume: Volume) -> None:
        from comicpage.books.pdf import Document

        document = self.stack.enter_context(closing(Document(entry)))
        volume.metadata = document.metadata.over(volume.metadata)
        for number in range(document.pages):
            name = f"{number + 1:04d}.jpg"
            self._add(
                PageImage(top + name, f"{entry.where}/{name}", partial(document.render, number), rendered=True), volume
            )

    def _add_image(self, entry: Entry, volume: Volume, unpacker: Unpacker | None = None) -> None:
        if len(numbers := _tiff_pages(entry)) < 2:
            self._add(_page(entry), volume)
            return
        if unpacker:  # or it would be unpacked again for each page
            unpacker.expect([entry])
            entry = self.scratch.keep(entry)
        for number in numbers:
            name, where = f"{entry.name}/{number + 1:04d}.png", f"{entry.where}, page {number + 1}"
            self._add(PageImage(name, where, partial(_tiff_page, entry, number, where)), volume)

    def _add(self, image: PageImage, volume: Volume) -> None:
        self.book.images.append(image)
        volume.images.append(image)


def _page(entry: Entry) -> PageImage:
    return PageImage(entry.name, entry.where, entry.path or entry.read, record=entry.record)


def entry_at(path: Path, name: str) -> Entry:
    """What a folder lists, which may be no file that can be read."""
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises where a folder is closed to us
        return Entry.on_disk(path, name)
    cause = "is a link that leads nowhere" if os.path.islink(path) else "cannot be read"  # noqa: PTH114
    return Entry.unreadable(name, str(path), KomawariError(f"{path}: {cause}"))


def _in_order(entries: list[Entry]) -> list[Entry]:
    """In the order of pages, under names that are relative and distinct. A folder's name keeps its slash."""
    folders = {f"{name}/": e for e in entries if e.name.endswith(("/", "\\")) and (name := relative_name(e.name))}
    files = [(relative_name(e.name) or "unnamed", e) for e in entries if not e.name.endswith(("/", "\\"))]
    files.sort(key=lambda file: page_key(PurePosixPath(file[0])))
    named = zip(made_unique(name for name, _ in files), (entry for _, entry in files), strict=True)
    return [replace(entry, name=name) for name, entry in (*folders.items(), *named)]


def _nearest(volumes: dict[str, Volume], name: str) -> Volume | None:
    folders = ("" if folder == "." else folder for folder in map(str, PurePosixPath(name).parents))
    return next((volumes[folder] for folder in folders if folder in volumes), None)


def _tiff_pages(entry: Entry) -> list[int]:
    """The numbers of a TIFF's images, less its thumbnails. A broken one is named when its turn comes."""
    if entry.name.lower().endswith((".tif", ".tiff")):
        with suppress(KomawariError), opened(entry.path or io.BytesIO(entry.read())) as image:
            return tiff_pages(image)
    return []


def _tiff_page(entry: Entry, number: int, where: str) -> bytes:
    with opened(entry.path or io.BytesIO(entry.read()), where) as image:
        image.seek(number)
        return encoded(upright_rgb(image), "PNG")
