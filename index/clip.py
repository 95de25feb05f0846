"""Embeds images and texts with open_clip."""

import numpy as np
import open_clip
import torch
from PIL import Image

from comicnet.devices import cpu_has_bfloat16
from comicnet.hub import pretrained_file
from comicpage.errors import KomawariError, first_line


class Clip:
    def __init__(self, architecture: str, repository: str) -> None:
        weights = pretrained_file(repository, "open_clip_model.safetensors")
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            model, _, self.preprocess = open_clip.create_model_and_transforms(architecture, str(weights))
        except Exception as error:  # open_clip and safetensors each raise their own kinds
            raise KomawariError(f"{weights}: does not load as {architecture}: {first_line(error)}") from error
        self.model = model.eval().to(self.device)
        self.tokenize = open_clip.get_tokenizer(architecture)

    def prepare(self, pixels: np.ndarray) -> torch.Tensor:
        # Squashed, not cropped, so that a figure near the edge is seen.
        return self.preprocess(Image.fromarray(pixels).resize(self.model.visual.image_size))

    @torch.inference_mode()
    def embed(self, prepared: list[torch.Tensor]) -> np.ndarray:
        """Unit vectors, (images, dimensions)."""
        with self._autocast():
            vectors = self.model.encode_image(torch.stack(prepared).to(self.device))
        return torch.nn.functional.normalize(vectors.float()).cpu().numpy()

    @torch.inference_mode()
    def embed_texts(self, texts: list[str]) -> np.ndarray:
        with self._autocast():
            vectors = self.model.encode_text(self.tokenize(texts).to(self.device), normalize=True)
        return vectors.float().cpu().numpy()

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device, enabled=self.device == "cuda" or cpu_has_bfloat16())
