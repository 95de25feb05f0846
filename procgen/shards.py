"""Writes a set of pages in shards, each of which appears whole or not at all."""

import hashlib
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from comicpage.datasets.labelled import read_labelled
from comicpage.errors import KomawariError, first_line, require
from comicpage.formats.coco import to_coco
from comicpage.formats.generated import shard_name, tally_of
from comicpage.formats.packed import StyledPage
from comicpage.formats.reading import LABELS
from comicpage.io.files import claim_run, read_as, read_json, scratch_for, working_in, write_json
from comicpage.page import CATEGORIES
from comicpage.runtime.engines import Workers
from comicpage.runtime.progress import notify, progress
from procgen.encoding import EncodedPage, PageEncoder
from procgen.tally import Tally

MOST_SHARED = 50  # shards. The driver writes about this many times as fast as one worker draws


def write_labelled(folder: Path, pages: Iterable[StyledPage]) -> None:
    (folder / "images").mkdir(parents=True)
    labels = []
    for jpeg, page, _ in pages:
        (folder / "images" / page.name).write_bytes(jpeg)
        labels.append(page)
    write_json(folder / LABELS, to_coco(labels, scores=False))


@dataclass(frozen=True)
class ShardFormat:
    name: str
    writer: str  # `module:function`, imported when it is used. It takes a new path, and `StyledPage`s
    library: str | None = None  # the module of the `shards` extra that writes it


SHARD_FORMATS = {
    "labelled": ShardFormat("labelled", f"{__name__}:write_labelled"),
    "webdataset": ShardFormat("webdataset", "comicpage.formats.webdataset:write_shard"),
    "parquet": ShardFormat("parquet", "comicpage.formats.parquet:write_shard", "pyarrow"),
}


@dataclass(frozen=True)
class Shard:
    path: Path
    numbers: range

    @property
    def tally(self) -> Path:
        return tally_of(self.path)

    def is_finished(self) -> bool:
        """It is read only if its size is not that in its tally, or it was changed after that was written."""
        try:
            size, written = read_json(self.tally)["bytes"], self.tally.stat().st_mtime_ns
            files = [file.stat() for file in _files(self.path)]
        except (KomawariError, LookupError, TypeError, OSError):
            return False
        untouched = sum(file.st_size for file in files) == size and all(file.st_mtime_ns <= written for file in files)
        return untouched or not self.damage()

    def damage(self) -> KomawariError | None:
        """Why it cannot be read whole, if so. A shard that someone has edited is not damaged."""
        try:
            for sample in read_labelled(self.path, CATEGORIES):
                sample.pixels()
        except KomawariError as error:
            return error
        return None

    def mend(self, fresh: Path) -> None:
        """From a new copy. A folder's files may hold edits, so only those that are gone or cut short are replaced."""
        if fresh.is_file():
            fresh.replace(self.path)
            return
        for file in _files(fresh):
            old = self.path / file.relative_to(fresh)
            if not old.exists() or file.read_bytes().startswith(old.read_bytes().rstrip(b"\0")):
                old.parent.mkdir(exist_ok=True)
                file.replace(old)
        if error := self.damage():
            raise KomawariError(f"{error}; delete {self.path.name} to have it drawn again")


def _files(shard: Path) -> list[Path]:
    return [file for file in shard.rglob("*") if file.is_file()] if shard.is_dir() else [shard]


@dataclass
class ShardWriter:
    """Writes a shard in the run's scratch folder, and then moves it into place."""

    encoder: PageEncoder
    format: ShardFormat
    scratch: Path

    def __call__(self, shard: Shard) -> bool:
        """Draw and write a whole shard. False on a machine that does not share the driver's output folder."""
        if not shard.is_finished() and self.scratch.is_dir():
            self.write(shard, map(self.encoder, shard.numbers))
        return shard.is_finished()

    def write(self, shard: Shard, pages: Iterable[EncodedPage]) -> None:
        tally = Tally()

        def counted() -> Iterator[StyledPage]:
            for encoded in pages:
                tally.add(encoded)
                yield encoded.jpeg, encoded.page, encoded.style

        attempt = self.scratch / secrets.token_hex(8)  # a worker that is taken for dead may still be at this shard
        try:
            resolve_name(self.format.writer)(attempt, counted())
            tally.save(attempt.with_suffix(".json"), sum(file.stat().st_size for file in _files(attempt)))
            if not shard.path.exists():
                attempt.rename(shard.path)
            elif damage := shard.damage():
                shard.mend(attempt)
                notify(f"{damage}; it is written again")
            attempt.with_suffix(".json").replace(shard.tally)  # last, or it would vouch for a shard that is damaged
        except OSError as error:
            raise KomawariError(
                f"{shard.path}: cannot write: {first_line(error)}; finished shards are whole, and the same command "
                "resumes"
            ) from error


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


@contextmanager
def holding_run(out: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Hold `out` for the run with this identity, and refuse a folder that holds another."""
    with working_in(out):
        _check_generator(out, identity)
        claim_run(out, identity)
        yield


def shards_of(out: Path, count: int, shard_size: int, shard_format: ShardFormat) -> list[Shard]:
    return [
        Shard(out / shard_name(index, shard_format.name), range(start, min(count, start + shard_size)))
        for index, start in enumerate(range(0, count, shard_size))
    ]


def write_shards(shards: list[Shard], shard_format: ShardFormat, encoder: PageEncoder, workers: Workers) -> int:
    """Write those of a folder's shards that are not finished, and return the number of pages in them.

    Workers write whole shards for as long as there is one for each. The few that are left, which in a small run are
    all, are drawn page by page by all workers, and written here.
    """
    missing = [shard for shard in shards if not shard.is_finished()]
    if not (todo := _pages_in(missing)):
        return 0
    writer = ShardWriter(encoder, shard_format, scratch_for(shards[0].path))
    whole, count = _for_one_worker_each(missing, workers.count), _pages_in(shards)
    try:
        shards[0].tally.parent.mkdir(exist_ok=True)
        writer.scratch.mkdir()
        with progress("Generating", count, count - todo) as advance:
            written = set()
            for shard, finished in zip(whole, workers.map(writer, whole), strict=True):
                if finished:
                    written.add(shard)
                    advance(len(shard.numbers))
            if len(written) < len(whole):
                notify(f"{shards[0].path.parent}: some workers do not see it, so their pages come here to be written")
            _write_shared([shard for shard in missing if shard not in written], writer, workers, advance)
    finally:
        shutil.rmtree(writer.scratch, ignore_errors=True)
    return todo


def _pages_in(shards: list[Shard]) -> int:
    return sum(len(shard.numbers) for shard in shards)


def _for_one_worker_each(shards: list[Shard], workers: int) -> list[Shard]:
    """The shards that keep every worker busy for whole rounds. A lone worker goes by pages, to show its progress."""
    in_rounds = _pages_in(shards) // len(shards[0].numbers) // workers * workers
    return [] if workers == 1 else shards if len(shards) - in_rounds > MOST_SHARED else shards[:in_rounds]


def _write_shared(shards: list[Shard], writer: ShardWriter, workers: Workers, advance: Callable[[int], None]) -> None:
    def shown(page: EncodedPage) -> EncodedPage:
        advance(1)
        return page

    with closing(workers.map(writer.encoder, chain.from_iterable(shard.numbers for shard in shards))) as pages:
        for shard in shards:
            writer.write(shard, map(shown, islice(pages, len(shard.numbers))))
