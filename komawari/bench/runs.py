"""Training runs among the models: the runs of a sweep, and the options in which runs differ."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from comicpage.errors import KomawariError, require
from comicpage.io.files import read_json, read_text
from comicpage.io.names import natural_key
from comicpage.runtime.progress import notify
from komawari.jobs.options import NO_PART_OF_A_RUN

Options = dict[str, Any]  # by dotted name, as on the command line


def runs_of(name: str) -> list[str]:
    """The runs of a training sweep that have a checkpoint. Any other name stands for itself."""
    if not _is_sweep(Path(name)):
        return [name]
    runs = []
    for run in sorted(Path(name).glob("run-*"), key=natural_key):
        if (run / "best.safetensors").is_file():
            runs.append(str(run))
        else:
            notify(f"skipped {run}: it has no checkpoint")
    require(bool(runs), f"{name}: no run of this sweep has a checkpoint yet")
    return runs


def _is_sweep(folder: Path) -> bool:
    with suppress(KomawariError, LookupError, TypeError):
        return read_json(folder / "run.json")["config"]["sweep"] == "train"
    return False


def differing_options(models: list[str]) -> dict[str, Options]:
    """For each model that is a run's folder or a checkpoint in one. An option that a run lacks is left out for it."""
    runs = {model: options for model in models if (options := _options_of(Path(model)))}
    keys = dict.fromkeys(key for options in runs.values() for key in options if key not in NO_PART_OF_A_RUN)
    differing = [key for key in keys if len({repr(options.get(key)) for options in runs.values()}) > 1]
    return {model: {key: options[key] for key in differing if key in options} for model, options in runs.items()}


def _options_of(model: Path) -> Options:
    config = (model.parent if model.stem == "best" and model.is_file() else model) / "config.yaml"
    with suppress(OSError, KomawariError, yaml.YAMLError, AttributeError):
        return dict(_flattened(yaml.safe_load(read_text(config))))
    return {}


def _flattened(options: dict[str, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in options.items():
        yield from _flattened(value, f"{start}{key}.") if isinstance(value, dict) else [(f"{start}{key}", value)]
