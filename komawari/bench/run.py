"""The `bench` command."""

import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from comicpage.datasets.labelled import Sample
from comicpage.formats.classes import parse_classes
from comicpage.io.files import protect, write_bytes, write_json
from comicpage.metrics.script import count_script
from comicpage.page import Page
from comicpage.runtime.progress import notify
from komawari.bench.baselines import BASELINES
from komawari.bench.evaluation import Outcome, measure
from komawari.bench.metrics import metrics_of
from komawari.bench.predictions import above, is_predictions, read_predictions
from komawari.bench.runs import differing_options, runs_of
from komawari.bench.sets import LabelledSet
from komawari.bench.tables import tables_of
from komawari.jobs.options import BenchOptions
from komawari.models.table import MODELS, checkpoint_path
from komawari.tables import print_table

FORMAT_VERSION = 1


def bench(options: BenchOptions) -> None:
    classes = parse_classes(options.classes)
    sets = {
        data: LabelledSet.read(Path(data), options.limit, options.volumes, classes) for data in _listed(options.data)
    }
    named = (*BASELINES, *MODELS)
    models = [run for name in _listed(options.models) for run in ([name] if name in named else runs_of(name))]
    differing = differing_options([name for name in models if name not in named])
    outside = [name for name in models if name not in named and is_predictions(name)]
    for name in set(models) - {*BASELINES, *outside}:
        checkpoint_path(name)
    whole = len(sets) == 1 and not options.limit
    given = {data: {name: read_predictions(Path(name), sets[data], whole) for name in outside} for data in sets}
    out = Path(options.out or "")
    protect(map(Path, [*outside, *sets]), [out / "bench.json"] if options.out else [])
    results: dict[str, dict[str, Any]] = {data: {} for data in sets}
    sections = []
    for data, truth in sets.items():
        samples, outcomes = _covered(truth, given[data]), {}
        for name in models:
            cost: dict[str, float | None] = {}
            if name in outside:
                outcomes[name] = _score(name, samples, given[data][name], options.min_score)
            else:
                outcomes[name], cost = _run(name, samples)
            for outcome in outcomes[name]:
                outcome.script = count_script(outcome.sample.page, outcome.found, truth.speakers_of(outcome.sample))
            results[data][name] = metrics_of(outcomes[name]) | {"cost": cost, "options": differing.get(name, {})}
        print(f"\n{data}: {len(samples)} pages")
        for table in tables_of(results[data]):
            print_table(table.title, table.columns, ([cell.text for cell in row] for row in table.rows))
        if options.out:
            from komawari.bench.report import render_report, section_of

            sections.append(section_of(f"{data}: {len(samples)} pages", results[data], outcomes))
            write_json(out / "bench.json", {"format_version": FORMAT_VERSION, "results": results})
            write_bytes(out / "report.html", render_report(sections))


def _covered(truth: LabelledSet, given: dict[str, dict[Path, Page]]) -> list[Sample]:
    """Of a set with splits, the pages of those that have any predictions. Tools predict on `val` or `test` alone."""
    splits = {truth.split_of(sample) for sample in truth.samples if any(sample.path in own for own in given.values())}
    samples = [sample for sample in truth.samples if not given or truth.split_of(sample) in splits]
    if len(samples) < len(truth.samples):
        names = " and ".join(sorted(map(str, splits)))
        notify(f"{truth.file.path}: scoring only {names}, which the predictions are for")
    return samples


def _score(name: str, samples: list[Sample], given: dict[Path, Page], min_score: float) -> list[Outcome]:
    if missing := [sample.path for sample in samples if sample.path not in given]:
        notify(f"{name}: has nothing for {len(missing)} of {len(samples)} pages, such as {missing[0]}")
    claimed, outcomes = next(iter(given.values())).labelled, []
    for sample in samples:
        ranked = given.get(sample.path) or Page(sample.page.width, sample.page.height, labelled=claimed)
        found = above(ranked, min_score)
        outcomes.append(Outcome.of(sample, found, ranked, found.frame_at))
    return outcomes


def _run(name: str, samples: list[Sample]) -> tuple[list[Outcome], dict[str, float | None]]:
    # A new process for each, so that no model is charged with another's memory.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)
    ) as pool:
        return pool.submit(measure, name, samples).result()


def _listed(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value])]
