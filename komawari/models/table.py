"""Models by name or by checkpoint. Each is imported only when it is asked for: `fast` runs without torch."""

import os
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from comicnet.checkpoints import config_from, read_description, read_safetensors_description
from comicnet.learner import Learner
from comicnet.predictor import Predictor
from comicnet.runtime import open_session
from comicpage.errors import KomawariError, first_line, require
from comicpage.extras import require_torch

WEIGHTS = Path(__file__).parents[1] / "weights"
DEFAULT = "fast"


@dataclass(frozen=True)
class ModelType:
    """A row of the table of models. Code is named as `module:attribute`, and imported when it is needed."""

    weights: Path  # the shipped checkpoint
    config: str  # a dataclass of the options that its checkpoints store
    learner: str  # builds, trains and saves the torch network
    onnx: str | None = None  # makes a predictor from an onnxruntime session and a config
    exported: tuple[str, ...] = ()  # the files of an export: that session's, then those whose paths `onnx` takes too


MODELS = {
    "fast": ModelType(
        WEIGHTS / "fast.onnx",
        "comicnet.fast.config:FastConfig",
        "comicnet.fast.learner:FastLearner",
        "comicnet.fast.predictor:FastPredictor.from_session",
        ("model.onnx",),
    ),
    "sam": ModelType(
        WEIGHTS / "sam.safetensors",
        "sam_corners.config:SamConfig",
        "sam_corners.learner:SamLearner",
        "sam_corners.onnx_network:from_session",
        ("encoder.onnx", "decoder.onnx"),
    ),
    "ssd": ModelType(WEIGHTS / "ssd.safetensors", "comicnet.ssd.config:SsdConfig", "comicnet.ssd.learner:SsdLearner"),
}

PathLike = str | os.PathLike[str]


@dataclass
class Checkpoint:
    path: Path
    name: str  # of its model
    config: Any
    session: Any  # onnxruntime's, if it is an ONNX file

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """Its metadata says which model it is."""
        session = open_session(path) if _is_onnx(path) else None
        name, values = (
            read_description(path, session.get_modelmeta().custom_metadata_map)
            if session
            else read_safetensors_description(path)
        )
        return cls(path, name, config_from(path, resolve_name(_model_type(name, path).config), values), session)

    @property
    def files(self) -> list[Path]:
        """Itself, and the other files that it needs."""
        return [self.path, *(self.path.with_name(name) for name in MODELS[self.name].exported[1:] if self.session)]

    def learner(self) -> Any:
        model = MODELS[self.name]
        require_torch(
            f"the {self.name} model" if self.path == model.weights else f"{self.path}: a safetensors checkpoint"
        )
        learner = resolve_name(model.learner)(self.config)
        learner.start_from(self.path)
        return learner

    def predictor(self) -> Predictor:
        if not self.session:
            return self.learner().predictor()
        if not (maker := MODELS[self.name].onnx):
            raise KomawariError(
                f"{self.path}: is a {self.name} model, which does not run as ONNX; name its safetensors file"
            )
        for path in self.files:
            require(path.is_file(), f"{path}: is missing; export the model again")
        return resolve_name(maker)(self.session, self.config, *self.files[1:])


def config_for(options: dict[str, Any]) -> Any:
    """A model's checked config, from the `model` options of a training run."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    schema = OmegaConf.structured(resolve_name(_model_type(options["name"]).config))
    try:
        return OmegaConf.to_object(OmegaConf.merge(schema, {k: v for k, v in options.items() if k != "name"}))
    except OmegaConfBaseException as error:
        raise KomawariError(f"model.{error.key}: {first_line(error)}") from error


def learner_for(options: dict[str, Any]) -> Learner:
    return resolve_name(_model_type(options["name"]).learner)(config_for(options))


def trainable_checkpoint(model: str) -> Path:
    """ONNX cannot be trained, so it stands for the safetensors file beside it."""
    path = checkpoint_path(model)
    trainable = path.with_suffix(".safetensors") if _is_onnx(path) else path
    require(trainable.is_file(), f"{path}: ONNX cannot be trained, and {trainable.name} is not beside it")
    return trainable


def checkpoint_path(model: PathLike) -> Path:
    """A shipped model's file, a checkpoint, the best one in the folder of a run, or the first file of an export."""
    path = MODELS[model].weights if model in MODELS else Path(model)
    path = checkpoint_in(path) or path
    require(path.is_file(), f"{model}: no such model; name {', '.join(MODELS)} or a checkpoint file")
    return path


def checkpoint_in(folder: Path) -> Path | None:
    """The file that a run's or an export's folder stands for."""
    names = ("best.onnx", "best.safetensors", *(name for row in MODELS.values() for name in row.exported[:1]))
    return next((file for name in names if (file := folder / name).is_file()), None)


def _is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def _model_type(name: str, source: object = "model.name") -> ModelType:
    require(name in MODELS, f"{source}: unknown model {name!r}; this Komawari has {', '.join(MODELS)}")
    return MODELS[name]
