"""SAM's light decoder, changed to return four ordered corners."""

from dataclasses import dataclass

import torch
from segment_anything.modeling import Sam, TwoWayTransformer
from segment_anything.modeling.mask_decoder import MLP
from segment_anything.modeling.prompt_encoder import PositionEmbeddingRandom
from torch import Tensor, nn

from sam_corners.dense_prompt import DENSE_CHANNELS, dense_prompt
from sam_corners.neck import Neck

WIDTH = 256


@dataclass
class DecoderOutput:
    corners: Tensor  # (prompts, 4, 2) as shares of the page's width and height
    confidence: Tensor  # (prompts, 2) logits: that the point is in a frame, and the IoU to expect
    mask: Tensor  # (prompts, h/8, w/8) logits
    heat: Tensor | None  # (prompts, 4, h/8, w/8) logits, from the heat-map head


def cell_centres(count: int, device: torch.device) -> Tensor:
    """The outermost cells stand for the page's edge, where the corners of a bleeding frame lie."""
    centres = (torch.arange(count, device=device) + 0.5) / count
    centres[0], centres[-1] = 0, 1
    return centres


def soft_argmax(heat: Tensor) -> Tensor:
    probabilities = heat.flatten(2).softmax(2).view_as(heat)
    x = (probabilities.sum(2) * cell_centres(heat.shape[3], heat.device)).sum(2)
    y = (probabilities.sum(3) * cell_centres(heat.shape[2], heat.device)).sum(2)
    return torch.stack([x, y], 2)


def _folded(fine: Tensor) -> Tensor:
    """(n, 2 rows, 2 columns, c) -> (n, rows * columns, 4, c): the layout in which upscaling is one linear layer."""
    return fine.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).transpose(2, 3).flatten(3, 4).flatten(1, 2)


class CornerDecoder(nn.Module):
    def __init__(self, head: str) -> None:
        super().__init__()
        self.head = head
        self.neck = Neck()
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
        self.confidence = MLP(WIDTH + 64, WIDTH, 2, 2)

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
        embedding, detail, maps = self.neck(pixels, features, flip)
        return maps, vars(self.answer(embedding, detail, maps.detach()[:, 1:].float().sigmoid(), points))

    def answer(self, embedding: Tensor, detail: Tensor, sides: Tensor, points: Tensor) -> DecoderOutput:
        """The neck's outputs for some pages, and `points` (pages, prompts of each, 2) as shares of the page."""
        pages, each = points.shape[:2]
        rows, columns = embedding.shape[2:]
        with torch.autocast(points.device.type, enabled=False):
            grid = self.positions((rows, columns))[None].contiguous(memory_format=torch.channels_last)
            prompt = self.positions.forward_with_coords(points, (1, 1)).flatten(0, 1) + self.point
        dense = self.dense(_folded(dense_prompt(sides, points.float()).flatten(0, 1)))
        tokens = torch.cat([self.tokens.expand(len(prompt), -1, -1), prompt[:, None]], 1)
        image = (embedding.permute(0, 2, 3, 1) + self.no_mask).repeat_interleave(each, 0)
        image = image + self.dense_to_image(dense.mean(2)).view_as(image)
        tokens, image = self.transformer(image.permute(0, 3, 1, 2), grid, tokens)

        fine = self.upscale(image).view_as(dense) + self.dense_to_fine(dense)
        fine = fine.unflatten(0, (pages, each)) + _folded(detail.permute(0, 2, 3, 1))[:, None]
        fine = self.upscale_norm(fine.view(len(prompt), -1, 64)).relu()
        filters = torch.stack([make(tokens[:, 1 + i]) for i, make in enumerate(self.filters)], 1)
        maps = (filters @ fine.transpose(1, 2)).float().unflatten(2, (rows, columns, 2, 2))
        maps = maps.transpose(3, 4).reshape(len(prompt), -1, 2 * rows, 2 * columns)

        under = nn.functional.grid_sample(
            detail.float(), 2 * points[:, None] - 1, padding_mode="border", align_corners=False
        )
        confidence = self.confidence(torch.cat([tokens[:, 0], under.permute(0, 3, 2, 1).reshape(-1, 64)], 1)).float()
        if self.corner_mlp:
            return DecoderOutput(
                0.5 + self.corner_mlp(tokens[:, 2]).float().view(-1, 4, 2) / 2, confidence, maps[:, 0], None
            )
        return DecoderOutput(soft_argmax(maps[:, 1:]), confidence, maps[:, 0], maps[:, 1:])
