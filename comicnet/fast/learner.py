"""Trains the whole-page model, and writes it as safetensors and as ONNX."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from comicnet.checkpoints import config_from, describe, load_weights, read_safetensors_description, save_weights
from comicnet.fast.batches import PageBatches
from comicnet.fast.config import NAME, FastConfig
from comicnet.fast.export import to_onnx
from comicnet.fast.loss import box_losses, difficulty, frame_losses
from comicnet.fast.network import FrameNet
from comicnet.fast.predictor import FastPredictor, with_head
from comicnet.layout.interface import HEAD
from comicnet.layout.looks import detail_of, input_of
from comicnet.learner import DIFFICULTY, Learner
from comicnet.predictor import PreparedPage
from comicnet.runtime import open_session
from comicpage.datasets.labelled import Sample
from comicpage.errors import require
from comicpage.io.files import write_bytes

CALIBRATION_PAGES = 16


class FastLearner(Learner):
    categories: tuple[str, ...] = ("frame",)
    metric = "F1@0.9"
    head = HEAD  # the layout head that goes into its ONNX file

    def __init__(self, config: FastConfig) -> None:
        self.config = config
        self.network = FrameNet(config)
        self.learnt = {"frame"}  # by the weights that it starts from

    def start_from(self, checkpoint: Path | None) -> None:
        if checkpoint:
            stored = config_from(checkpoint, FastConfig, read_safetensors_description(checkpoint)[1])
            require(
                stored.trunk == self.config.trunk,
                f"{checkpoint}: its trunk is {stored.trunk}; leave model.trunk out, or train without init",
            )
            other_head = self.config.box_head != stored.box_head
            self.learnt = {"frame"} if other_head else set(stored.categories)
            self.has_untrained_parts = self.config.deep and not stored.deep
            source = FrameNet(stored)  # parts may be added, or left behind
            load_weights(checkpoint, source)
            self.network.load_state_dict(source.state_dict(), strict=False)
        elif self.config.pretrained:
            self.network.trunk.load_imagenet()

    def adapt_to(self, labelled: set[str]) -> None:
        """Claim no category that was never taught, and spoil none that these pages do not teach."""
        self.config = replace(
            self.config, categories=[c for c in self.config.categories if c in labelled | self.learnt]
        )
        self.has_untrained_parts |= not self.learnt.issuperset(self.config.categories)
        if not self.config.has_boxes:
            self.network.boxes = None
        elif labelled.isdisjoint(self.config.categories[1:]):
            self.network.freeze_boxes()

    def batches(self, samples: Sequence[Sample], cache: Path | None) -> PageBatches:
        return PageBatches(samples, self.config)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        maps, votes, *boxes = (output.float() for output in network(batch["pixels"].permute(0, 3, 1, 2).float()))
        losses = frame_losses(maps, votes, batch)
        if boxes:
            losses |= box_losses(boxes, batch, self.config.weights)
        return losses | {DIFFICULTY: difficulty(maps, batch["maps"])}

    def prepare(self, samples: list[Sample], cache: Path, boxes: bool) -> Iterator[PreparedPage]:
        predictor = self.torch_predictor().for_categories(tuple(self.config.categories) if boxes else ("frame",))
        return (predictor.prepare(sample.pixels()) for sample in samples)

    def torch_predictor(self) -> FastPredictor:
        return FastPredictor(with_head(self._run, self.config), self.config)

    def predictor(self) -> FastPredictor:
        return FastPredictor.from_session(open_session(self._onnx()), self.config)

    def save(self, stem: Path, samples: list[Sample]) -> None:
        save_weights(stem.with_suffix(".safetensors"), self.network, NAME, asdict(self.config))
        self.export(stem.with_suffix(".onnx"), pages=(sample.pixels() for sample in samples))

    def export(self, path: Path, *, pages: Iterable[np.ndarray]) -> None:
        """The whole graph, with the ranges of INT8 set on the first few pages."""
        write_bytes(path, self._onnx(self.calibration(pages)))

    def calibration(self, pages: Iterable[np.ndarray]) -> list[np.ndarray]:
        return [input_of(detail_of(pixels, self.config.pixels)) for pixels in islice(pages, CALIBRATION_PAGES)]

    def _onnx(self, calibration: Sequence[np.ndarray] = ()) -> bytes:
        model = to_onnx(self.network, self.config, calibration, self.head)
        onnx.helper.set_model_props(model, describe(NAME, asdict(self.config)))
        return model.SerializeToString()

    @torch.inference_mode()
    def _run(self, pages: np.ndarray, boxes: bool) -> list[np.ndarray]:
        device = next(self.network.parameters()).device
        return [output.cpu().numpy() for output in self.network(torch.from_numpy(pages).to(device))]
