"""An exponential moving average of a network's weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


class WeightAverage:
    """With a decay of 0 it is the weights themselves, and keeps nothing."""

    def __init__(self, network: nn.Module, decay: float, state: dict[str, Tensor]) -> None:
        """`state` is the average so far. It is filled if it is empty, and then updated in place."""
        self.decay, self.state = decay, state
        self.live = {name: value for name, value in network.state_dict().items() if decay and value.is_floating_point()}
        for name, value in self.live.items():
            state[name] = state.get(name, value).to(value.device, copy=True)

    def update(self, step: int) -> None:
        share = max(1 - self.decay, 10 / (step + 10))  # early on, the start would weigh too much
        if self.live:
            torch._foreach_lerp_([self.state[name] for name in self.live], list(self.live.values()), share)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Inside the block, the network has the averaged weights."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        for name, value in self.live.items():
            averaged, self.state[name] = self.state[name], value.clone()
            value.copy_(averaged)
