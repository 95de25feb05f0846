"""Muon for the hidden weight matrices and AdamW for the rest, on one schedule."""

from typing import Any

import torch
from torch import Tensor, nn

WARM_UP, COOL_DOWN = 0.03, 0.6  # shares of the run
MOMENTUM, WEIGHT_DECAY = 0.95, 0.05
QUINTIC = (3.4445, -4.775, 2.0315)  # Muon's published Newton-Schulz step


def rate_at(step: int, steps: int) -> float:
    """The share of the full learning rate: up, level, then down to nothing."""
    return min(1, (step + 1) / (WARM_UP * steps + 1), (steps - step) / (COOL_DOWN * steps))


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, third, fifth = QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix


class Muon(torch.optim.Optimizer):
    """Torch's own Muon always works in bfloat16, which most processors emulate many times slower than float32."""

    def __init__(self, weights: list[Tensor], rate: float, precision: torch.dtype) -> None:
        super().__init__(weights, {"lr": rate})
        self.precision = precision

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            average = self.state[weight].setdefault("average", torch.zeros_like(weight))
            ahead = weight.grad.lerp(average.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
            size = 0.2 * max(ahead.shape) ** 0.5  # that of an AdamW step, so the two rates compare
            update = orthogonalised(ahead.to(self.precision)).reshape(weight.shape)
            weight.mul_(1 - group["lr"] * WEIGHT_DECAY).sub_(update, alpha=group["lr"] * size)


class Optimisers:
    def __init__(self, network: nn.Module, rate: float, matrix_rate: float, halved: bool) -> None:
        trained = [(name, weight) for name, weight in network.named_parameters() if weight.requires_grad]
        hidden = {name for name, w in trained if w.ndim > 1 and min(w.shape[:2]) >= 32}
        self.rates = (matrix_rate, rate)
        self.parts = (
            Muon([w for name, w in trained if name in hidden], matrix_rate, torch.bfloat16 if halved else torch.float),
            torch.optim.AdamW([w for name, w in trained if name not in hidden], rate, (0.9, 0.98), weight_decay=0),
        )

    def step(self, share: float) -> None:
        for part, rate in zip(self.parts, self.rates, strict=True):
            part.param_groups[0]["lr"] = rate * share
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
