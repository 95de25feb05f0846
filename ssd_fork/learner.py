"""Trains the detector."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from comicpage.checkpoints import load_weights, save_weights
from comicpage.labelled import Sample
from comicpage.metrics import mean
from comicpage.page import CATEGORIES
from comicpage.precision import curves_of, match_boxes
from ssd_fork.batches import BoxBatches
from ssd_fork.config import NAME, SsdConfig
from ssd_fork.finder import SsdFinder
from ssd_fork.loss import fork_losses, plain_losses
from ssd_fork.network import Ssd


class SsdLearner:
    categories = CATEGORIES
    figure = "mAP"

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
        finder = SsdFinder(self.network, self.config)
        pages = [match_boxes(sample.page, finder.prepare(sample.pixels()).found(0)) for sample in samples]
        return mean([curve.average_precision() for curve in curves_of(pages).values()]) or 0.0

    def finder(self) -> SsdFinder:
        return SsdFinder(self.network.to("cuda" if torch.cuda.is_available() else "cpu").eval(), self.config)

    def save(self, stem: Path) -> None:
        save_weights(stem.with_suffix(".safetensors"), self.network, NAME, asdict(self.config))
