"""Runs the commands that take Hydra overrides."""

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from comicpage.errors import KomawariError, first_line
from comicpage.progress import notify
from komawari.options import BenchOptions, GenerateOptions, IndexOptions, TrainOptions

CONFIGS = "komawari.conf"
PATH_OPTIONS = ("art", "cache", "characters", "data", "fonts", "index", "init", "models", "out", "text")

for _name, _schema in {
    "index": IndexOptions,
    "generate": GenerateOptions,
    "train": TrainOptions,
    "bench": BenchOptions,
}.items():
    ConfigStore.instance().store(f"{_name}_schema", _schema)


def compose(command: str, overrides: Sequence[str]) -> Any:
    """The options that a command would run with."""
    with _plain_errors(), hydra.initialize_config_module(CONFIGS, version_base="1.3"):
        return _options(hydra.compose(command, [_quoted(override, False) for override in overrides]))


def run_job(command: str, arguments: list[str]) -> None:
    sweeping = bool({"-m", "--multirun"} & set(arguments))
    failures: list[Exception] = []

    @hydra.main(f"pkg://{CONFIGS}", command, version_base="1.3")
    def job(config: DictConfig) -> float | None:
        runtime = HydraConfig.get()
        try:
            with _plain_errors():
                options = _options(config)
            if runtime.mode == RunMode.MULTIRUN:
                options.out = options.out and str(Path(options.out, f"run-{runtime.job.num}"))
                notify(f"run {runtime.job.num}: {runtime.job.override_dirname}")
            return _dispatch(options)
        except (KomawariError, OSError) as error:  # kept from Hydra, which would add lines of its own
            failures.append(error)
            return None

    with _plain_errors(), tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, HYDRA_FULL_ERROR="1"):
        flags, overrides = _separate([_quoted(argument, sweeping) for argument in arguments])
        overrides.insert(0, f"hydra.sweep.dir={_literal(scratch)}")
        # Python 3.14's argparse refuses a help text that is no string, and Hydra 1.3 has one.
        lenient = patch.object(argparse.ArgumentParser, "_check_help", lambda *_: None, create=True)
        with lenient, patch.object(sys, "argv", [f"komawari {command}", *overrides, *flags]):
            job()
    for failure in failures[:-1]:
        notify(f"komawari: {failure}")
    if failures:
        raise failures[-1]


def _dispatch(options: Any) -> float | None:
    if isinstance(options, TrainOptions):
        from komawari.training.loop import train

        return train(options)
    if isinstance(options, GenerateOptions):
        from komawari.generating import generate

        generate(options)
    elif isinstance(options, BenchOptions):
        from komawari.bench.run import bench

        bench(options)
    else:
        from komawari.index.build import build_index

        report = build_index(Path(options.art), Path(options.out), options.clip.architecture, options.clip.repository)
        notify(f"{options.out}: {report.images} images, {report.embedded} newly embedded, {report.skipped} skipped")
    return None


def _options(config: DictConfig) -> Any:
    if missing := sorted(OmegaConf.missing_keys(config)):
        raise KomawariError(f"missing {' and '.join(f'{key}=...' for key in missing)}; --help lists the options")
    return OmegaConf.to_object(config)


def _separate(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Hydra takes its overrides only in one unbroken run."""
    overrides = [a for a in arguments if a.startswith("~") or ("=" in a and not a.startswith("-"))]
    return [argument for argument in arguments if argument not in overrides], overrides


def _literal(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _quoted(override: str, sweeping: bool) -> str:
    """Let a path hold what Hydra's grammar does not: brackets, commas and letters outside ASCII."""
    key, _, value = override.partition("=")
    if key not in PATH_OPTIONS or re.fullmatch(r"null|\[.*\]|'.*'|\".*\"", value):
        return override
    paths = value.split(",") if sweeping else [value]
    return f"{key}={','.join(_literal(os.path.expanduser(path)) for path in paths)}"  # noqa: PTH111


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else None
        detail = f": {first_line(cause)}" if cause else ""
        raise KomawariError(f"{first_line(error).rstrip('.')}{detail}; --help lists the options") from error
    except (YAMLError, UnicodeDecodeError) as error:
        raise KomawariError(f"a config file is not valid UTF-8 YAML: {' '.join(str(error).split())}") from error
