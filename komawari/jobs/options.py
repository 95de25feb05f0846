"""The types and limits of the Hydra commands' options. Their defaults and meanings are in conf/."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comicnet.checkpoints import read_safetensors_description
from comicpage.errors import require
from comicpage.formats.classes import parse_classes
from comicpage.formats.reading import VOLUMES
from komawari.models.table import config_for, trainable_checkpoint
from procgen.art import SPLITS
from procgen.shards import SHARD_FORMATS
from procgen.style import Style

GENERATED = "generated"
METRICS = ("pages_right", "pages_read", "F1@0.5", "F1@0.9", "IoU", "point_IoU", "mAP")
NO_PART_OF_A_RUN = ("out", "cache", "workers", "engine", "device", "save_every")  # they may change when it resumes


@dataclass
class ClipOptions:
    architecture: str
    repository: str


@dataclass
class IndexOptions:
    art: str
    out: str
    clip: ClipOptions


@dataclass
class PageOptions:
    seed: int
    art: str | None
    index: str | None
    panels: str | None
    real: str | None
    reprints: float
    people: str | None
    characters: str | None
    split: str
    fonts: str | None
    text: str | None
    quality: int
    style: dict[str, Style]

    def __post_init__(self) -> None:
        require(1 <= self.quality <= 100, "quality must be from 1 to 100")
        require(0 <= self.reprints <= 1, "reprints must be from 0 to 1")
        require(self.split in SPLITS, f"split must be one of {', '.join(SPLITS)}")


@dataclass
class GenerateOptions(PageOptions):
    out: str
    count: int
    validation_count: int
    test_count: int
    format: str
    shard_size: int
    workers: int
    engine: str

    def __post_init__(self) -> None:
        super().__post_init__()
        require(1 <= self.count <= 100_000_000, "count must be from 1 to 100,000,000")
        require(min(self.shard_size, self.workers) >= 1, "shard_size and workers must be 1 or more")
        held_out = (self.validation_count, self.test_count)
        require(min(held_out) >= 0, "validation_count and test_count must be 0 or more")
        require(not any(held_out) or self.split == "all", "split: parts choose their own works of art; leave it out")
        most = max(self.count, *held_out)
        require(most <= 100_000 * self.shard_size, "count needs more than 100,000 shards; raise shard_size")
        require(self.format in SHARD_FORMATS, f"format must be one of {', '.join(SHARD_FORMATS)}")


@dataclass
class TrainOptions(PageOptions):
    data: str
    out: str
    init: str | None
    cache: str | None
    steps: int
    batch_size: int
    learning_rate: float
    matrix_learning_rate: float
    optimiser: str
    fixed_norms_from: float
    average: float
    keep_init: float
    replay: float
    echo: int
    mix: str | None
    mix_share: float
    mix_pages: int
    volumes: str
    classes: str | None
    validation: str | None
    metric: str | None
    validation_pages: int
    validate_every: int
    save_every: int
    workers: int
    device: str
    devices: int
    model: dict[str, Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("steps", "batch_size", "validation_pages", "validate_every", "save_every", "devices"):
            require(getattr(self, name) >= 1, f"{name} must be 1 or more")
        require(0 <= self.seed < 2**31, "seed must be from 0 to 2,147,483,647")
        require(0 <= self.keep_init < 1, "keep_init must be from 0 to below 1")
        require(1 <= self.echo <= 16, "echo must be from 1 to 16")
        require(self.workers >= 0, "workers must be 0 or more")
        require(self.learning_rate > 0 and self.matrix_learning_rate > 0, "learning rates must be above 0")
        require(self.device in ("auto", "cpu", "cuda"), "device must be auto, cpu or cuda")
        require(self.optimiser in ("muon", "sgd"), "optimiser must be muon or sgd")
        require(0 <= self.fixed_norms_from <= 1, "fixed_norms_from must be from 0 to 1")
        require(0 < self.mix_share < 1, "mix_share must be between 0 and 1; mix=null mixes nothing in")
        require(self.mix_pages >= 2, "mix_pages must be 2 or more")
        require(self.volumes in VOLUMES, f"volumes must be one of {', '.join(VOLUMES)}")
        require(self.metric in (None, *METRICS), f"metric must be one of {', '.join(METRICS)}")
        config_for(self.model)
        parse_classes(self.classes)
        require(0 <= self.average < 1 and 0 <= self.replay < 1, "average and replay must be from 0 to below 1")
        require(self.streams or Path(self.data).exists(), f"{self.data}: no such folder")
        require(Path(self.validation or ".").exists(), f"{self.validation}: no such folder")
        require(self.mix in (None, GENERATED) or Path(self.mix or "").exists(), f"{self.mix}: no such folder")
        if self.init:
            found, _ = read_safetensors_description(trainable_checkpoint(self.init))
            require(found == self.model["name"], f"init={self.init} is a {found} model; add model={found}")

    @property
    def streams(self) -> bool:
        """Whether pages are drawn as the run goes. A folder called `generated` is still a folder."""
        return self.data == GENERATED and not Path(GENERATED).exists()


@dataclass
class BenchOptions:
    data: Any  # a folder, or a list of them
    models: Any  # a name or a checkpoint, or a list of them
    limit: int | None
    min_score: float
    volumes: str
    classes: str | None
    out: str | None

    def __post_init__(self) -> None:
        require(self.limit is None or self.limit >= 1, "limit must be 1 or more")
        require(0 <= self.min_score <= 1, "min_score must be from 0 to 1")
        require(self.volumes in VOLUMES, f"volumes must be one of {', '.join(VOLUMES)}")
        require([] not in (self.data, self.models), "data and models must each name something")


SCHEMAS = {"index": IndexOptions, "generate": GenerateOptions, "train": TrainOptions, "bench": BenchOptions}
