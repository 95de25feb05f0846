"""Runs an export's two halves on onnxruntime. Nothing here imports torch."""

from pathlib import Path
from typing import Any

import numpy as np

from comicnet.runtime import open_session
from comicpage.errors import require
from sam_corners.config import SamConfig
from sam_corners.predictor import SamPredictor


class OnnxNetwork:
    def __init__(self, encoder: Any, decoder_path: Path) -> None:
        self.encoder, self.decoder = encoder, open_session(decoder_path, threads=1)
        self.decoder_bytes = decoder_path.read_bytes()
        require(
            [given.name for given in encoder.get_inputs()] == ["pixels"],
            f"{decoder_path.parent}: name this folder, not the decoder alone",
        )
        require(
            encoder.get_modelmeta().custom_metadata_map == self.decoder.get_modelmeta().custom_metadata_map,
            f"{decoder_path}: is not from the same export as the encoder beside it; export the model again",
        )

    def embed(self, pixels: np.ndarray) -> list[np.ndarray]:
        return self.encoder.run(None, {"pixels": pixels})

    def decode(self, embedding: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
        return self.decoder.run(None, {"embedding": embedding, "points": points})

    def decoder_onnx(self) -> bytes:
        return self.decoder_bytes


def from_session(encoder: Any, config: SamConfig, decoder_path: Path) -> SamPredictor:
    return SamPredictor(OnnxNetwork(encoder, decoder_path), config)
