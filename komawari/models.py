"""Models by name or by checkpoint. Each is imported only when it is asked for: `fast` runs without torch."""

import os
from pathlib import Path
from typing import Any

from comicpage.checkpoints import config_from, read_safetensors_description
from comicpage.errors import KomawariError, first_line, require
from comicpage.finder import FrameFinder
from comicpage.learner import Learner

WEIGHTS = Path(__file__).parent / "weights"
SHIPPED = {"fast": WEIGHTS / "fast.onnx", "sam": WEIGHTS / "sam.safetensors"}
DEFAULT = "fast"


def load(model: str | os.PathLike[str] | None = None) -> FrameFinder:
    """Load "fast" (the default), "sam", or the checkpoint at a path."""
    path = checkpoint_path(model or DEFAULT)
    if path.suffix.lower() == ".onnx":
        from frame_net.finder import FastFinder

        return FastFinder.from_onnx(path, path)
    name, values = read_safetensors_description(path)
    learner_type, config_type = _types_of(name, str(path))
    learner = learner_type(config_from(path, config_type, values))
    learner.start_from(path)
    return learner.finder()


def learner_for(options: dict[str, Any]) -> Learner:
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    learner_type, config_type = _types_of(options["name"], "model.name")
    values = {key: value for key, value in options.items() if key != "name"}
    try:
        return learner_type(OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(config_type), values)))
    except OmegaConfBaseException as error:
        raise KomawariError(f"model.{error.key}: {first_line(error)}") from error


def trainable_checkpoint(model: str, name: str) -> Path:
    path = checkpoint_path(model).with_suffix(".safetensors") if model in SHIPPED else checkpoint_path(model)
    require(path.suffix.lower() != ".onnx", f"{path}: ONNX cannot be trained; name the .safetensors file beside it")
    found, _ = read_safetensors_description(path)
    require(found == name, f"init={model} is a {found} model; add model={found}")
    return path


def checkpoint_path(model: str | os.PathLike[str]) -> Path:
    path = SHIPPED.get(str(model), Path(model))
    require(path.is_file(), f"{model}: no such model; name {', '.join(SHIPPED)} or a checkpoint file")
    return path


def _types_of(name: str, source: str) -> tuple[type[Any], type[Any]]:
    if name == "fast":
        from frame_net.config import FastConfig
        from frame_net.learner import FastLearner

        return FastLearner, FastConfig
    require(name == "sam", f"{source}: unknown model {name!r}; this Komawari has {', '.join(SHIPPED)}")
    from sam_corners.config import SamConfig
    from sam_corners.learner import SamLearner

    return SamLearner, SamConfig
