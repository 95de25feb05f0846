"""SAM's light decoder, changed to return four ordered corners."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from segment_anything.modeling import Sam, TwoWayTransformer
from segment_anything.modeling.mask_decoder import MLP
from segment_anything.modeling.prompt_encoder import PositionEmbeddingRandom
from torch import Tensor, nn

from sam_corners.config import SamConfig
from sam_corners.dense_prompt import DENSE_CHANNELS, dense_prompt, pooled_sides
from sam_corners.neck import Neck
from sam_corners.transformer import two_way

WIDTH = 256
DETAIL = 64


class Embedding(NamedTuple):
    """All that the decoder needs to know of some pages."""

    image: Tensor  # (pages, h/16, w/16, WIDTH)
    detail: Tensor  # (pages, h/8, w/8, DETAIL)
    across: Tensor  # the pooled side maps
    down: Tensor


@dataclass
class DecoderOutput:
    corners: Tensor  # (prompts, 4, 2) as shares of the page's width and height
    confidence: Tensor  # (prompts, 2) logits: that the point is in a frame, and the IoU to expect
    mask: Tensor  # (prompts, h/8, w/8) logits
    heat: Tensor | None  # (prompts, 4, h/8, w/8) logits, from the heat-map head


def cell_centres(count: int, device: torch.device) -> Tensor:
    """The outermost cells stand for the page's edge, where the corners of a bleeding frame lie."""
    cells = torch.arange(count, device=device)
    return (cells + 0.5 + 0.5 * ((cells == count - 1).float() - (cells == 0).float())) / count


def soft_argmax(heat: Tensor) -> Tensor:
    probabilities = heat.flatten(2).softmax(2).reshape(heat.shape)
    x = (probabilities.sum(2) * cell_centres(heat.shape[3], heat.device)).sum(2)
    y = (probabilities.sum(3) * cell_centres(heat.shape[2], heat.device)).sum(2)
    return torch.stack([x, y], 2)


