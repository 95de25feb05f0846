"""Trains the detector."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from comicnet.checkpoints import load_weights, save_weights
from comicnet.heads.loss import fork_losses, plain_losses
from comicnet.learner import Learner
from comicnet.predictor import PreparedPage
from comicnet.ssd.batches import BoxBatches
from comicnet.ssd.config import NAME, SsdConfig
from comicnet.ssd.network import Ssd
from comicnet.ssd.predictor import SsdPredictor
from comicpage.datasets.labelled import Sample
from comicpage.page import CATEGORIES


class SsdLearner(Learner):
    categories = CATEGORIES
    metric = "mAP"

    def __init__(self, config: SsdConfig) -> None:
        self.config = config
        self.network = Ssd(config)

    def start_from(self, checkpoint: Path | None) -> None:
        if checkpoint:
            load_weights(checkpoint, self.network)
        elif self.config.pretrained:
            self.network.extractor.load_imagenet()

    def batches(self, samples: Sequence[Sample], cache: Path | None) -> BoxBatches:
        return BoxBatches(samples, self.config, self.network.anchors)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        offsets, logits = network(batch["pixels"].permute(0, 3, 1, 2).float())
        if self.config.fork:
            return fork_losses(offsets.float(), logits.float(), batch, self.config.weights)
        return plain_losses(offsets.float(), logits.float(), batch)

    def prepare(self, samples: list[Sample], cache: Path, boxes: bool) -> Iterator[PreparedPage]:
        predictor = SsdPredictor(self.network, self.config)
        return (predictor.prepare(sample.pixels()) for sample in samples)

    def predictor(self) -> SsdPredictor:
        return SsdPredictor(self.network.to("cuda" if torch.cuda.is_available() else "cpu").eval(), self.config)

    def save(self, stem: Path, samples: list[Sample]) -> None:
        save_weights(stem.with_suffix(".safetensors"), self.network, NAME, asdict(self.config))
