"""The benchmark's metrics as tables of text, for the terminal and for the report."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from komawari.bench.metrics import TITLES


@dataclass
class Cell:
    text: str
    interval: str = ""


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]


def _cell(metrics: dict[str, Any], group: str, name: str) -> Cell:
    value, interval = metrics[group].get(name), metrics["intervals"].get(group, {}).get(name)
    if value is None:
        return Cell("-")
    return Cell(f"{value:.{1 if group == 'cost' else 3}f}", f"{interval[0]:.2f}–{interval[1]:.2f}" if interval else "")


def _option(options: dict[str, Any], key: str) -> Cell:
    value = options.get(key, "-")
    return Cell(value if isinstance(value, str) else json.dumps(value, default=str))


def tables_of(results: dict[str, dict[str, Any]]) -> Iterator[Table]:
    """`results` holds the metrics of each model on one set."""
    if keys := list(dict.fromkeys(key for metrics in results.values() for key in metrics["options"])):
        runs = {model: metrics["options"] for model, metrics in results.items() if metrics["options"]}
        rows = [[Cell(model), *(_option(options, key) for key in keys)] for model, options in runs.items()]
        yield Table("The options in which the runs differ", ["model", *keys], rows)
    for group, title in TITLES.items():
        if names := list(dict.fromkeys(name for metrics in results.values() for name in metrics[group])):
            rows = [[Cell(model), *(_cell(f, group, name) for name in names)] for model, f in results.items()]
            yield Table(title, ["model", *names], rows)
    yield Table(
        "Boxes at the threshold with the best F",
        ["model", "category", "recall", "precision", "F", "threshold"],
        [
            [Cell(model), Cell(category), *(Cell(f"{value:.3f}") for value in cut.values())]
            for model, metrics in results.items()
            for category, cut in metrics["best_F"].items()
            if cut["F"]
        ],
    )
    if len(books := next(iter(results.values()))["books"]) > 1:
        of_pages = ["F1@0.5", "F1@0.9", "pages_right", "pages_read"]
        shown = [*(("page", name) for name in of_pages), ("point", "IoU"), ("AP50", "mAP")]
        rows = [
            [
                *map(Cell, (PurePosixPath(book).name, str(books[book]["pages"]), model)),
                *(_cell(metrics["books"][book], *key) for key in shown),
            ]
            for book in books
            for model, metrics in results.items()
        ]
        yield Table("By book", ["book", "pages", "model", *of_pages, "point IoU", "mAP"], rows)
