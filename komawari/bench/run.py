"""The `bench` command."""

import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from comicpage.datasets.labelled import Sample, read_labelled
from comicpage.formats.classes import parse_classes
from comicpage.io.files import protect, write_bytes, write_json
from comicpage.page import CATEGORIES, Page
from komawari.bench.baselines import BASELINES
from komawari.bench.evaluation import Outcome, measure
from komawari.bench.metrics import metrics_of
from komawari.bench.predictions import is_predictions, read_predictions
from komawari.bench.runs import differing_options, runs_of
from komawari.bench.tables import tables_of
from komawari.generating import part_of
from komawari.jobs.options import BenchOptions
from komawari.models.table import MODELS, checkpoint_path
from komawari.tables import print_table

FORMAT_VERSION = 1


def bench(options: BenchOptions) -> None:
    classes = parse_classes(options.classes)
    sets = {
        data: read_labelled(_held_out(Path(data)), CATEGORIES, options.limit, options.volumes, classes)
        for data in _listed(options.data)
    }
    named = (*BASELINES, *MODELS)
    models = [run for name in _listed(options.models) for run in ([name] if name in named else runs_of(name))]
    differing = differing_options([name for name in models if name not in named])
    outside = [name for name in models if name not in named and is_predictions(name)]
    for name in set(models) - {*BASELINES, *outside}:
        checkpoint_path(name)
    given = {data: {name: read_predictions(Path(name), samples) for name in outside} for data, samples in sets.items()}
    out = Path(options.out or "")
    protect(map(Path, [*outside, *sets]), [out / "bench.json"] if options.out else [])
    results: dict[str, dict[str, Any]] = {data: {} for data in sets}
    sections = []
    for data, samples in sets.items():
        outcomes = {}
        for name in models:
            outcomes[name], cost = _run(name, samples, given[data].get(name))
            results[data][name] = metrics_of(outcomes[name]) | {"cost": cost, "options": differing.get(name, {})}
        print(f"\n{data}: {len(samples)} pages")
        for table in tables_of(results[data]):
            print_table(table.title, table.columns, ([cell.text for cell in row] for row in table.rows))
        if options.out:
            from komawari.bench.report import render_report, section_of

            sections.append(section_of(f"{data}: {len(samples)} pages", results[data], outcomes))
            write_json(out / "bench.json", {"format_version": FORMAT_VERSION, "results": results})
            write_bytes(out / "report.html", render_report(sections))


def _run(name: str, samples: list[Sample], given: list[Page] | None) -> tuple[list[Outcome], dict[str, float | None]]:
    if given:
        return [Outcome.of(sample, page, page, page.frame_at) for sample, page in zip(samples, given, strict=True)], {}
    # A new process for each, so that no model is charged with another's memory.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)
    ) as pool:
        return pool.submit(measure, name, samples).result()


def _held_out(data: Path) -> Path:
    """A set that was generated in parts stands for its test part."""
    return part_of(data, "test") or part_of(data, "validation") or data


def _listed(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value])]
