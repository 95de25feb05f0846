"""The folder of a generated set: which shards its run.json promises, and which of them are gone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from comicpage.errors import KomawariError
from comicpage.formats.registry import LABELS
from comicpage.io.files import read_as, read_run
from comicpage.runtime.progress import notify

CARD = "README.md"  # written when the set is complete
TALLIES = ".tallies"  # holds a file for each shard that was finished
SUFFIXES = {"labelled": "", "webdataset": ".tar", "parquet": ".parquet"}
MOST_NAMED = 5


def shard_name(index: int, shard_format: str) -> str:
    return f"shard-{index:05d}{SUFFIXES[shard_format]}"


def tally_of(shard: Path) -> Path:
    return shard.parent / TALLIES / f"{shard.stem}.json"


def lost_shards(folder: Path) -> list[KomawariError]:
    """An error, if the folder is a set that lacks shards which it once had. One that is unfinished gets a notice."""
    try:
        run = read_run(folder) or {}
    except KomawariError:  # another program's file of that name
        return []
    with read_as("a run's record", folder / "run.json"):
        absent = list(_absent(folder, run)) if "shard_size" in run and "sweep" not in run else []
    if not absent:
        return []
    names = ", ".join(path.name for path in absent[:MOST_NAMED])
    names += f" and {len(absent) - MOST_NAMED:,} more" * (len(absent) > MOST_NAMED)
    if (folder / CARD).exists() or any(tally_of(path).exists() for path in absent):
        return [KomawariError(f"{folder}: has lost {names}; the command that generated it draws what is missing")]
    notify(f"{folder}: is unfinished, and lacks {names}")
    return []


def _absent(folder: Path, run: dict[str, Any]) -> Iterator[Path]:
    if "parts" in run:
        yield from (folder / part for part in run["parts"] if not (folder / part / "run.json").exists())
        return
    for index, _ in enumerate(range(0, run["count"], run["shard_size"])):
        shard = folder / shard_name(index, run.get("format", "labelled"))
        if not (shard if shard.suffix else shard / LABELS).exists():
            yield shard
