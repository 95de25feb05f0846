"""A folder that is written whole, and that a later run may replace as long as nobody has changed it."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from comicpage.errors import KomawariError, first_line, require
from comicpage.io.files import is_cut_short, read_json, remove, remove_scratch, scratch_for, write_json
from comicpage.io.folders import visible_files

MANIFEST = ".komawari.json"  # the checksum of each file that we wrote
CACHES = ".cache"  # Ultralytics leaves these beside the labels that it reads


def _files(folder: Path) -> dict[str, Path]:
    return {file.relative_to(folder).as_posix(): file for file in visible_files(folder) if file.suffix != CACHES}


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _manifest(folder: Path) -> dict[str, int]:
    with suppress(KomawariError, LookupError, TypeError, ValueError):
        return dict(read_json(folder / MANIFEST)["files"])
    return {}


def foreign_file(folder: Path) -> str | None:
    """The name of a file in the folder that we did not write, or that was changed since; None if there is none."""
    written = _manifest(folder)

    def is_ours(name: str, file: Path) -> bool:
        return name in written and (written[name] == _checksum(file) or is_ruined(file))

    return next((name for name, file in _files(folder).items() if not is_ours(name, file)), None)


def is_ruined(file: Path) -> bool:
    """Whether a data set's file was cut short. But to empty a YOLO file is to say that its page has no frames."""
    return file.suffix != ".txt" and is_cut_short(file)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty scratch folder, whose entries move into `path` if the block succeeds.

    They replace the entries of the same names, and those of our last output. All else in `path` stays.
    """
    target = path.resolve()
    places = [target, target / MANIFEST]  # one that exists may be a drive of its own, which no rename can enter
    remove_scratch(places)
    scratch = scratch_for(places[target.exists()])
    try:
        (new := scratch / "new").mkdir(parents=True)
        yield new
        write_json(new / MANIFEST, {"format_version": 1, "files": {n: _checksum(f) for n, f in _files(new).items()}})
        if target.exists():  # the folder itself stays, since a shell may be in it
            _swap(target, new, scratch / "old")
        else:
            new.rename(target)
    except OSError as error:
        raise KomawariError(f"{path}: cannot write: {first_line(error)}") from error
    finally:
        with suppress(OSError):
            remove(scratch)


def _swap(target: Path, new: Path, old: Path) -> None:
    names = {entry.name for entry in new.iterdir()} | {name.partition("/")[0] for name in _manifest(target)}
    moves = [(entry, old / entry.name) for entry in target.iterdir() if entry.name in names]
    moves += [(entry, target / entry.name) for entry in new.iterdir()]
    old.mkdir()
    done = []
    try:
        for source, destination in moves:
            done.append((source.rename(destination), source))
    except BaseException:
        for destination, source in reversed(done):
            destination.rename(source)
        raise


def check_replaceable_folder(path: Path, inputs: Iterable[Path], force: bool) -> None:
    """Refuse a folder that holds an input; and without `force`, one that holds what Komawari did not write."""
    if not path.exists():
        return
    require(path.is_dir(), f"{path}: already exists, and is no folder; choose another output")
    if not force and (name := foreign_file(path)):
        cause = f"already exists, and Komawari did not write its {name}"
        raise KomawariError(f"{path}: {cause}; name a new or empty folder, or add --force")
    inside = next((file for file in inputs if file.resolve().is_relative_to(path.resolve())), None)
    require(inside is None, f"{path}: holds the input {inside}; choose another output")
