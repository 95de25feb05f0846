"""From the words of a command line, through Hydra, to checked options."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from comicnet.checkpoints import read_safetensors_description
from comicpage.errors import KomawariError, first_line, require
from comicpage.extras import missing_extra, require_torch
from comicpage.runtime.environment import environment
from komawari.jobs.options import SCHEMAS
from komawari.models.table import trainable_checkpoint

CONFIGS = "komawari.conf"
PATH_OPTIONS = (
    "art", "cache", "characters", "data", "fonts", "index", "init", "mix", "models", "out", "panels", "people",
    "real", "text",
    "validation",
)  # fmt: skip
SWEEP_FLAGS = ("-m", "--multirun", "hydra.mode=MULTIRUN")
TORCH_COMMANDS = ("index", "train", "bench")
MAX_VALUES = 10_000  # of one option in a sweep

for _name, _schema in SCHEMAS.items():
    ConfigStore.instance().store(f"{_name}_schema", _schema)


@dataclass
class Invocation:
    command: str
    overrides: list[str]
    flags: list[str]
    sweeping: bool

    @classmethod
    def of(cls, command: str, arguments: Sequence[str]) -> "Invocation":
        sweeping = any(argument in SWEEP_FLAGS for argument in arguments)
        words = [
            _quoted(argument, sweeping) for argument in _classes_as_option(arguments) if argument not in SWEEP_FLAGS
        ]
        overrides = [word for word in words if word.startswith("~") or ("=" in word and not word.startswith("-"))]
        flags = [word for word in words if word not in overrides]
        with plain_errors():
            return cls(command, _implied_by_init(overrides) + overrides, flags, sweeping)

    def run(self, job: Callable[[DictConfig], Any], overrides: list[str], *flags: str) -> None:
        """Hand a job to Hydra, which takes its overrides only in one unbroken run."""
        words = [f"komawari {self.command}", *overrides, *self.flags, *flags]
        with (
            plain_errors(),
            environment(HYDRA_FULL_ERROR="1"),
            # Python 3.14's argparse refuses a help text that is no string, and Hydra 1.3 has one.
            _replaced(argparse.ArgumentParser, "_check_help", lambda *_: None),
            _replaced(sys, "argv", words),
        ):
            hydra.main(f"pkg://{CONFIGS}", self.command, version_base="1.3")(job)()

    def check_installed(self) -> None:
        if self.command in TORCH_COMMANDS:
            require_torch(self.command)

    def configs(self, overrides: list[str]) -> tuple[DictConfig, Any] | None:
        """The config of a single run, and Hydra's own. None where a flag such as --help has answered instead."""
        caught: list[tuple[DictConfig, Any]] = []
        self.run(lambda config: caught.append((config, HydraConfig.get())), [*overrides, "hydra.mode=RUN"])
        return caught[0] if caught else None


def compose(command: str, overrides: Sequence[str]) -> Any:
    """The options that a command would run with, inside a Hydra job too."""
    words = Invocation.of(command, overrides).overrides
    set_aside = _replaced(GlobalHydra.instance(), "hydra", None)
    with plain_errors(), set_aside, hydra.initialize_config_module(CONFIGS, version_base="1.3"):
        return options_of(hydra.compose(command, words))


def options_of(config: DictConfig) -> Any:
    with plain_errors():
        if missing := sorted(OmegaConf.missing_keys(config)):
            raise KomawariError(f"missing {' and '.join(f'{key}=...' for key in missing)}; --help lists the options")
        return OmegaConf.to_object(config)


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def alternatives(override: str) -> list[str]:
    """The plain overrides that one stands for in a sweep. Of an interval, its two ends."""
    with plain_errors():
        (parsed,) = OverridesParser.create().parse_overrides([override])
        if not parsed.is_sweep_override():
            return [override]
        sweep = parsed.value()
        values = (
            map(str, (sweep.start, sweep.end)) if isinstance(sweep, IntervalSweep) else parsed.sweep_string_iterator()
        )
        plain = [f"{parsed.get_key_element()}={value}" for value, _ in zip(values, range(MAX_VALUES + 1), strict=False)]
    require(
        0 < len(plain) <= MAX_VALUES,
        f"{override}: a sweep takes from 1 to {MAX_VALUES:,} values of an option",
    )
    return plain


def literal(text: str | Path) -> str:
    return QuotedString(str(text).replace("${", r"\${"), Quote.single).with_quotes()


def _classes_as_option(arguments: Sequence[str]) -> list[str]:
    """Take `--classes A=B`, as `convert` does, for `classes=A=B`."""
    words = list(arguments)
    if "--classes" in words[:-1]:
        at = words.index("--classes")
        words[at : at + 2] = [f"classes={words[at + 1]}"]
    return [word.removeprefix("--") if word.startswith("--classes=") else word for word in words]


def _quoted(override: str, sweeping: bool) -> str:
    """Let a path hold what Hydra's grammar does not: brackets, commas and letters outside ASCII."""
    key, _, value = override.partition("=")
    if key == "classes" and not re.fullmatch(r"null|'.*'|\".*\"", value):  # its commas are no sweep
        return f"{key}={literal(value)}"
    if key not in PATH_OPTIONS or re.fullmatch(r"null|\[.*\]|'.*'|\".*\"", value):
        return override
    paths = value.split(",") if sweeping else [value]
    return f"{key}={','.join(p if p == 'null' else literal(os.path.expanduser(p)) for p in paths)}"  # noqa: PTH111


def _implied_by_init(overrides: list[str]) -> list[str]:
    """A checkpoint's model and its config, wherever the user has not said otherwise."""
    given = {key_of(override): override for override in overrides}
    plain = OverridesParser.create().parse_overrides(alternatives(given["init"])) if "init" in given else []
    values = [override.value() for override in plain]
    names = [value.text if isinstance(value, QuotedString) else str(value) for value in values if value is not None]
    if not names:
        return []
    (model, config), *others = (read_safetensors_description(trainable_checkpoint(name)) for name in names)
    require(all(other == model for other, _ in others), "init: the checkpoints of one sweep must be of one model")
    require(given.get("model", f"model={model}") == f"model={model}", f"init is a {model} model; leave model= out")
    implied = {"model": model, "preset": "finetune"} | {f"model.{key}": value for key, value in config.items()}
    return [f"{key}={value}" for key, value in implied.items() if key not in given]


@contextmanager
def _replaced(owner: object, attribute: str, value: object) -> Iterator[None]:
    """Set an attribute for a block: Hydra takes its input from global state."""
    absent = object()
    before = getattr(owner, attribute, absent)
    setattr(owner, attribute, value)
    try:
        yield
    finally:
        if before is absent:
            delattr(owner, attribute)
        else:
            setattr(owner, attribute, before)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's errors into one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else None
        detail = f": {first_line(cause)}" if cause else ""
        if found := re.search(r":\n(.*)\n\s*full_key: (.*)", str(error)):  # a bad value in a config file
            detail = f" {found[2]}: {found[1]}"
        if plugin := re.search(r"Could not find 'hydra/\w+/(joblib|ray|submitit|optuna)", str(error)):
            raise missing_extra(plugin[1], f"Hydra's {plugin[1]} plugin") from error
        raise KomawariError(f"{first_line(error).rstrip('.')}{detail}; --help lists the options") from error
    except (YAMLError, UnicodeDecodeError) as error:
        raise KomawariError(f"a config file is not valid UTF-8 YAML: {' '.join(str(error).split())}") from error
