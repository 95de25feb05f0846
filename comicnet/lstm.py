"""An LSTM that is safe under mixed precision."""

import torch
from torch import Tensor, nn


class Lstm(nn.LSTM):
    """Under autocast, cuDNN may run an LSTM in float16 even if bfloat16 was asked for, and small gradients vanish."""

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        if not x.is_cuda:
            return super().forward(x)[0]
        with torch.autocast("cuda", enabled=False):
            return super().forward(x.float())[0].to(x.dtype)


def lengthen_memory(network: nn.Module) -> None:
    """Start the forget gates of a network's LSTMs so that they remember for 2 to 20 cells."""
    for name, bias in network.named_parameters():
        if "bias_hh" in name:
            forget = bias.data.chunk(4)[1]
            forget[:] = torch.linspace(0.5, 3, len(forget))
