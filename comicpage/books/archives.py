"""The entries of a CBZ, or through libarchive of a CBR. No entry's name is ever made a path."""

import tempfile
import threading
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any, NoReturn

from comicpage.errors import KomawariError, first_line

LARGEST_ENTRY = 512 * 10**6
LARGEST_UNPACKED = 64 * 10**9  # of a CBR, which can only be read in its own order and so goes through a scratch file
TOO_LARGE = "is above the limit of 512 MB unpacked; scale it down"

Entry = tuple[str, Callable[[], bytes]]


def open_archive(path: Path, wanted: Callable[[str], bool], stack: ExitStack) -> list[Entry]:
    """The wanted entries, readable while `stack` is open. One that is damaged fails when it is read."""
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(b"PK") or (start != b"Rar!" and zipfile.is_zipfile(path)):
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise KomawariError(f"{path}: the archive is damaged or cut short ({first_line(error)})") from error
        entries = [entry for entry in archive.infolist() if not entry.is_dir() and wanted(entry.filename)]
        # Python sets no bound on what its other methods unpack.
        if all(e.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or e.flag_bits & 1 for e in entries):
            return [(entry.filename, partial(_unzip, path, archive, entry)) for entry in entries]
    return _Spool(path, stack.enter_context(tempfile.TemporaryFile())).fill(wanted)


def _refuse(path: Path, name: str, cause: str) -> NoReturn:
    raise KomawariError(f"{path}/{name}: {cause}")


def _unzip(path: Path, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.file_size > LARGEST_ENTRY:
        _refuse(path, entry.filename, TOO_LARGE)
    if entry.flag_bits & 1:
        _refuse(path, entry.filename, "is encrypted; unpack the archive with its password first")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        _refuse(path, entry.filename, f"is damaged in the archive ({first_line(error)})")


class _Spool:
    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self.file, self.lock = path, file, threading.Lock()
        try:
            import libarchive
        except (ImportError, OSError, AttributeError, TypeError) as error:  # each is how some system lacks it
            raise KomawariError(
                f"{path}: is no ZIP, and other archives need libarchive: apt install libarchive13, brew install "
                "libarchive, or set LIBARCHIVE to the library's path"
            ) from error
        self.library = libarchive

    def fill(self, wanted: Callable[[str], bool]) -> list[Entry]:
        entries: list[Entry] = []
        try:
            with self.library.file_reader(str(self.path)) as archive:
                for entry in archive:
                    name = entry.pathname if isinstance(entry.pathname, str) else entry.pathname.decode("cp437")
                    if entry.isfile and wanted(name):
                        entries.append((name, self._unpack(name, entry)))
        except self.library.ArchiveError as error:
            cause = first_line(Exception(error.msg))
            if not entries:
                raise KomawariError(f"{self.path}: not an archive that can be read ({cause})") from error
            last = entries[-1][0]  # the pages that are lost have no names, so one more entry stands for them
            entries.append((last, partial(_refuse, self.path, last, f"the archive breaks off after it ({cause})")))
        return entries

    def _unpack(self, name: str, entry: Any) -> Callable[[], bytes]:
        if (entry.size or 0) > LARGEST_ENTRY:
            return partial(_refuse, self.path, name, TOO_LARGE)
        start = self.file.tell()
        try:
            for block in entry.get_blocks(2**20):
                self.file.write(block)
                if self.file.tell() > LARGEST_UNPACKED:
                    raise KomawariError(f"{self.path}: is above the limit of 64 GB unpacked; split it")
                if self.file.tell() - start > LARGEST_ENTRY:
                    return partial(_refuse, self.path, name, TOO_LARGE)
        except self.library.ArchiveError as error:
            return partial(_refuse, self.path, name, f"is damaged or encrypted ({first_line(Exception(error.msg))})")
        return partial(self._read, start, self.file.tell() - start)

    def _read(self, start: int, size: int) -> bytes:
        with self.lock:
            self.file.seek(start)
            return self.file.read(size)
