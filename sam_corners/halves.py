"""The trained model as two halves with plain tensors between them, which run in torch and export as ONNX."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from sam_corners.decoder import DETAIL, WIDTH, CornerDecoder, Embedding, soft_argmax
from sam_corners.dense_prompt import CELL

SHARPENING = 2  # of heat maps, so that two likely corners give one of them and not a point between
SIDES = 8 * CELL  # numbers of one direction's pooled side maps for each cell
CHANNELS = WIDTH + 4 * DETAIL + 2 * SIDES


class PageHalf(nn.Module):
    def __init__(self, encoder: Callable[[Tensor], Tensor], decoder: CornerDecoder) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """(1, h, w, 3) uint8 -> the embedding as one tensor (1, h/16, w/16, 576), and maps (1, 5, h/2, w/2)."""
        embedding, maps = self.decoder.embed(pixels, self.encoder(pixels))
        parts = [part.reshape(*embedding.image.shape[:3], -1) for part in embedding]
        return torch.cat(parts, 3).half(), maps.sigmoid()


class PointHalf(nn.Module):
    def __init__(self, decoder: CornerDecoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, embedding: Tensor, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Points (n, 2) -> corners (n, 4, 2), the chance that each point is in a frame, and that frame's score."""
        _, rows, columns, _ = embedding.shape
        image, detail, across, down = embedding.float().split([WIDTH, 4 * DETAIL, SIDES, SIDES], 3)
        detail = detail.reshape(1, 2 * rows, 2 * columns, DETAIL)
        parts = Embedding(image, detail, across.reshape(1, 2 * rows, -1, 2), down.reshape(1, 2 * columns, -1, 2))
        answer = self.decoder.answer(parts, points[None])
        inside, quality = answer.confidence.sigmoid().unbind(1)
        corners = answer.corners if answer.heat is None else soft_argmax(SHARPENING * answer.heat)
        return corners, inside, inside * quality