def _folded(fine: Tensor) -> Tensor:
    """(n, 2 rows, 2 columns, c) -> (n, rows * columns, 4, c): the layout in which upscaling is one linear layer."""
    count, _, columns, channels = fine.shape
    return fine.reshape(-1, 2, columns // 2, 2 * channels).transpose(1, 2).reshape(count, -1, 4, channels)


def _sampled(grid: Tensor, points: Tensor) -> Tensor:
    """(pages, rows, columns, c) at `points` (pages, each, 2), bilinearly -> (pages * each, c)."""

    def shares(places: Tensor, count: int) -> Tensor:
        cells = torch.arange(count, device=places.device).float()
        return (1 - (torch.minimum((places[..., None] * count - 0.5).relu(), cells[-1]) - cells).abs()).relu()

    weights = shares(points[..., 1], grid.shape[1])[..., None] * shares(points[..., 0], grid.shape[2])[:, :, None]
    return (weights.flatten(2) @ grid.flatten(1, 2)).flatten(0, 1)


class CornerDecoder(nn.Module):
    def __init__(self, config: SamConfig) -> None:
        super().__init__()
        head = config.head
        self.neck = Neck(config.tapped_channels)
        self.positions = PositionEmbeddingRandom(WIDTH // 2)
        self.tokens = nn.Parameter(torch.zeros(6, WIDTH))  # confidence, mask, and four corners
        self.point = nn.Parameter(torch.zeros(WIDTH))
        self.no_mask = nn.Parameter(torch.zeros(WIDTH))
        self.dense = nn.Sequential(nn.Linear(DENSE_CHANNELS, 64), nn.ReLU(inplace=True))
        self.dense_to_image, self.dense_to_fine = nn.Linear(64, WIDTH), nn.Linear(64, 64)
        self.transformer = TwoWayTransformer(depth=2, embedding_dim=WIDTH, num_heads=8, mlp_dim=2048)
        self.upscale = nn.Linear(WIDTH, 4 * 64)
        self.upscale_norm = nn.LayerNorm(64)
        self.filters = nn.ModuleList(MLP(WIDTH, WIDTH, 64, 2) for _ in range(5 if head == "heatmap" else 1))
        self.corner_mlp = MLP(WIDTH, WIDTH, 8, 3) if head == "mlp" else None
        self.confidence = MLP(WIDTH + DETAIL, WIDTH, 2, 2)
        self.under_point = nn.Linear(WIDTH + DETAIL, WIDTH, bias=False) if self.neck.growth else None
        if self.under_point:
            nn.init.zeros_(self.under_point.weight)

    @torch.no_grad()
    def inherit(self, sam: Sam) -> None:
        prompts, masks = sam.prompt_encoder, sam.mask_decoder
        self.positions.load_state_dict(prompts.pe_layer.state_dict())
        self.transformer.load_state_dict(masks.transformer.state_dict())
        self.tokens.copy_(torch.cat([masks.iou_token.weight, masks.mask_tokens.weight[[0, 0, 1, 2, 3]]]))
        self.tokens[2:] += 0.1 * torch.randn(4, WIDTH)
        self.point.copy_(prompts.point_embeddings[1].weight[0])
        self.no_mask.copy_(prompts.no_mask_embed.weight[0])
        self.upscale.weight.copy_(masks.output_upscaling[0].weight.permute(2, 3, 1, 0).reshape(-1, WIDTH))

    def forward(self, pixels: Tensor, features: Tensor, points: Tensor, flip: int) -> tuple[Tensor, dict[str, Tensor]]:
        embedding, maps = self.embed(pixels, features, flip)
        return maps, vars(self.answer(embedding, points.float()))

    def embed(self, pixels: Tensor, features: Tensor, flip: int = 0) -> tuple[Embedding, Tensor]:
        """The work that does not depend on a point. Also returns the maps' logits."""
        image, detail, maps = self.neck(pixels, features, flip)
        sides = pooled_sides(maps.detach()[:, 1:].float().sigmoid())
        return Embedding(image.permute(0, 2, 3, 1) + self.no_mask, detail.permute(0, 2, 3, 1), *sides), maps

    def answer(self, embedding: Embedding, points: Tensor) -> DecoderOutput:
        """`points` (pages, prompts of each, 2) are shares of the page."""
        image, detail, across, down = embedding
        pages, rows, columns, _ = image.shape
        count = pages * points.shape[1]
        with torch.autocast(points.device.type, enabled=False):
            grid = self._grid_positions(rows, columns)
            prompt = self.positions._pe_encoding(points).flatten(0, 1) + self.point
        under = _sampled(detail, points)
        if self.under_point:
            prompt = prompt + self.under_point(torch.cat([_sampled(image, points), under], 1))
        dense = self.dense(_folded(dense_prompt(across, down, points).flatten(0, 1)))
        tokens = torch.cat([self.tokens.expand(count, -1, -1), prompt[:, None]], 1)
        cells = self.dense_to_image(dense.mean(2)).reshape(pages, -1, rows, columns, WIDTH) + image[:, None]
        tokens, cells = two_way(self.transformer, cells.reshape(count, -1, WIDTH), grid, tokens)

        fine = self.upscale(cells).reshape(dense.shape) + self.dense_to_fine(dense)
        fine = fine.reshape(pages, -1, rows * columns, 4, DETAIL) + _folded(detail)[:, None]
        fine = self.upscale_norm(fine.reshape(count, -1, DETAIL)).relu()
        filters = torch.stack([make(tokens[:, 1 + i]) for i, make in enumerate(self.filters)], 1)
        maps = (filters @ fine.transpose(1, 2)).float().reshape(-1, columns, 2, 2)
        maps = maps.transpose(1, 2).reshape(count, -1, 2 * rows, 2 * columns)

        confidence = self.confidence(torch.cat([tokens[:, 0], under], 1)).float()
        if self.corner_mlp:
            return DecoderOutput(
                0.5 + self.corner_mlp(tokens[:, 2]).float().view(-1, 4, 2) / 2, confidence, maps[:, 0], None
            )
        return DecoderOutput(soft_argmax(maps[:, 1:]), confidence, maps[:, 0], maps[:, 1:])

    def _grid_positions(self, rows: int, columns: int) -> Tensor:
        """(cells, WIDTH): SAM's sines and cosines, by the angle sum formulas, so as not to take one for each cell."""
        per_x, per_y = (2 * math.pi * self.positions.positional_encoding_gaussian_matrix).unbind(0)
        x, y = ((2 * torch.arange(n, device=per_x.device)[:, None] + 1) / n - 1 for n in (columns, rows))
        x, y = (x * per_x).repeat(1, 2), (y * per_y)[:, None]
        return (torch.cat([y.sin(), y.cos()], 2) * x.cos() + torch.cat([y.cos(), -y.sin()], 2) * x.sin()).flatten(0, 1)
