"""`detect` for every book under a folder."""

import os
import secrets
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from comicnet.devices import usable_cores
from comicpage.errors import require
from comicpage.io.files import check_new_folder, name_with, path_from, working_in
from comicpage.io.names import made_unique
from comicpage.runtime.engines import Workers, process_workers, ray_workers
from comicpage.runtime.progress import Omissions, notify, progress
from komawari.library.options import SUMMARY, LibraryOptions
from komawari.library.records import RECORDS, Outcome, Records, hash_of, stamp_of
from komawari.library.shelves import LibraryBook, find_books
from komawari.library.summary import check_summary, describe, summary_of, write_summary
from komawari.library.worker import BookWorker, Task
from komawari.models.loader import check_categories


def run_library(
    options: LibraryOptions, omissions: Omissions, workers: int | None = None, engine: str = "local"
) -> dict[str, Any]:
    """Write each book's result, and the summary, which is also returned."""
    root, out, absolute = options.books, options.out, options.absolute()
    require(workers is None or workers >= 1, "--workers must be at least 1")
    _check(options)
    worker = BookWorker(
        absolute, Records(absolute.out.resolve() if options.beside else absolute.out, hash_of(options.settings()))
    )
    pictures: list[Path] = []
    books = list(find_books(root, cache(lambda folder: _holds_results(folder, out)), pictures.extend))
    require(bool(books), f"{root}: holds no books: no archive, PDF, EPUB or folder of images")
    tasks = _tasks(books, root, options.suffix)
    tasks, clashes = _beside_books(tasks, options) if options.beside else (tasks, {})
    with working_in(out / RECORDS):
        outcomes, pending = _split([task for task in tasks if task.name not in clashes], worker)
        outcomes |= clashes
        for outcome in outcomes.values():
            omissions.report(*outcome.errors)
        new = len(clashes)
        with progress("Books", len(tasks), len(outcomes)) as advance:
            for outcome, is_new in _run(pending, worker, workers, engine):
                outcomes[outcome.book], new = outcome, new + is_new
                if is_new:
                    notify(f"[{len(outcomes)}/{len(tasks)}] {describe(outcome)}")
                omissions.report(*outcome.errors)
                advance(1)
        passed_over = [picture.relative_to(root).as_posix() for picture in pictures]
        summary = summary_of([outcomes[task.name] for task in tasks], new, passed_over)
        write_summary(options.summary, summary, options.outputs.destination.force)
    return summary


def _check(options: LibraryOptions) -> None:
    root, out = options.books, options.out
    require(root.is_dir(), f"{root}: no such folder; `komawari detect` takes one book")
    require(out.is_dir() or not out.exists(), f"{out}: is no folder; choose another output")
    require(out.resolve() != root.resolve(), f"{out}: is the library itself; name another folder, which may lie in it")
    if out.resolve().is_relative_to(root.resolve()) and not (out / RECORDS).is_dir():
        check_new_folder(out)  # or its books would be passed over, and perhaps replaced
    for folder in filter(None, (options.outputs.overlay, options.outputs.crops)):
        options.check_outside(folder)
    check_categories(options.find.categories)
    if not options.outputs.destination.force:
        check_summary(options.summary)


def _holds_results(folder: Path, out: Path) -> bool:
    if folder.resolve() == out.resolve():
        return True
    if earlier := os.path.isdir(folder / RECORDS):  # noqa: PTH112 - Path.is_dir raises where a folder is closed to us
        notify(f"{folder}: is passed over, since it holds another run's results")
    return earlier


def _tasks(books: list[LibraryBook], root: Path, suffix: str) -> list[Task]:
    """A result has its book's name less the suffix. Files that would then share a name keep their suffixes."""

    def stem_of(book: LibraryBook, name: Path) -> str:
        if book.path == root:
            return root.resolve().name or "library"
        return (name if os.path.isdir(book.path) else name.with_suffix("")).as_posix()  # noqa: PTH112

    def result_of(stem: PurePosixPath) -> str:
        return str(stem.with_name(name_with(stem.name, suffix)))

    names = [book.path.relative_to(root) for book in books]
    stems = list(map(stem_of, books, names))
    taken = Counter(map(str.casefold, [SUMMARY, *stems]))
    stems = [
        name.as_posix() if name.name and taken[s.casefold()] > 1 else s for name, s in zip(names, stems, strict=True)
    ]
    stems = made_unique([SUMMARY, *stems], str.casefold)[1:]
    return [
        Task(replace(book, path=book.path.absolute()), name.as_posix(), result_of(PurePosixPath(stem)), stem)
        for book, name, stem in zip(books, names, stems, strict=True)
    ]


def _beside_books(tasks: list[Task], options: LibraryOptions) -> tuple[list[Task], dict[str, Outcome]]:
    """The tasks with sidecars for results, and the failures of those whose sidecar's name an earlier book has."""
    owners: dict[str, Task] = {}
    moved, clashes = [], {}
    # A reading app opens a file rather than the folder that it was packed from.
    for task in sorted(tasks, key=lambda task: os.path.isdir(task.book.path)):  # noqa: PTH112
        book = Path(os.path.abspath(task.book.path))  # noqa: PTH100 - a link keeps its own name
        sidecar = book.parent.resolve() / ((book.name if os.path.isdir(book) else book.stem) + options.suffix)  # noqa: PTH112
        moved.append(replace(task, result=path_from(options.out.resolve(), sidecar)))
        if (owner := owners.setdefault(str(sidecar).casefold(), task)) is not task:
            error = f"{book}: gets no sidecar, since {sidecar.name} is that of {owner.name}; rename one of them"
            clashes[task.name] = Outcome(task.name, errors=[error])
    places = {task.name: place for place, task in enumerate(tasks)}
    return sorted(moved, key=lambda task: places[task.name]), clashes


def _split(tasks: list[Task], worker: BookWorker) -> tuple[dict[str, Outcome], list[Task]]:
    """The outcomes that still hold, and the other books. The largest come first, so that none is left for last."""
    outcomes, sizes = {}, {}
    for task in tasks:
        record, (stamp, size) = worker.records.read(task.result), stamp_of(task.book)
        same_book = record and (record.stamp, record.library) == (stamp, worker.library)
        if record and record.outcome and same_book and worker.records.still_holds(record, task.name):
            outcomes[task.name] = record.outcome
            for path in worker.records.changed(record):
                notify(f"{path}: was changed since it was written, and is kept; delete it to have it written again")
        else:
            sizes[task] = size
    return outcomes, sorted(sizes, key=lambda task: -sizes[task])


def _run(tasks: list[Task], worker: BookWorker, count: int | None, engine: str) -> Iterator[tuple[Outcome, bool]]:
    """A worker's death may end the work on other books too, so each of those is then tried alone."""
    if not tasks:
        return
    with _engine(engine, count, len(tasks)) as workers:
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


def _engine(engine: str, workers: int | None, books: int) -> AbstractContextManager[Workers]:
    cores = workers or usable_cores()
    return ray_workers(workers or sys.maxsize, cores) if engine == "ray" else process_workers(min(cores, books))
