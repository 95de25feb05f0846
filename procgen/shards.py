"""Writes pages as labelled folders, each of which appears whole or not at all."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from comicpage.errors import KomawariError, first_line, require
from comicpage.formats.coco import to_coco
from comicpage.formats.reading import LABELS
from comicpage.io.files import claim_run, read_as, read_json, working_in, write_json
from comicpage.progress import progress
from procgen.engines import Encoded, Pages


def generator_version() -> str:
    """A digest of the generator's code and of its dialogue. A number kept by hand would miss some change."""
    package = Path(__file__).parent
    files = sorted([*package.rglob("*.py"), *package.glob("text/*.txt")], key=Path.as_posix)
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()[:16]


def _check_generator(out: Path, identity: dict[str, Any]) -> None:
    if (path := out / "run.json").exists():
        with read_as("a run's record", path):
            stored = read_json(path)["config"]
        require(
            "shard_size" not in stored or stored.get("generator") == identity["generator"],
            f"{out}: was begun by another version of the generator, which draws other pages. Its finished shards can "
            "be used as they are; choose another out= and seed= for more",
        )


def write_shards(
    out: Path, count: int, shard_size: int, identity: dict[str, Any], run: Callable[[Iterable[int]], Pages]
) -> int:
    """Write the shards that `out` lacks, and return the number of pages in them."""
    with working_in(out):
        _check_generator(out, identity)
        claim_run(out, identity)
        shards = {
            out / f"shard-{start // shard_size:05d}": range(start, min(count, start + shard_size))
            for start in range(0, count, shard_size)
        }
        missing = {folder: numbers for folder, numbers in shards.items() if not folder.exists()}
        if not (todo := sum(map(len, missing.values()))):
            return 0
        with progress("Generating", count, count - todo) as advance, closing(run(chain(*missing.values()))) as pages:
            for folder, numbers in missing.items():
                _write_shard(folder, islice(pages, len(numbers)), advance)
    return todo


def _write_shard(folder: Path, pages: Iterator[Encoded], advance: Callable[[int], None]) -> None:
    scratch = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        (scratch / "images").mkdir(parents=True)
        labels = []
        for content, page in pages:
            (scratch / "images" / page.name).write_bytes(content)
            labels.append(page)
            advance(1)
        write_json(scratch / LABELS, to_coco(labels, scores=False))
        scratch.rename(folder)
    except OSError as error:
        raise KomawariError(
            f"{folder}: cannot write: {first_line(error)}; finished shards are whole, and the same command resumes"
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
