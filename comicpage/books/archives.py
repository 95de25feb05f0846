"""Opens archives of any kind, also inside one another, within limits on what they unpack to."""

import locale
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from comicpage.books.entries import BLOCK, Entry, Scratch, Window
from comicpage.books.kinds import OTHER_ARCHIVE_STARTS, ZIP_START
from comicpage.books.zips import has_usual_methods, open_zip, zip_entries
from comicpage.errors import KomawariError, first_line, require
from comicpage.io.names import decode_names
from comicpage.runtime.threads import SharedContext

DEEPEST = 3  # archives inside the outermost one, each inside the last
MOST_ENTRIES = 100_000  # in the archives inside it
LARGEST_UNPACKED = 64 * 10**9  # bytes
# Images hardly compress, so an archive that unpacks to more than this is no book.
ALWAYS_UNPACKED, LARGEST_RATIO = 10**9, 100
RAR, RAR4, RAR4_FLAGS, RAR4_SOLID = b"Rar!", b"Rar!\x1a\x07\x00", 10, 0x8


class LimitExceeded(KomawariError):
    """Ends the reading of the outermost archive, where other errors cost only one entry."""


class Unpacker:
    """Opens one archive on disk and those inside it, and counts what they unpack to."""

    def __init__(self, path: Path, scratch: Scratch) -> None:
        self.path, self.scratch, self.comment = path, scratch, b""
        self._limit = min(LARGEST_UNPACKED, ALWAYS_UNPACKED + LARGEST_RATIO * path.stat().st_size)
        self._bytes = self._entries = 0

    def open(self, archive: Entry, depth: int) -> list[Entry]:
        """An archive's entries, in its own order and under its own names. `depth` is 0 for the outermost."""
        where = archive.where
        require(depth <= DEEPEST, f"{where}: is beyond the limit of {DEEPEST} archives inside an archive; unpack it")
        file = Window.of(archive.path) if archive.path else self.scratch.store(archive.blocks(), where)
        start = file.read(16)
        if start.startswith(ZIP_START) or (not start.startswith(OTHER_ARCHIVE_STARTS) and _is_zip(file)):
            zipped = open_zip(file, where)
            if depth:
                self._count(sum(record.file_size for record in zipped.infolist()), len(zipped.infolist()))
            else:
                self.comment = zipped.comment
            if has_usual_methods(zipped):
                return zip_entries(zipped, where)
        solid = start.startswith(RAR4) and len(start) > RAR4_FLAGS and start[RAR4_FLAGS] & RAR4_SOLID
        with _as_path(archive, file) as path:
            # libarchive streams, and saves what it can of a cut archive, but reads no solid RAR 4.
            if solid or (start.startswith(RAR) and not _libarchive()):
                return self._rar(path, where)
            return self._streamed(path, where)

    def expect(self, inner: Iterable[Entry]) -> None:
        """Count the entries that will go into the scratch file, before the first of them does."""
        self._count(sum(entry.size for entry in inner), 0)

    def _count(self, size: int, entries: int) -> None:
        self._bytes, self._entries = self._bytes + size, self._entries + entries
        if self._bytes > self._limit:
            raise LimitExceeded(
                f"{self.path}: unpacks to more than {self._limit / 1e9:.1f} GB, the limit for an archive of its size; "
                "unpack or split it yourself"
            )
        if self._entries > MOST_ENTRIES:
            raise LimitExceeded(f"{self.path}: is above the limit of {MOST_ENTRIES:,} files; split it")

    def _streamed(self, path: Path, where: str) -> list[Entry]:
        if not (libarchive := _libarchive()):
            raise KomawariError(
                f"{where}: is no usual ZIP or RAR, and other archives need libarchive: apt install libarchive13, brew "
                "install libarchive, or set LIBARCHIVE to the library's path"
            )
        found: list[tuple[str | bytes, Window | str]] = []  # each name, with the content or why there is none
        try:
            with _unicode_names, libarchive.file_reader(str(path)) as archive:
                for record in (record for record in archive if not record.isdir):
                    self._count(record.size or 0, 1)
                    try:
                        if record.islnk or record.issym:
                            content = dict(found).get(record.linkpath, "is a link to a file outside the archive")
                        else:
                            content = self.scratch.store(self._counted(record), where)
                    except libarchive.ArchiveError as error:
                        content = f"is damaged or encrypted ({first_line(Exception(error.msg))})"
                    found.append((record.pathname or "", content))
        except libarchive.ArchiveError as error:
            cause = first_line(Exception(error.msg))
            require(bool(found), f"{where}: not an archive that can be read ({cause})")
            found.append(("(the rest)", f"is lost, since the archive breaks off ({cause})"))
        return _entries(found, where)

    def _counted(self, record: Any) -> Iterator[bytes]:
        """A record's blocks. Some archives declare no size."""
        declared = record.size or 0
        for block in record.get_blocks(BLOCK):
            self._count(max(0, len(block) - declared), 0)
            declared = max(0, declared - len(block))
            yield block

    def _rar(self, path: Path, where: str) -> list[Entry]:
        from comicpage.books.rar import rar_files

        found: list[tuple[str | bytes, Window | str]] = [
            (name, content if isinstance(content, str) else self.scratch.store([content], where))
            for name, content in rar_files(path, where, self._count)
        ]
        return _entries(found, where)


def _libarchive() -> ModuleType | None:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError):  # each is how some system lacks it
        return None
    return libarchive


def _is_zip(file: Window) -> bool:
    """A ZIP may follow other bytes. But a TAR that holds one ends like one too."""
    file.seek(257)
    return file.read(5) != b"ustar" and zipfile.is_zipfile(file)


def _entries(found: list[tuple[str | bytes, Window | str]], where: str) -> list[Entry]:
    entries = []
    for name, (_, content) in zip(decode_names([name for name, _ in found]), found, strict=True):
        inside = f"{where}/{name}"
        if isinstance(content, str):
            entries.append(Entry.unreadable(name, inside, KomawariError(f"{inside}: {content}")))
        else:
            entries.append(Entry(name, inside, content.blocks, content.size))
    return entries


@contextmanager
def _as_path(archive: Entry, file: Window) -> Iterator[Path]:
    """A file on disk, for libraries that would swallow Ctrl-C in a call back to Python."""
    if archive.path:
        yield archive.path
        return
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "archive")).open("wb") as copy:
            copy.writelines(file.blocks())
        yield path


@SharedContext
@contextmanager
def _unicode_names() -> Iterator[None]:
    """libarchive converts names to the locale's encoding, and under `LC_ALL=C` drops those that it cannot."""
    before = locale.setlocale(locale.LC_CTYPE)
    for name in ("C.UTF-8", "en_US.UTF-8"):  # Linux has the first, and macOS the second
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, name)
            break
    try:
        yield
    finally:
        locale.setlocale(locale.LC_CTYPE, before)
