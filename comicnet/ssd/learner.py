"""Trains the detector."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from comicnet.checkpoints import load_weights, save_weights
from comicnet.heads.loss import fork_losses, plain_losses
from comicnet.learner import Learner
from comicnet.ssd.batches import BoxBatches
from comicnet.ssd.config import NAME, SsdConfig
from comicnet.ssd.network import Ssd
from comicnet.ssd.predictor import SsdPredictor
from comicpage.datasets.labelled import Sample
from comicpage.metrics.boxes import curves_of, match_boxes
from comicpage.metrics.frames import mean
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

    def batches(self, samples: list[Sample], cache: Path) -> BoxBatches:
        return BoxBatches(samples, self.config, self.network.anchors)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        offsets, logits = network(batch["pixels"].permute(0, 3, 1, 2).float())
        return (fork_losses if self.config.fork else plain_losses)(offsets.float(), logits.float(), batch)

    def validate(self, samples: list[Sample], cache: Path) -> float:
        predictor = SsdPredictor(self.network, self.config)
        pages = [match_boxes(sample.page, predictor.prepare(sample.pixels()).found(0)) for sample in samples]
        return mean([curve.average_precision() for curve in curves_of(pages).values()]) or 0.0

    def predictor(self) -> SsdPredictor:
        return SsdPredictor(self.network.to("cuda" if torch.cuda.is_available() else "cpu").eval(), self.config)

    def save(self, stem: Path, samples: list[Sample]) -> None:
        save_weights(stem.with_suffix(".safetensors"), self.network, NAME, asdict(self.config))
