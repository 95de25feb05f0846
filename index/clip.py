"""Embeds images with open_clip, and asks the same embeddings whether an image shows people."""

import numpy as np
import open_clip
import torch
from PIL import Image

from comicpage.errors import KomawariError, first_line
from comicpage.hardware import cpu_has_bfloat16
from comicpage.hub import pretrained_file

# Animals count as people: in comics they are characters too.
PEOPLED = (
    "a person", "a man", "a woman", "a child", "a girl", "a boy", "a group of people", "a face", "a crowd",
    "a cartoon character", "an animal", "a monster", "a knight", "people in a room", "people in a landscape",
    "people in a street",
)  # fmt: skip
DESERTED = (
    "an empty landscape", "an empty room", "a building", "an empty street", "trees", "the sky", "the sea", "a map",
    "an object", "food", "plants", "furniture", "a pattern", "a vehicle", "mountains", "an empty classroom",
)  # fmt: skip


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
        with torch.autocast(self.device, enabled=self.device == "cuda" or cpu_has_bfloat16()):
            vectors = self.model.encode_image(torch.stack(prepared).to(self.device))
        return torch.nn.functional.normalize(vectors.float()).cpu().numpy()

    @torch.inference_mode()
    def chance_of_people(self, vectors: np.ndarray) -> np.ndarray:
        tokens = self.tokenize([f"an illustration of {subject}" for subject in PEOPLED + DESERTED])
        texts = self.model.encode_text(tokens.to(self.device), normalize=True).cpu()
        return (100 * torch.from_numpy(vectors) @ texts.T).softmax(1)[:, : len(PEOPLED)].sum(1).numpy()
