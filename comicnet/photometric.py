"""Random changes of colour, tone and sharpness, made on the training device. They move no label."""

import torch
from torch import Tensor
from torch.nn import functional


def photometric_jitter(pixels: Tensor) -> Tensor:
    """(batch, h, w, 3) of uint8 -> the same, with other changes to each page. Drawn from torch's global generator."""
    x = pixels.permute(0, 3, 1, 2) / 255

    def chosen(chance: float) -> Tensor:
        return torch.rand(len(x), 1, 1, 1, device=x.device) < chance

    def amount(chance: float, low: float, high: float, channels: int = 1) -> Tensor:
        return chosen(chance) * x.new_empty(len(x), channels, 1, 1).uniform_(low, high)

    def noise(cell: int) -> Tensor:
        coarse = x.new_empty(len(x), 1, 2 + x.shape[2] // cell, 2 + x.shape[3] // cell).uniform_(-1, 1)
        return functional.interpolate(coarse, x.shape[2:], mode="bilinear")

    grey = x.mean(1, keepdim=True)
    chroma = x - grey
    chroma = chroma + amount(0.5, -1, 1) * chroma.roll(1, 1) + amount(0.5, -1, 1) * chroma.roll(2, 1)
    x = grey + ~chosen(0.12) * chroma

    padded = functional.pad(x, (1, 1, 1, 1), mode="replicate")
    spread = torch.where(chosen(0.5), functional.max_pool2d(padded, 3, 1), -functional.max_pool2d(-padded, 3, 1))
    blurred = functional.avg_pool2d(padded, 3, 1)
    x = x + amount(0.2, 0, 0.35) * (spread - x) + amount(0.4, -0.7, 0.6) * (blurred - x)  # the ink thins or spreads

    x = x.clamp(0, 1) ** amount(0.5, -0.45, 0.45).exp()
    x = x + amount(0.15, 0, 0.7) * noise(48).clamp(min=0) * (1 - x)  # the print fades in patches
    x = x * (1 - amount(0.25, 0, 0.2, 3) - amount(0.2, 0, 0.15) * noise(128).abs())  # tinted paper, uneven light
    x = x + amount(0.25, 0, 0.15, 3) * (1 - x)
    x = x + amount(0.25, 0, 0.04) * torch.randn_like(grey) + amount(0.15, 0, 0.06) * noise(3)
    return (255 * x.clamp(0, 1)).round().byte().permute(0, 2, 3, 1).contiguous()
