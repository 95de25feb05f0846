"""Trains the whole-page model, and writes it as safetensors and as ONNX."""

import copy
import io
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from comicnet.checkpoints import describe, load_weights, save_weights
from comicnet.fast.batches import PageBatches
from comicnet.fast.config import NAME, FastConfig
from comicnet.fast.loss import frame_losses
from comicnet.fast.network import FrameNet
from comicnet.fast.predictor import FastPredictor
from comicnet.runtime import open_session
from comicpage.datasets.labelled import Sample
from comicpage.io.files import write_bytes
from comicpage.metrics.frames import f1, score_page


class FastLearner:
    categories: tuple[str, ...] = ("frame",)
    metric = "F1@0.9"

    def __init__(self, config: FastConfig) -> None:
        self.config = config
        self.network = FrameNet()

    def start_from(self, checkpoint: Path | None) -> None:
        if checkpoint:
            load_weights(checkpoint, self.network)
        elif self.config.pretrained:
            self.network.load_imagenet()

    def batches(self, samples: list[Sample], cache: Path) -> PageBatches:
        return PageBatches(samples, self.config)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        maps, votes = network(batch["pixels"].permute(0, 3, 1, 2).float())
        return frame_losses(maps.float(), votes.float(), batch)

    def validate(self, samples: list[Sample], cache: Path) -> float:
        predictor = self.torch_predictor()
        return f1([score_page(sample.page, predictor.detect(sample.pixels())) for sample in samples], 0.9)

    def torch_predictor(self) -> FastPredictor:
        return FastPredictor(self._run, self.config)

    def predictor(self) -> FastPredictor:
        return FastPredictor.from_session(open_session(self.to_onnx()), self.config)

    def save(self, stem: Path) -> None:
        save_weights(stem.with_suffix(".safetensors"), self.network, NAME, asdict(self.config))
        write_bytes(stem.with_suffix(".onnx"), self.to_onnx())

    def to_onnx(self) -> bytes:
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # The newer exporter unrolls an LSTM for one length, and pages differ in shape.
            torch.onnx.export(
                copy.deepcopy(self.network).cpu().eval(), (torch.zeros(1, 3, 64, 48),), file,  # type: ignore[arg-type]
                input_names=["pages"], output_names=["maps", "votes"], opset_version=17, dynamo=False,
                dynamic_axes={"pages": {2: "height", 3: "width"}},
            )  # fmt: skip
        model = onnx.load_from_string(file.getvalue())
        onnx.helper.set_model_props(model, describe(NAME, asdict(self.config)))
        return model.SerializeToString()

    @torch.inference_mode()
    def _run(self, pages: np.ndarray) -> list[np.ndarray]:
        device = next(self.network.parameters()).device
        return [output.cpu().numpy() for output in self.network(torch.from_numpy(pages).to(device))]
