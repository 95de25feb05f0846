"""SAM's frozen image encoder at any input size, and a disk cache of what it returns."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from torch import Tensor, nn

from comicnet.devices import cpu_has_bfloat16
from comicpage.datasets.labelled import Sample
from comicpage.errors import KomawariError
from comicpage.io.files import write_bytes
from comicpage.progress import progress
from sam_corners.attention import FoldedAttention
from sam_corners.config import PATCH, SamConfig
from sam_corners.pretrained import load_sam

MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def normalised(pixels: Tensor) -> Tensor:
    """(batch, h, w, 3) uint8 -> (batch, 3, h, w) as SAM expects."""
    mean, std = (torch.tensor(values, device=pixels.device) for values in (MEAN, STD))
    return ((pixels - mean) / std).permute(0, 3, 1, 2)


def linear_layers_to_bf16(network: nn.Module) -> None:
    """Once, or autocast would convert their weights for every call."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            layer.bfloat16()


class Encoder:
    def __init__(self, config: SamConfig, device: torch.device) -> None:
        self.config, self.device = config, device
        self.bf16 = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else cpu_has_bfloat16()

    @cached_property
    def network(self) -> nn.Module:
        network = load_sam(self.config.encoder).image_encoder
        grid = (self.config.height // PATCH, self.config.width // PATCH)
        positions = nn.functional.interpolate(
            network.pos_embed.permute(0, 3, 1, 2), grid, mode="bicubic", antialias=True
        )
        network.pos_embed = nn.Parameter(positions.permute(0, 2, 3, 1), requires_grad=False)
        for block in network.blocks:
            block.attn = FoldedAttention(block.attn)
        if self.bf16:
            linear_layers_to_bf16(network)
        return network.to(self.device)

    def shrink(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.resize(pixels, self.config.size, interpolation=cv2.INTER_AREA)

    @torch.no_grad()
    def encode(self, small: np.ndarray) -> Tensor:
        """(h, w, 3) shrunken pixels -> (1, 256, h/16, w/16)."""
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16):
            return self.network(normalised(torch.tensor(small[None], device=self.device))).float()


@dataclass
class FeatureCache:
    folder: Path  # of one encoder at one input size

    def path_of(self, sample: Sample) -> Path:
        return self.folder / f"{hashlib.sha256(sample.content()).hexdigest()[:32]}.safetensors"

    def read(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        """A page's shrunken pixels and its features."""
        path = self.path_of(sample)
        try:
            stored = load_file(path)
        except (SafetensorError, OSError) as error:
            raise KomawariError(f"{path}: this cached page is damaged or gone; delete it and run again") from error
        return stored["pixels"], stored["features"]


def cache_features(encoder: Encoder, samples: Sequence[Sample], cache: Path) -> FeatureCache:
    """Encode the pages that the cache lacks. Its key is the encoder, the input size and the image's bytes."""
    config = encoder.config
    cached = FeatureCache(cache / f"{config.encoder}-{config.width}x{config.height}")
    with progress("Encoding", len(samples)) as advance:
        # In any order, so that runs that share the cache share the work too.
        for sample in (samples[number] for number in np.random.default_rng().permutation(len(samples))):
            if not (path := cached.path_of(sample)).exists():
                small = encoder.shrink(sample.pixels())
                features = encoder.encode(small)[0].half().cpu().contiguous().numpy()
                write_bytes(path, save({"pixels": small, "features": features}))
            advance(1)
    return cached
