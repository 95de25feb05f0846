"""Writing that never leaves half a file, and reading of versioned JSON."""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from comicpage.errors import KomawariError, first_line

RUN_FORMAT_VERSION = 1


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    scratch = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise KomawariError(f"{path}: cannot write: {first_line(error)}") from error


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` if the block succeeds."""
    check_new_folder(path)
    scratch = path.resolve().parent / f".{uuid.uuid4().hex}.partial"
    try:
        scratch.mkdir(parents=True)
        yield scratch
        if not path.exists():
            scratch.rename(path)
            return
        for entry in list(scratch.iterdir()):  # an empty folder stays, since a shell may be in it
            entry.rename(path / entry.name)
    except OSError as error:
        raise KomawariError(f"{path}: cannot write: {first_line(error)}") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_new_folder(path: Path) -> None:
    if path.exists() and not (path.is_dir() and all(entry.name.startswith(".") for entry in path.iterdir())):
        raise KomawariError(f"{path}: already exists; name a new or empty folder")


def write_bytes(path: Path, content: bytes) -> None:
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


def check_version(path: Path, found: object, supported: int) -> None:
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
        for scratch in folder.glob(f".{'[0-9a-f]' * 32}.partial"):
            scratch.unlink()
        yield
    finally:
        lock.release()


def claim_run(folder: Path, identity: dict[str, Any]) -> None:
    """Record what a folder is being filled with, and refuse to mix another run, or other files, into it."""
    path = folder / "run.json"
    if not path.exists():
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise KomawariError(f"{folder}: already holds other files; choose an empty or new out=")
        write_json(path, {"format_version": RUN_FORMAT_VERSION, "config": identity})
        return
    record = read_json(path)
    if not isinstance(record, dict) or not isinstance(record.get("config"), dict):
        raise KomawariError(f"{path}: was not written by Komawari; choose another out=")
    check_version(path, record.get("format_version"), RUN_FORMAT_VERSION)
    stored, wanted = record["config"], json.loads(json.dumps(identity))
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
