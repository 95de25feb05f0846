"""The `bench` command."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from comicpage.files import write_json
from comicpage.labelled import Sample, read_labelled
from comicpage.metrics import page_figures, point_figures, recall_by_tag, score_centres, score_page
from comicpage.progress import progress
from komawari.bench.baselines import BASELINES, load_contender
from komawari.bench.cost import Cost
from komawari.models import checkpoint_path
from komawari.options import BenchOptions

FORMAT_VERSION = 1
TABLES = {
    "point": "A point at each frame's centroid",
    "page": "Whole pages",
    "recall@0.8": "Recall at IoU 0.8, by tag",
    "cost": "Time for a page, and memory",
}


def bench(options: BenchOptions) -> None:
    sets = {folder: read_labelled(Path(folder), most=options.limit) for folder in _listed(options.data)}
    models = _listed(options.models)
    for name in set(models) - set(BASELINES):
        checkpoint_path(name)
    results: dict[str, dict[str, Any]] = {folder: {} for folder in sets}
    for folder, samples in sets.items():
        for name in models:
            # A new process for each, so that no model is charged with another's memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results[folder][name] = pool.submit(measure, name, samples).result()
        _print(f"{folder}: {len(samples)} pages", results[folder])
    if options.out:
        write_json(Path(options.out, "bench.json"), {"format_version": FORMAT_VERSION, "results": results})


def measure(name: str, samples: list[Sample]) -> dict[str, Any]:
    model, cost = load_contender(name), Cost()
    model.prepare(samples[0].pixels())  # the first page also pays for loading
    points, pages = [], []
    with progress(name, len(samples)) as advance:
        for sample in samples:
            started, clock = time.process_time(), time.perf_counter()
            prepared = model.prepare(sample.pixels())
            cost.preparing.append(time.perf_counter() - clock)
            found = prepared.page(sample.page.direction)
            cost.processor.append(time.process_time() - started)
            cost.time_decoding(sample.path)
            clock = time.perf_counter()
            prepared.query(found.width / 3, found.height / 3)
            cost.querying.append(time.perf_counter() - clock)
            points += score_centres(sample.page, prepared)
            pages.append(score_page(sample.page, found))
            advance(1)
    books: dict[Path, list] = {}
    for sample, score in zip(samples, pages, strict=True):
        books.setdefault(sample.folder, []).append(score)
    return {
        "point": point_figures(points),
        "page": page_figures(pages),
        "recall@0.8": recall_by_tag(pages),
        "cost": cost.figures(),
        "books": {folder.as_posix(): page_figures(scores) for folder, scores in books.items()},
        "wrong_pages": [s.path.as_posix() for s, score in zip(samples, pages, strict=True) if not score.right],
    }


def _listed(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value])]


def _print(heading: str, results: dict[str, dict[str, Any]]) -> None:
    console = Console(width=160, highlight=False)
    console.print(Text(heading, style="bold"))
    for key, title in TABLES.items():
        if names := list(next(iter(results.values()))[key]):
            console.print(f"\n{title}")
            table = Table(
                "model", *(Column(Text(name), justify="right") for name in names), box=box.MARKDOWN, show_edge=False
            )
            for model, figures in results.items():
                table.add_row(Text(model), *(_cell(figures[key][name], 1 if key == "cost" else 3) for name in names))
            console.print(table)
    console.print()


def _cell(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
