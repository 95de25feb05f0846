"""The end of a sweep of training runs: one ranked table, and a plot."""

import csv
import io
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from comicpage.io.files import replacing, write_bytes
from komawari.tables import print_table

COLUMNS = ("rank", "run", "options", "validation", "mean over seeds", "deviation", "note")
PLOTTED = 30


@dataclass
class Run:
    number: int
    options: list[str]  # those in which it differs from the others
    metric: float | None = None
    error: str | None = None

    @property
    def name(self) -> str:
        return f"run-{self.number}"

    @property
    def setting(self) -> str:
        return " ".join(option for option in self.options if not option.startswith("seed="))


def rank_runs(runs: list[Run], out: Path) -> None:
    ranked = sorted(runs, key=lambda run: (run.metric is None, -(run.metric or 0), run.number))
    by_setting = defaultdict(list)
    for run in ranked:
        if run.metric is not None:
            by_setting[run.setting].append(run.metric)
    curves = {run.name: _curve(out / run.name) for run in ranked if run.metric is not None}
    # Only a run that starts from trained weights is validated at step 0.
    stuck = {run.name for run in ranked if run.name in curves and curves[run.name].get(0, -1) >= (run.metric or 0)}
    rows = []
    for place, run in enumerate(ranked, 1):
        alike = by_setting.get(run.setting, [])
        spread = [f"{f(alike):.3f}" if len(alike) > 1 else "" for f in (statistics.mean, statistics.stdev)]
        if run.metric is None:  # every cell starts with our own words, so none can be a spreadsheet's formula
            rows.append(["", run.name, " ".join(run.options), "", "", "", f"failed: {run.error}"])
        else:
            note = "no better than its starting weights" * (run.name in stuck)
            rows.append([str(place), run.name, " ".join(run.options), f"{run.metric:.3f}", *spread, note])
    table = io.StringIO()
    csv.writer(table).writerows([COLUMNS, *rows])
    write_bytes(out / "ranking.csv", table.getvalue().encode(errors="replace"))
    print_table(f"{out}: {len(runs)} runs", COLUMNS, rows)
    if by_setting:
        _plot(ranked, by_setting, curves, out)
        if stuck == curves.keys():
            print("\nNo run beat its starting weights; keep the model that `init` names")
        else:
            caveat = ", which is no better than its starting weights" * (ranked[0].name in stuck)
            print(f"\nThe best model{caveat}: --model {out / ranked[0].name}")


def _curve(run: Path) -> dict[float, float]:
    """The validation figure, by step."""
    rows = csv.DictReader((run / "curves.csv").read_text().splitlines())
    return {float(row["step"]): float(row["validation"]) for row in rows if row["validation"]}


def _plot(
    ranked: list[Run], by_setting: dict[str, list[float]], curves: dict[str, dict[float, float]], out: Path
) -> None:
    settings = sorted(by_setting, key=lambda setting: -statistics.mean(by_setting[setting]))[:PLOTTED]
    figure = Figure((12, max(4, 0.3 * len(settings) + 1)), layout="constrained")
    dots, lines = figure.subplots(1, 2)
    for place, setting in enumerate(settings):
        dots.plot(by_setting[setting], [place] * len(by_setting[setting]), "o", color=f"C{place}")
    dots.set_yticks(range(len(settings)), [setting[-60:] or "all runs" for setting in settings], parse_math=False)
    dots.set(xlabel="best validation figure, a dot for each run", ylim=(len(settings) - 0.5, -0.5))
    for run in ranked:
        if run.metric is not None and run.setting in settings:
            lines.plot(*zip(*curves[run.name].items(), strict=True), ".-", color=f"C{settings.index(run.setting)}")
    lines.set(xlabel="step", ylabel="validation figure")
    with replacing(out / "ranking.png") as scratch:
        figure.savefig(scratch, format="png")
