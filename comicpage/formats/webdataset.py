"""WebDataset shards: tar files that hold NAME.jpg and NAME.json for each page."""

import io
import json
import tarfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from comicpage.errors import KomawariError, first_line, require
from comicpage.formats.classes import Classes
from comicpage.formats.labels import LabelFile, Labels
from comicpage.formats.packed import StyledPage, shard_labels, to_record
from comicpage.io.files import json_bytes, read_as, starts_with

END_OF_TAR = 1024  # bytes


def write_shard(path: Path, pages: Iterable[StyledPage]) -> None:
    """A page's two files lie together, which is all that makes a tar file a WebDataset. No entry has a time."""
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as tar:
        for jpeg, page, style in pages:
            for suffix, content in ((".jpg", jpeg), (".json", json_bytes(to_record(page, style)))):
                entry = tarfile.TarInfo(PurePosixPath(page.name).stem + suffix)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))


def read(file: LabelFile) -> Iterator[Labels]:
    for path in file.group or [file.path]:
        if file.group or starts_with(path, rb"[^\0./]+\.(jpg|json)\0"):
            if labels := _read_shard(path, file.classes):
                yield labels
            else:
                require(not file.group, f"{path}: is no shard that Komawari wrote")


def _read_shard(path: Path, classes: Classes | None) -> Labels | None:
    try:
        with tarfile.open(path, "r:") as tar, read_as("a WebDataset shard", path):
            members = {member.name: member for member in tar if member.isfile()}
            if tar.offset + END_OF_TAR > path.stat().st_size:  # cut between two files, it would pass for a shorter one
                raise tarfile.ReadError("it is cut short")
            if tar.offset + END_OF_TAR + tarfile.RECORDSIZE < path.stat().st_size:  # as would one with a hole
                raise tarfile.ReadError("it is damaged")
            keys = [name.removesuffix(".json") for name in members if name.endswith(".json")]
            records = [json.loads(_reader(path, members[f"{key}.json"])()) for key in keys]
            if not records or "objects" not in records[0]:
                return None
            images = [_reader(path, members[f"{key}.jpg"]) for key in keys]
    except (tarfile.TarError, OSError) as error:
        raise KomawariError(f"{path}: cannot read the shard: {first_line(error)}") from error
    return shard_labels(path, records, images, classes)


def _reader(path: Path, member: tarfile.TarInfo) -> Callable[[], bytes]:
    return partial(_read_range, path, member.offset_data, member.size)


def _read_range(path: Path, start: int, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)
