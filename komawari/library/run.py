"""The `library` command: `detect` for every book under a folder."""

import json
import os
import secrets
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from comicnet.devices import usable_cores
from comicpage.books.shelves import Shelved, find_books
from comicpage.errors import require
from comicpage.formats.registry import WRITABLE, Output
from comicpage.formats.writing import Destination
from comicpage.io.files import check_new_folder, check_replaceable, remove_scratch, working_in, write_bytes
from comicpage.io.names import made_unique
from comicpage.runtime.engines import Workers, process_workers, ray_workers
from comicpage.runtime.progress import Omissions, notify, progress
from komawari.cli.detect import checkpoints, find_options
from komawari.library.records import RECORDS, Outcome, Records, digest_of, hash_of, stamp_of
from komawari.library.summary import SUMMARY, as_text, describe, is_summary, summary_of
from komawari.library.worker import BookWorker, Task, check_outside
from komawari.models.loader import check_categories
from komawari.models.table import MODELS
from komawari.pipeline.image_outputs import ImageOutputs


def library(options: Namespace) -> int:
    root, out, omissions = options.books, options.out, Omissions()
    summary_path = out / f"{SUMMARY}.json"
    _check(options, summary_path)
    worker = _worker(options)
    books = list(find_books(root, cache(lambda folder: _holds_results(folder, out))))
    require(bool(books), f"{root}: holds no books: no archive, PDF, EPUB or folder of images")
    tasks = _tasks(books, root)
    with working_in(out / RECORDS):
        outcomes, pending = _split(tasks, worker)
        for outcome in outcomes.values():
            omissions.report(*outcome.errors)
        new = 0
        with progress("Books", len(tasks), len(outcomes)) as advance:
            for outcome, is_new in _run(pending, worker, options):
                outcomes[outcome.book], new = outcome, new + is_new
                if is_new:
                    notify(f"[{len(outcomes)}/{len(tasks)}] {describe(outcome)}")
                omissions.report(*outcome.errors)
                advance(1)
        summary = summary_of([outcomes[task.name] for task in tasks], new)
        remove_scratch([summary_path])
        write_bytes(summary_path, json.dumps(summary, indent=1).encode() + b"\n")
    print(as_text(summary, summary_path))
    return omissions.exit_status


def _check(options: Namespace, summary: Path) -> None:
    root, out = options.books, options.out
    require(root.is_dir(), f"{root}: no such folder; `komawari detect` takes one book")
    require(options.workers is None or options.workers >= 1, "--workers must be at least 1")
    require(out.is_dir() or not out.exists(), f"{out}: is no folder; choose another output")
    require(out.resolve() != root.resolve(), f"{out}: is the library itself; name another folder, which may lie in it")
    if out.resolve().is_relative_to(root.resolve()) and not (out / RECORDS).is_dir():
        check_new_folder(out)  # or its books would be passed over, and perhaps replaced
    for folder in filter(None, (options.overlay, options.crops)):
        check_outside(folder, root, out)
    ImageOutputs([], options.overlay, options.crops, options.grow)
    if options.categories is not None:
        check_categories(options.categories)
    if not options.force:
        check_replaceable(summary, is_summary)


def _worker(options: Namespace) -> BookWorker:
    """Its paths are absolute, since Ray's workers may start anywhere."""
    row = WRITABLE[options.format or "json"]
    require(not options.screen or row.output is Output.BOOK, "--screen makes books; add --format cbz, epub or pdf")
    suffix = f".{row.name}" if row.output is Output.FOLDER else row.suffixes[0]
    destination = Destination.of(row.name, options.out / f"BOOK{suffix}", options.force, options.screen)
    paths = {name: value.absolute() for name, value in vars(options).items() if isinstance(value, Path)}
    for flag in ("model", "detector"):
        if (name := getattr(options, flag)) and name not in MODELS:
            paths[flag] = Path(name).absolute()
    options = Namespace(**vars(options) | paths)
    wanted = find_options(options, destination, options.grow)
    settings = asdict(replace(wanted, model=None, detector=None, categories=sorted(set(wanted.categories or ()))))
    settings |= {"models": list(map(digest_of, checkpoints(wanted))), "format": row.name}
    settings |= {flag: getattr(options, flag) for flag in ("direction", "strip", "screen", "grow")}
    settings |= {flag: os.path.relpath(paths[flag], options.out) for flag in ("overlay", "crops") if flag in paths}
    return BookWorker(options, wanted, destination, suffix, Records(options.out, hash_of(settings)))


def _holds_results(folder: Path, out: Path) -> bool:
    if folder.resolve() == out.resolve():
        return True
    if earlier := os.path.isdir(folder / RECORDS):  # noqa: PTH112 - Path.is_dir raises where a folder is closed to us
        notify(f"{folder}: is passed over, since it holds another run's results")
    return earlier


def _tasks(books: list[Shelved], root: Path) -> list[Task]:
    """A result has its book's name less the suffix. Files that would then share a name keep their suffixes."""

    def stem_of(book: Shelved, name: Path) -> str:
        if book.path == root:
            return root.resolve().name or "library"
        return (name if os.path.isdir(book.path) else name.with_suffix("")).as_posix()  # noqa: PTH112

    names = [book.path.relative_to(root) for book in books]
    stems = list(map(stem_of, books, names))
    taken = Counter(map(str.casefold, [SUMMARY, *stems]))
    stems = [
        name.as_posix() if name.name and taken[s.casefold()] > 1 else s for name, s in zip(names, stems, strict=True)
    ]
    stems = made_unique([SUMMARY, *stems], str.casefold)[1:]
    return [
        Task(replace(book, path=book.path.absolute()), name.as_posix(), stem)
        for book, name, stem in zip(books, names, stems, strict=True)
    ]


def _split(tasks: list[Task], worker: BookWorker) -> tuple[dict[str, Outcome], list[Task]]:
    """The outcomes that still hold, and the other books. The largest come first, so that none is left for last."""
    outcomes, sizes = {}, {}
    for task in tasks:
        record, (stamp, size) = worker.records.read(task.stem + worker.suffix), stamp_of(task.book)
        if record and record.outcome and record.stamp == stamp and worker.records.still_holds(record, task.name):
            outcomes[task.name] = record.outcome
        else:
            sizes[task] = size
    return outcomes, sorted(sizes, key=lambda task: -sizes[task])


def _run(tasks: list[Task], worker: BookWorker, options: Namespace) -> Iterator[tuple[Outcome, bool]]:
    """A worker's death may end the work on other books too, so each of those is then tried alone."""
    if not tasks:
        return
    with _engine(options, len(tasks)) as workers:
        first, alone = (replace(worker, attempt=secrets.token_hex(8)) for _ in range(2))
        suspects = []
        for answer, task in zip(workers.map(first, tasks), tasks, strict=True):
            if answer:
                yield answer
            else:
                suspects.append(task)
        for task in suspects:
            (answer,) = workers.map(alone, [task])
            cause = "its worker died twice; it may be damaged, or too large for the memory"
            yield answer or (Outcome(task.name, errors=[f"{task.book.path}: {cause}"]), True)


def _engine(options: Namespace, books: int) -> AbstractContextManager[Workers]:
    cores = options.workers or usable_cores()
    if options.engine == "ray":
        return ray_workers(options.workers or sys.maxsize, cores)
    return process_workers(min(cores, books))
