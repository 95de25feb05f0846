"""Trains the neck and the corner decoder, over the frozen encoder."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from comicnet.checkpoints import load_weights, save_weights
from comicnet.learner import Batches, Learner
from comicnet.predictor import PreparedPage
from comicpage.datasets.labelled import Sample
from comicpage.io.files import write_bytes
from sam_corners.cache import FeatureCache
from sam_corners.config import NAME, SamConfig
from sam_corners.decoder import CornerDecoder, DecoderOutput
from sam_corners.encoder import Encoder, best_device
from sam_corners.export import decoder_onnx, write_encoder, write_quantised
from sam_corners.loss import corner_losses
from sam_corners.predictor import SamPredictor
from sam_corners.pretrained import load_sam
from sam_corners.prompts import CachedBatches, ViewBatches
from sam_corners.torch_network import TorchNetwork


class SamLearner(Learner):
    categories: tuple[str, ...] = ("frame",)
    metric = "point_IoU"

    def __init__(self, config: SamConfig) -> None:
        self.config = config
        self.network = CornerDecoder(config)
        self._encoder: Encoder | None = None

    def start_from(self, checkpoint: Path | None) -> None:
        if checkpoint:
            load_weights(checkpoint, self.network)
        else:
            self.network.inherit(load_sam(self.config.encoder))

    def batches(self, samples: Sequence[Sample], cache: Path | None) -> Batches:
        """Without a cache, they hold no features, and `losses` encodes them."""
        if cache is None:
            return ViewBatches(samples, self.config)
        return CachedBatches(samples, FeatureCache.under(cache, self.config), self.encoder)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        if "features" in batch:
            features, flip = batch["features"].float().contiguous(memory_format=torch.channels_last), int(batch["flip"])
        else:
            features, flip = self.encoder(batch["pixels"]), 0
        maps, answer = network(batch["pixels"], features, batch["points"], flip)
        return corner_losses(maps.float(), DecoderOutput(**answer), batch, self.config.loss)

    def prepare(self, samples: list[Sample], cache: Path | None, boxes: bool) -> Iterator[PreparedPage]:
        encode = partial(FeatureCache.under(cache, self.config).encode, self.encoder) if cache else self.encoder
        predictor = SamPredictor(TorchNetwork(encode, self.network, self.config), self.config)
        return (predictor.prepare(sample.pixels()) for sample in samples)

    def predictor(self) -> SamPredictor:
        encoder = Encoder(self.config, best_device())
        encoder.network.eval()  # loads it now, and not in each of the threads that share the predictor
        decoder = copy.deepcopy(self.network).to(encoder.device).eval()  # the original may be in training
        return SamPredictor(TorchNetwork(encoder, decoder, self.config), self.config)

    def save(self, stem: Path, samples: list[Sample]) -> None:
        save_weights(stem.with_suffix(".safetensors"), self.network, NAME, asdict(self.config))

    def export(self, encoder: Path, decoder: Path) -> None:
        """Write the two halves as ONNX, the encoder in INT8 and beside it in floats."""
        write_encoder(exact := encoder.with_stem(f"{encoder.stem}-float"), self.network, self.config)
        write_quantised(encoder, exact)
        write_bytes(decoder, decoder_onnx(self.network, self.config))

    @property
    def encoder(self) -> Encoder:
        """On the network's device."""
        if not self._encoder or self._encoder.device != self.network.point.device:
            self._encoder = Encoder(self.config, self.network.point.device)
        return self._encoder
