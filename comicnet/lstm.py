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
