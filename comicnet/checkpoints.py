"""Checkpoints: safetensors or ONNX files that carry their model's name, config and format version."""

import json
from pathlib import Path
from typing import Any, TypeVar

from comicnet.migrations import upgraded_config, upgraded_weights
from comicpage.errors import KomawariError, first_line
from comicpage.io.files import check_version, write_bytes

FORMAT_VERSION = 1
KEY = "komawari"

Config = TypeVar("Config")


def describe(model: str, config: dict[str, Any]) -> dict[str, str]:
    return {KEY: json.dumps({"format_version": FORMAT_VERSION, "model": model, "config": config})}


def read_description(path: Path, metadata: dict[str, str] | None) -> tuple[str, dict[str, Any]]:
    """The model's name and its config, in today's form."""
    try:
        record = json.loads((metadata or {})[KEY])
        check_version(path, record["format_version"], FORMAT_VERSION)
        return record["model"], upgraded_config(record["model"], record["config"])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise KomawariError(f"{path}: not a Komawari checkpoint; use one that `komawari train` wrote") from error


def config_from(path: Path, kind: type[Config], values: dict[str, Any]) -> Config:
    try:
        return kind(**values)
    except (TypeError, KomawariError) as error:
        raise KomawariError(f"{path}: its config does not fit the model: {first_line(error)}") from error


def read_safetensors_description(path: Path) -> tuple[str, dict[str, Any]]:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            return read_description(path, file.metadata())
    except (SafetensorError, OSError) as error:
        raise KomawariError(
            f"{path}: not a safetensors or ONNX checkpoint, or damaged ({first_line(error)})"
        ) from error


def save_weights(path: Path, network: Any, model: str, config: dict[str, Any]) -> None:
    """Store a torch module, in half precision, which halves the file and costs no accuracy."""
    from safetensors.numpy import save

    arrays = {name: value.detach().cpu().contiguous().numpy() for name, value in network.state_dict().items()}
    for name, array in arrays.items():
        if array.dtype.kind == "f" and array.ndim > 1:  # a running variance can overflow it
            arrays[name] = array.astype("float16")
    write_bytes(path, save(arrays, describe(model, config)))


def load_weights(path: Path, network: Any) -> None:
    from safetensors.torch import load_file

    try:
        network.load_state_dict(upgraded_weights(load_file(path), network.state_dict()))
    except RuntimeError as error:
        raise KomawariError(f"{path}: its weights do not fit the model's config") from error
