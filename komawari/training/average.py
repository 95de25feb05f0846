"""The weights that a run validates and saves: a moving average, which may be blended with those that it began with."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


def float_weights(network: nn.Module) -> dict[str, Tensor]:
    return {name: value for name, value in network.state_dict().items() if value.is_floating_point()}


class WeightAverage:
    """With a decay of 0 it is the weights themselves, and keeps nothing."""

    def __init__(self, network: nn.Module, decay: float, state: dict[str, Tensor]) -> None:
        """`state` is the average so far. It is filled if it is empty, and then updated in place."""
        self.decay, self.state, self.live = decay, state, float_weights(network)
        for name, value in self.live.items() if decay else ():
            state[name] = state.get(name, value).to(value.device, copy=True)

    def update(self, step: int) -> None:
        share = max(1 - self.decay, 10 / (step + 10))  # early on, the start would weigh too much
        if self.decay:
            torch._foreach_lerp_([self.state[name] for name in self.live], list(self.live.values()), share)

    @contextmanager
    def applied(self, start: dict[str, Tensor] | None = None, share: float = 0) -> Iterator[None]:
        """Inside the block, the network has the averaged weights, moved by `share` of the way back to `start`."""
        own = {name: value.clone() for name, value in self.live.items()}
        for name, value in self.live.items():
            averaged = self.state.get(name, value)
            value.copy_(averaged.lerp(start[name], share) if start else averaged)
        try:
            yield
        finally:
            for name, value in self.live.items():
                value.copy_(own[name])
