"""A disk cache of what the frozen encoder returns."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from torch import Tensor

from comicpage.errors import KomawariError
from comicpage.io.files import write_bytes
from sam_corners.config import SamConfig
from sam_corners.encoder import Encoder


@dataclass
class FeatureCache:
    folder: Path  # of one encoder at one input size

    @classmethod
    def under(cls, root: Path, config: SamConfig) -> "FeatureCache":
        size = "x".join(map(str, config.squashed_to or [config.pixels]))
        return cls(root / f"{config.encoder}-{size}{'-tapped' if config.tapped_channels else ''}")

    def path_of(self, content: bytes, tile: int = 0) -> Path:
        return self.folder / f"{hashlib.sha256(content).hexdigest()[:32]}{f'-{tile}' if tile else ''}.safetensors"

    def write(self, path: Path, pixels: np.ndarray, encoder: Encoder) -> None:
        features = encoder(torch.tensor(pixels[None]))[0].half().cpu().contiguous().numpy()
        write_bytes(path, save({"pixels": np.ascontiguousarray(pixels), "features": features}))

    def read(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        """A tile's pixels and its features."""
        try:
            stored = load_file(path)
        except (SafetensorError, OSError) as error:
            raise KomawariError(f"{path}: this cached page is damaged or gone; delete it and run again") from error
        return stored["pixels"], stored["features"]

    def encode(self, encoder: Encoder, pixels: Tensor) -> Tensor:
        """As `encoder(pixels)` for one tile, whose own pixels are its key."""
        tile = pixels[0].cpu().numpy()
        if not (path := self.path_of(str(tile.shape).encode() + tile.tobytes())).exists():
            self.write(path, tile, encoder)
        return torch.from_numpy(self.read(path)[1][None]).to(encoder.device).float()
