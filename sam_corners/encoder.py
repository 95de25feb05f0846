"""SAM's frozen image encoder, at any input size."""

from functools import cached_property

import torch
from torch import Tensor, nn

from comicnet.devices import cpu_has_bfloat16
from sam_corners.attention import FoldedAttention
from sam_corners.config import TAPS, SamConfig
from sam_corners.pretrained import load_sam

MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Normalise(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mean, self.std = (nn.Buffer(torch.tensor(values), persistent=False) for values in (MEAN, STD))

    def forward(self, pixels: Tensor) -> Tensor:
        """(batch, h, w, 3) uint8 -> (batch, 3, h, w) as SAM expects."""
        return ((pixels.float() - self.mean) / self.std).permute(0, 3, 1, 2)


def bicubic_weights(source: int, size: int, device: torch.device) -> Tensor:
    """(size, source): torch's antialiased bicubic resizing as a matrix, since it cannot be exported as it is."""
    places = torch.arange(size, device=device).float() + 0.5
    step = source / torch.ones_like(places).sum()
    gaps = (torch.arange(source, device=device).float() + 0.5 - step * places[:, None]).abs() / step.clamp(min=1)
    near, far = (1.5 * gaps - 2.5) * gaps * gaps + 1, ((2.5 - 0.5 * gaps) * gaps - 4) * gaps + 2
    weights = torch.where(gaps < 1, near, far * (gaps < 2).float())
    return weights / weights.sum(1, keepdim=True)


class ImageEncoder(nn.Module):
    def __init__(self, config: SamConfig) -> None:
        super().__init__()
        self.normalise, self.vit = Normalise(), load_sam(config.encoder).image_encoder
        whole = [block for block in self.vit.blocks if not block.window_size]
        self.tapped = [whole[number] for number in TAPS if config.tapped_channels]
        for block in self.vit.blocks:
            block.attn, block.window_size = FoldedAttention(block.attn, block.window_size), 0

    def forward(self, pixels: Tensor) -> Tensor:
        """(batch, h, w, 3) uint8 -> (batch, 256 and the tapped channels, h/16, w/16)."""
        x = self.vit.patch_embed(self.normalise(pixels))
        with torch.autocast(x.device.type, enabled=False):
            table = self.vit.pos_embed[0]
            down, across = (bicubic_weights(len(table), size, x.device) for size in x.shape[1:3])
            x = x + across @ (down @ table.flatten(1)).reshape(-1, *table.shape[1:])
        taps = []
        for block in self.vit.blocks:
            x = block(x)
            if block in self.tapped:
                taps.append(nn.functional.layer_norm(x, block.norm1.normalized_shape))
        return torch.cat([self.vit.neck(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1), *taps], 3).permute(0, 3, 1, 2)


class Encoder:
    """Runs the encoder on a device, in bfloat16 where that is quicker. Its weights are loaded when first needed."""

    def __init__(self, config: SamConfig, device: torch.device) -> None:
        self.config, self.device = config, device
        self.bf16 = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else cpu_has_bfloat16()

    @cached_property
    def network(self) -> ImageEncoder:
        network = ImageEncoder(self.config)
        for layer in network.modules():
            if self.bf16 and isinstance(layer, nn.Linear):  # once, or autocast would convert them for every call
                layer.bfloat16()
        return network.to(self.device)

    @torch.no_grad()
    def __call__(self, pixels: Tensor) -> Tensor:
        network = self.network
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16):
            return network(pixels.to(self.device)).float()
