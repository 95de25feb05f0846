"""Trains the corner decoder on cached features."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from comicnet.checkpoints import load_weights, save_weights
from comicnet.learner import Learner
from comicpage.datasets.labelled import Sample
from comicpage.metrics.frames import mean, score_centres
from sam_corners.config import NAME, SamConfig
from sam_corners.decoder import CornerDecoder, DecoderOutput
from sam_corners.encoder import Encoder, best_device, cache_features, read_cached
from sam_corners.loss import corner_losses
from sam_corners.predictor import SamPage, SamPredictor
from sam_corners.pretrained import load_sam
from sam_corners.prompts import PromptBatches


class SamLearner(Learner):
    categories: tuple[str, ...] = ("frame",)
    metric = "IoU from the centroid"

    def __init__(self, config: SamConfig) -> None:
        self.config = config
        self.network = CornerDecoder(config.head)

    def start_from(self, checkpoint: Path | None) -> None:
        if checkpoint:
            load_weights(checkpoint, self.network)
        else:
            self.network.inherit(load_sam(self.config.encoder))

    def batches(self, samples: list[Sample], cache: Path) -> PromptBatches:
        return PromptBatches([sample.page for sample in samples], self._cached(samples, cache), self.config)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        features = batch["features"].float().contiguous(memory_format=torch.channels_last)
        maps, answer = network(batch["pixels"], features, batch["points"], int(batch["flip"]))
        return corner_losses(maps.float(), DecoderOutput(**answer), batch, self.config.loss)

    def validate(self, samples: list[Sample], cache: Path) -> float:
        """Mean IoU from the centre of each frame."""
        ious = []
        for sample, path in zip(samples, self._cached(samples, cache), strict=True):
            small, features = read_cached(path)
            page = SamPage(sample.pixels(), small, torch.from_numpy(features[None]).float(), self.network)
            ious += [score.iou for score in score_centres(sample.page, page.query)]
        return mean(ious) or 0.0

    def predictor(self) -> SamPredictor:
        return SamPredictor(Encoder(self.config, best_device()), self.network.to(best_device()).eval())

    def save(self, stem: Path, samples: list[Sample]) -> None:
        save_weights(stem.with_suffix(".safetensors"), self.network, NAME, asdict(self.config))

    def _cached(self, samples: list[Sample], cache: Path) -> list[Path]:
        return cache_features(Encoder(self.config, self.network.point.device), samples, cache)
