"""Parquet shards: a row for each page, with its image as Hugging Face `datasets` stores one."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from comicpage.errors import KomawariError, first_line, require
from comicpage.extras import missing_extra
from comicpage.formats.labels import LabelFile, Labels
from comicpage.formats.packed import StyledPage, shard_labels, to_record

try:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile, ParquetWriter
except ModuleNotFoundError as error:
    raise missing_extra("shards", "Parquet") from error

PAGES_PER_GROUP = 16  # few, since a whole row group is read to get at one image
OBJECT = {
    "category": pa.string(),
    "bounds": pa.list_(pa.float64()),
    "polygon": pa.list_(pa.list_(pa.float64())),
    "tags": pa.string(),
    "layer": pa.int64(),
    "text": pa.string(),
    "kind": pa.string(),
    "character": pa.string(),
    "unread": pa.string(),
    "frame": pa.int64(),
}
RECORD = {
    "format_version": pa.int64(),
    "name": pa.string(),
    "width": pa.int64(),
    "height": pa.int64(),
    "direction": pa.string(),
    "style": pa.string(),
    "labelled": pa.list_(pa.string()),
    "objects": pa.list_(pa.struct(OBJECT)),
}
SCHEMA = pa.schema(
    {"image": pa.struct({"bytes": pa.binary(), "path": pa.string()})} | RECORD,
    {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})},
)


def write_shard(path: Path, pages: Iterable[StyledPage]) -> None:
    rows = ({"image": {"bytes": jpeg, "path": page.name}} | to_record(page, style) for jpeg, page, style in pages)
    with path.open("wb") as file, ParquetWriter(file, SCHEMA, use_dictionary=False, write_statistics=False) as writer:
        while group := list(islice(rows, PAGES_PER_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, SCHEMA))


def read(file: LabelFile) -> Iterator[Labels]:
    for path in file.group or [file.path]:
        with _opened(path) as shard:
            require(set(SCHEMA.names) <= set(shard.schema_arrow.names), f"{path}: is no shard that Komawari wrote")
            records = shard.read(list(RECORD), use_threads=False).to_pylist()
            sizes = [shard.metadata.row_group(group).num_rows for group in range(shard.num_row_groups)]
        images = (partial(_read_image, path, group, row) for group, size in enumerate(sizes) for row in range(size))
        yield shard_labels(path, records, list(images), file.classes)


def _read_image(path: Path, group: int, row: int) -> bytes:
    with _opened(path) as shard:
        return shard.read_row_group(group, ["image"], use_threads=False)["image"][row]["bytes"].as_py()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Without Arrow's threads, which do not survive the fork of a data loader."""
    try:
        with path.open("rb") as file:
            yield ParquetFile(file, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise KomawariError(f"{path}: cannot read the shard: {first_line(error)}") from error
