"""Writing that never leaves half a file, and reading of versioned JSON."""

import hashlib
import json
import os
import re
import secrets
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from comicpage.errors import KomawariError, first_line
from comicpage.io.names import is_stray

RUN_FORMAT_VERSION = 1
LONGEST_NAME = 255  # bytes on Linux, and letters on Windows and macOS
SCRATCH = f".{'[0-9a-f]' * 32}.partial"


def scratch_for(path: Path) -> Path:
    """A new hidden name beside a path. It starts with a hash of the path's name, for `remove_scratch`."""
    return path.with_name(f"{_scratch_prefix(path)}{secrets.token_hex(8)}.partial")


def _scratch_prefix(path: Path) -> str:
    return f".{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}"


def name_with(stem: str, ending: str) -> str:
    """A file's name. A stem that would make it too long for the file system is cut, and gets a hash of itself."""
    length = (lambda name: len(os.fsencode(name))) if sys.platform == "linux" else len
    if length(stem + ending) <= LONGEST_NAME:
        return stem + ending
    ending = f"~{hashlib.sha256(os.fsencode(stem)).hexdigest()[:8]}{ending}"
    while length(stem + ending) > LONGEST_NAME:
        stem = stem[:-1]
    return stem + ending


def path_from(folder: Path, path: Path) -> str:
    """A path from a folder, so that the two may move together; but absolute where it lies on another drive."""
    try:
        return os.path.relpath(path, folder)
    except ValueError:
        return str(path.absolute())


def digest_of(file: Path) -> str | None:
    if not file.is_file():  # a pipe would never end
        return None
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def is_cut_short(file: Path) -> bool:
    """Whether a file is empty, or a ZIP or a line of JSON that lacks its end. No edit leaves one so."""
    with file.open("rb") as opened:
        start = opened.read(2)
        if start.startswith((b"{", b"[")) and not (line := start + opened.readline()).endswith(b"\n"):
            try:
                json.loads(line)
            except ValueError:
                return True
    return not start or (start == b"PK" and not zipfile.is_zipfile(file))


def remove_scratch(outputs: Iterable[Path]) -> None:
    """Remove what killed runs left of their attempts at these outputs."""
    prefixes: dict[Path, set[str]] = {}
    for path in (Path(os.path.realpath(output)) for output in outputs):
        prefixes.setdefault(path.parent, set()).add(_scratch_prefix(path))
    for folder, wanted in prefixes.items():
        with suppress(OSError):  # writing will say what is wrong
            for scratch in folder.glob(SCRATCH):
                if scratch.name[:17] in wanted:
                    remove(scratch)


def remove(path: Path) -> None:
    """Remove a file or a whole folder, but of a link only the link."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds.

    A link is followed, and the old file's mode is kept. A device or a pipe is written to as it is.
    """
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            yield path
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = scratch_for(target)
        try:
            yield scratch
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise KomawariError(f"{path}: cannot write: {first_line(error)}") from error


def check_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Refuse a file that holds something, unless we wrote it."""
    if path.is_file() and path.stat().st_size and not is_ours(path):
        raise KomawariError(
            f"{path}: already exists, and Komawari did not write it; choose another name, or add --force"
        )


def starts_with(path: Path, pattern: bytes) -> bool:
    """Whether a file's first 100 kB match a regular expression."""
    with path.open("rb") as file:
        return bool(re.match(pattern, file.read(100_000), re.S))


def check_new_folder(path: Path) -> None:
    """Refuse a path that exists, unless it is an empty folder."""
    if path.exists() and not (path.is_dir() and all(is_stray(entry.name) for entry in path.iterdir())):
        raise KomawariError(f"{path}: already exists; name a new or empty folder")


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, and make its folders."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: Path, content: Any) -> None:
    write_bytes(path, json_bytes(content))


def json_bytes(content: Any) -> bytes:
    return json.dumps(content).encode() + b"\n"


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise KomawariError(f"{path}: cannot read: {first_line(error)}") from error
    except (ValueError, RecursionError) as error:
        raise KomawariError(f"{path}: not valid JSON: {first_line(error)}") from error


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise KomawariError(f"{path}: is not UTF-8 text; save it again as UTF-8") from error


@contextmanager
def read_as(kind: str, where: object) -> Iterator[None]:
    """Turn what goes wrong with a file's structure inside the block into one line that names the file."""
    try:
        yield
    except KeyError as error:
        raise KomawariError(f"{where}: not {kind} that we can read: {error} is missing") from error
    except (AttributeError, TypeError, ValueError, IndexError, OverflowError) as error:
        raise KomawariError(f"{where}: not {kind} that we can read: {first_line(error)}") from error


def optional_int(value: Any) -> int | None:
    return None if value is None else int(value)


def check_version(path: Path, found: object, supported: int) -> None:
    """Refuse a file whose `format_version` is not the supported one."""
    if not isinstance(found, int):
        raise KomawariError(f"{path}: its format_version must be a whole number, not {found!r}")
    if found != supported:
        raise KomawariError(f"{path}: has format version {found}, and this Komawari reads {supported}; upgrade it")


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Hold an output folder against other runs, and clear the scratch files that a killed one left."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise KomawariError(f"{folder}: another run is writing here; wait for it or choose another folder") from error
    except OSError as error:
        raise KomawariError(f"{folder}: cannot write: {first_line(error)}") from error
    try:
        for scratch in folder.glob(SCRATCH):
            remove(scratch)
        yield
    finally:
        lock.release()


def read_run(folder: Path) -> dict[str, Any] | None:
    """What `claim_run` recorded, if anything."""
    if not (path := folder / "run.json").exists():
        return None
    record = read_json(path)
    if not isinstance(record, dict) or not isinstance(record.get("config"), dict):
        raise KomawariError(f"{path}: was not written by Komawari; choose another out=")
    check_version(path, record.get("format_version"), RUN_FORMAT_VERSION)
    return record["config"]


def claim_run(folder: Path, identity: dict[str, Any], upgraded: Callable[[dict], dict] = dict) -> None:
    """Record what a folder is being filled with, and refuse to mix another run, or other files, into it."""
    if (stored := read_run(folder)) is None:
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise KomawariError(f"{folder}: already holds other files; choose an empty or new out=")
        write_json(folder / "run.json", {"format_version": RUN_FORMAT_VERSION, "config": identity})
        return
    with read_as("a run's record", folder / "run.json"):
        stored, wanted = json.loads(json.dumps([upgraded(stored), identity]))
    if differing := [key for key in stored | wanted if stored.get(key) != wanted.get(key)]:
        raise KomawariError(
            f"{folder}: holds another run, which differs in {', '.join(differing)}; choose another out="
        )


def protect(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse to write over an input, by whatever path or link it is reached."""

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    taken = {identity(path): path for path in outputs if path.exists()}
    for path in inputs:
        if path.exists() and identity(path) in taken:
            raise KomawariError(f"{taken[identity(path)]}: is one of the inputs; choose another output")
