"""Runs the model's two halves in torch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from sam_corners.decoder import CornerDecoder
from sam_corners.halves import PageHalf, PointHalf


class TorchNetwork:
    def __init__(self, encoder: Callable[[Tensor], Tensor], decoder: CornerDecoder) -> None:
        self.page, self.point, self.device = PageHalf(encoder, decoder), PointHalf(decoder), decoder.point.device

    def embed(self, pixels: np.ndarray) -> list[np.ndarray]:
        return self._run(self.page, pixels)

    def decode(self, embedding: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
        return self._run(self.point, embedding, points)

    @torch.no_grad()
    def _run(self, half: torch.nn.Module, *inputs: np.ndarray) -> list[np.ndarray]:
        return [output.cpu().numpy() for output in half(*(torch.tensor(part, device=self.device) for part in inputs))]
