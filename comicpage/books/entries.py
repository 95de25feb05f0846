"""A file of a book, wherever it lies: on disk, in an archive, or unpacked into a scratch file."""

import io
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from comicpage.errors import KomawariError, first_line, require

LARGEST_ENTRY = 512 * 10**6  # bytes that are read into memory at once
TOO_LARGE = "is above the limit of 512 MB unpacked; scale it down"
BLOCK = 2**20


@dataclass
class Entry:
    """A file that has not been read yet. One that is damaged raises `KomawariError` when it is read.

    Attributes:
        name: Its path inside the book, with forward slashes. It is never made a path on disk.
        where: Its whole path, for messages.
        blocks: Yields its bytes, a part at a time.
        size: In bytes, as its archive declares it; 0 on disk.
        path: Where it lies, if that is on disk.
        record: Its date and comment, if it lies in a ZIP.
    """

    name: str
    where: str
    blocks: Callable[[], Iterator[bytes]]
    size: int = 0
    path: Path | None = None
    record: zipfile.ZipInfo | None = None

    @classmethod
    def on_disk(cls, path: Path, name: str) -> "Entry":
        def blocks() -> Iterator[bytes]:
            try:
                with path.open("rb") as file:
                    yield from iter(partial(file.read, BLOCK), b"")
            except OSError as error:
                raise KomawariError(f"{path}: cannot read: {first_line(error)}") from error

        return cls(name, str(path), blocks, path=path)

    @classmethod
    def unreadable(cls, name: str, where: str, error: KomawariError) -> "Entry":
        def blocks() -> Iterator[bytes]:
            raise error

        return cls(name, where, blocks)

    def read(self) -> bytes:
        """All its bytes, up to `LARGEST_ENTRY` of them from an archive."""
        require(self.size <= LARGEST_ENTRY, f"{self.where}: {TOO_LARGE}")
        return b"".join(self.blocks())

    def start(self) -> bytes:
        """Its first bytes, by which its kind is told."""
        return next(self.blocks(), b"")[:16]


class Scratch:
    """One nameless temporary file, for what can only be unpacked in its archive's own order."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._lock, self._size = stack, threading.Lock(), 0

    @cached_property
    def _file(self) -> IO[bytes]:
        return self._stack.enter_context(tempfile.TemporaryFile())

    def store(self, blocks: Iterable[bytes], where: str) -> "Window":
        start = self._size
        try:
            for block in blocks:
                with self._lock:
                    self._file.seek(self._size)
                    self._size += self._file.write(block)
            self._file.flush()
        except OSError as error:
            cause = f"{first_line(error)}; free some space, or set TMPDIR"
            raise KomawariError(f"{where}: cannot be unpacked into {tempfile.gettempdir()}: {cause}") from error
        return Window(lambda offset, size: self._read(start + offset, size), self._size - start)

    def keep(self, entry: Entry) -> Entry:
        """The entry, from now on read from here."""
        window = self.store(entry.blocks(), entry.where)
        return replace(entry, blocks=window.blocks, size=window.size)

    def _read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)


class Window(io.RawIOBase):
    """A seekable file that holds no descriptor of its own, so a folder may hold more archives than can be open."""

    def __init__(self, read_at: Callable[[int, int], bytes], size: int) -> None:
        self._read_at, self.size, self._position = read_at, size, 0

    @classmethod
    def of(cls, path: Path) -> "Window":
        def read_at(offset: int, size: int) -> bytes:
            with path.open("rb") as file:
                file.seek(offset)
                return file.read(size)

        return cls(read_at, path.stat().st_size)

    def blocks(self) -> Iterator[bytes]:
        return (self._read_at(offset, min(BLOCK, self.size - offset)) for offset in range(0, self.size, BLOCK))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        content = self._read_at(self._position, max(0, min(len(buffer), self.size - self._position)))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
