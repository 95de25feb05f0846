"""Runs the model's two halves in torch."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sam_corners.config import SamConfig
from sam_corners.decoder import CornerDecoder
from sam_corners.export import decoder_onnx
from sam_corners.halves import PageHalf, PointHalf


class TorchNetwork:
    def __init__(self, encoder: Callable[[Tensor], Tensor], decoder: CornerDecoder, config: SamConfig) -> None:
        self.config = config
        self.page, self.point, self.device = PageHalf(encoder, decoder), PointHalf(decoder), decoder.point.device

    def embed(self, pixels: np.ndarray) -> list[np.ndarray]:
        return self._run(self.page, pixels)

    def decode(self, embedding: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
        return self._run(self.point, embedding, points)

    def decoder_onnx(self) -> bytes:
        return self._decoder_onnx

    @cached_property
    def _decoder_onnx(self) -> bytes:
        return decoder_onnx(self.point.decoder, self.config)

    @torch.no_grad()
    def _run(self, half: torch.nn.Module, *inputs: np.ndarray) -> list[np.ndarray]:
        return [output.cpu().numpy() for output in half(*(torch.tensor(part, device=self.device) for part in inputs))]
