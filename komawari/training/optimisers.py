"""Muon for the hidden weight matrices and AdamW for the rest, on one schedule."""

from typing import Any

import torch
from torch import Tensor, nn

WARM_UP, COOL_DOWN = 0.03, 0.6  # shares of the run


def rate_at(step: int, steps: int) -> float:
    """The share of the full learning rate: up, level, then down to nothing."""
    return min(1, (step + 1) / (WARM_UP * steps + 1), (steps - step) / (COOL_DOWN * steps))


def _as_matrix(weight: Tensor) -> Tensor:
    """A view, since Muon takes only matrices. Kernels are stored channels last."""
    return weight.permute(0, 2, 3, 1).view(len(weight), -1) if weight.ndim == 4 else weight


class Optimisers:
    def __init__(self, network: nn.Module, rate: float, matrix_rate: float) -> None:
        trained = [(name, weight) for name, weight in network.named_parameters() if weight.requires_grad]
        hidden = {name for name, w in trained if w.ndim > 1 and min(w.shape[:2]) >= 32}
        self.kernels = [weight for name, weight in trained if name in hidden]
        self.matrices = [_as_matrix(weight.detach()) for weight in self.kernels]
        others = [weight for name, weight in trained if name not in hidden]
        self.rates = (matrix_rate, rate)
        self.parts = (
            torch.optim.Muon(self.matrices, matrix_rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0),
        )

    def step(self, share: float) -> None:
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for part, rate in zip(self.parts, self.rates, strict=True):
            part.param_groups[0]["lr"] = rate * share
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
