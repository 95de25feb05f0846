"""Models by name or by checkpoint. Each is imported only when it is asked for: `fast` runs without torch."""

import os
import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from comicpage.checkpoints import config_from, read_safetensors_description
from comicpage.errors import KomawariError, first_line, require
from comicpage.finder import FrameFinder
from comicpage.learner import Learner
from comicpage.page import CATEGORIES
from komawari.joined import Joined

WEIGHTS = Path(__file__).parent / "weights"
SHIPPED = {"fast": WEIGHTS / "fast.onnx", "sam": WEIGHTS / "sam.safetensors", "ssd": WEIGHTS / "ssd.safetensors"}
DEFAULT, DETECTOR = "fast", "ssd"
_TYPES = {  # each model's config and learner
    "fast": ("frame_net.config:FastConfig", "frame_net.learner:FastLearner"),
    "sam": ("sam_corners.config:SamConfig", "sam_corners.learner:SamLearner"),
    "ssd": ("ssd_fork.config:SsdConfig", "ssd_fork.learner:SsdLearner"),
}

Model = str | os.PathLike[str]


def load(
    model: Model | None = None, categories: Sequence[str] | None = None, detector: Model = DETECTOR
) -> FrameFinder:
    """Load "fast" (the default), "sam", "ssd", or the checkpoint at a path.

    With `categories`, it returns just those, and `detector` finds any that the model itself cannot.
    """
    wanted = [categories] if isinstance(categories, str) else categories
    require(
        wanted is None or set() < set(wanted) <= set(CATEGORIES),
        f"categories must be among {', '.join(CATEGORIES)}, not {','.join(wanted or ())!r}",
    )
    finder = _load(checkpoint_path(model or DEFAULT))
    if wanted is None or set(wanted) == set(finder.categories):
        return finder
    boxes = finder if set(wanted) <= set(finder.categories) else _load(checkpoint_path(detector))
    require(set(wanted) <= set(boxes.categories), f"{detector}: finds only frames; name an ssd model as the detector")
    return Joined(finder, boxes, tuple(category for category in CATEGORIES if category in wanted))


def _load(path: Path) -> FrameFinder:
    if path.suffix.lower() == ".onnx":
        from frame_net.finder import FastFinder

        return FastFinder.from_onnx(path, path)
    name, values = read_safetensors_description(path)
    learner = _type_of(name, 1, path)(config_from(path, _type_of(name, 0, path), values))
    learner.start_from(path)
    return learner.finder()


def config_for(options: dict[str, Any]) -> Any:
    """A model's checked config, from the `model` options of a training run."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    schema = OmegaConf.structured(_type_of(options["name"], 0, "model.name"))
    try:
        return OmegaConf.to_object(OmegaConf.merge(schema, {k: v for k, v in options.items() if k != "name"}))
    except OmegaConfBaseException as error:
        raise KomawariError(f"model.{error.key}: {first_line(error)}") from error


def learner_for(options: dict[str, Any]) -> Learner:
    return _type_of(options["name"], 1, "model.name")(config_for(options))


def trainable_checkpoint(model: str) -> Path:
    """ONNX cannot be trained, so it stands for the safetensors file beside it."""
    path = checkpoint_path(model)
    trainable = path.with_suffix(".safetensors") if path.suffix.lower() == ".onnx" else path
    require(trainable.is_file(), f"{path}: ONNX cannot be trained, and {trainable.name} is not beside it")
    return trainable


def checkpoint_path(model: Model) -> Path:
    """A shipped model's file, a checkpoint, or the best one in the folder of a run."""
    path = SHIPPED.get(str(model), Path(model))
    if path.is_dir():
        path = next((best for name in ("best.onnx", "best.safetensors") if (best := path / name).is_file()), path)
    require(path.is_file(), f"{model}: no such model; name {', '.join(SHIPPED)} or a checkpoint file")
    return path


def _type_of(name: str, part: int, source: object) -> type[Any]:
    require(name in _TYPES, f"{source}: unknown model {name!r}; this Komawari has {', '.join(_TYPES)}")
    return pkgutil.resolve_name(_TYPES[name][part])
