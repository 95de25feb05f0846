"""Trains the corner decoder on cached features."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from comicnet.checkpoints import load_weights, save_weights
from comicnet.learner import Learner
from comicpage.datasets.labelled import Sample
from sam_corners.config import NAME, SamConfig
from sam_corners.decoder import CornerDecoder, DecoderOutput
from sam_corners.encoder import Encoder, FeatureCache, best_device, cache_features
from sam_corners.loss import corner_losses
from sam_corners.predictor import SamPage, SamPredictor
from sam_corners.pretrained import load_sam
from sam_corners.prompts import PromptBatches


class SamLearner(Learner):
    categories: tuple[str, ...] = ("frame",)
    metric = "point_IoU"

    def __init__(self, config: SamConfig) -> None:
        self.config = config
        self.network = CornerDecoder(config.head)

    def start_from(self, checkpoint: Path | None) -> None:
        if checkpoint:
            load_weights(checkpoint, self.network)
        else:
            self.network.inherit(load_sam(self.config.encoder))

    def batches(self, samples: Sequence[Sample], cache: Path) -> PromptBatches:
        return PromptBatches(samples, self._cached(samples, cache), self.config)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        features = batch["features"].float().contiguous(memory_format=torch.channels_last)
        maps, answer = network(batch["pixels"], features, batch["points"], int(batch["flip"]))
        return corner_losses(maps.float(), DecoderOutput(**answer), batch, self.config.loss)

    def prepare(self, samples: list[Sample], cache: Path, boxes: bool) -> Iterator[SamPage]:
        cached = self._cached(samples, cache)
        for sample in samples:
            small, features = cached.read(sample)
            yield SamPage(sample.pixels(), small, torch.from_numpy(features[None]).float(), self.network)

    def predictor(self) -> SamPredictor:
        return SamPredictor(Encoder(self.config, best_device()), self.network.to(best_device()).eval())

    def save(self, stem: Path, samples: list[Sample]) -> None:
        save_weights(stem.with_suffix(".safetensors"), self.network, NAME, asdict(self.config))

    def _cached(self, samples: Sequence[Sample], cache: Path) -> FeatureCache:
        return cache_features(Encoder(self.config, self.network.point.device), samples, cache)
