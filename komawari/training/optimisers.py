"""The optimisers, and their schedules."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

DETECTION = "detection."  # in the names of SSD's last layers
WARM_UP, COOL_DOWN = 0.03, 0.6  # shares of the run
MOMENTUM, WEIGHT_DECAY = 0.95, 0.05
QUINTIC = (3.4445, -4.775, 2.0315)  # Muon's published Newton-Schulz step


def rate_at(step: int, steps: int) -> float:
    """The share of the full learning rate: up, level, then down to nothing."""
    return min(1, (step + 1) / (WARM_UP * steps + 1), (steps - step) / (COOL_DOWN * steps))


def stepped_rate_at(step: int, steps: int) -> float:
    """Cut tenfold at 80,000 and at 100,000 of 120,000 steps, or at those shares of another number."""
    return 0.1 ** ((12 * step >= 8 * steps) + (12 * step >= 10 * steps))


def orthogonalised(matrices: Tensor) -> Tensor:
    """(n, rows, columns) -> the same singular vectors, with every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    first, third, fifth = QUINTIC
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=third, alpha=fifth), matrices, beta=first)
    return matrices


class Muon(torch.optim.Optimizer):
    """Torch's own Muon always works in bfloat16, which most processors emulate many times slower than float32."""

    def __init__(self, weights: list[Tensor], precision: torch.dtype) -> None:
        super().__init__(weights, {"lr": 0.0})
        self.precision = precision

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)  # a GPU takes as long for one small matrix as for a stack of them
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
                if not self.state[weight]:
                    self.state[weight]["average"] = torch.zeros_like(weight)
        for shape, weights in by_shape.items():
            gradients, averages = [w.grad for w in weights], [self.state[w]["average"] for w in weights]
            torch._foreach_lerp_(averages, gradients, 1 - MOMENTUM)
            ahead = torch.stack(gradients).lerp(torch.stack(averages), MOMENTUM).flatten(2)
            size = 0.2 * max(ahead.shape[1:]) ** 0.5  # that of an AdamW step, so the two rates compare
            updates = orthogonalised(ahead.to(self.precision)).reshape(-1, *shape)
            torch._foreach_mul_(weights, 1 - group["lr"] * WEIGHT_DECAY)
            torch._foreach_sub_(weights, updates.unbind(), alpha=group["lr"] * size)


@dataclass
class Optimisers:
    parts: list[tuple[torch.optim.Optimizer, float]]  # each with its full learning rate
    schedule: Callable[[int, int], float]
    max_gradient_norm: float

    def step(self, step: int, steps: int) -> None:
        for part, rate in self.parts:
            part.param_groups[0]["lr"] = rate * self.schedule(step, steps)
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part, _ in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for (part, _), state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)


def _parted(network: nn.Module, first: Callable[[str, Tensor], bool]) -> tuple[list[Tensor], list[Tensor]]:
    trained = [(name, weight) for name, weight in network.named_parameters() if weight.requires_grad]
    return [w for name, w in trained if first(name, w)], [w for name, w in trained if not first(name, w)]


def muon_and_adamw(network: nn.Module, rate: float, matrix_rate: float, bf16: bool = False) -> Optimisers:
    """Muon for the hidden weight matrices, and AdamW for the rest."""
    hidden, others = _parted(network, lambda name, w: w.ndim > 1 and min(w.shape[:2]) >= 32 and DETECTION not in name)
    muon = Muon(hidden, torch.bfloat16 if bf16 else torch.float)
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0)
    return Optimisers([(muon, matrix_rate), (adam, rate)], rate_at, 2.0)


def _sgd(network: nn.Module, rate: float, matrix_rate: float, bf16: bool = False) -> Optimisers:
    """As SSD300-fork was published: the detection layers learn four times as fast."""
    parts = [
        (torch.optim.SGD(weights, momentum=0.9, weight_decay=5e-4), factor * rate)
        for weights, factor in zip(_parted(network, lambda name, _: DETECTION in name), (4, 1), strict=True)
        if weights
    ]
    return Optimisers(list(parts), stepped_rate_at, 20.0)


OPTIMISERS = {"muon": muon_and_adamw, "sgd": _sgd}
