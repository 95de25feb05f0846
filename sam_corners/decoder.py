"""SAM's light decoder, changed to return four ordered corners."""

from dataclasses import dataclass

import torch
from segment_anything.modeling import Sam, TwoWayTransformer
from segment_anything.modeling.mask_decoder import MLP
from segment_anything.modeling.prompt_encoder import PositionEmbeddingRandom
from torch import Tensor, nn

from sam_corners.neck import Neck

WIDTH = 256


@dataclass
class Answer:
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
    chances = heat.flatten(2).softmax(2).view_as(heat)
    x = (chances.sum(2) * cell_centres(heat.shape[3], heat.device)).sum(2)
    y = (chances.sum(3) * cell_centres(heat.shape[2], heat.device)).sum(2)
    return torch.stack([x, y], 2)


class CornerDecoder(nn.Module):
    def __init__(self, head: str) -> None:
        super().__init__()
        self.head = head
        self.neck = Neck()
        self.positions = PositionEmbeddingRandom(WIDTH // 2)
        self.tokens = nn.Parameter(torch.zeros(6, WIDTH))  # confidence, mask, and four corners
        self.point = nn.Parameter(torch.zeros(WIDTH))
        self.no_mask = nn.Parameter(torch.zeros(WIDTH))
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
        return maps, vars(self.answer(embedding, detail, points))

    def answer(self, embedding: Tensor, detail: Tensor, points: Tensor) -> Answer:
        """The neck's outputs for some pages, and `points` (pages, prompts of each, 2) as shares of the page."""
        pages, each = points.shape[:2]
        rows, columns = embedding.shape[2:]
        with torch.autocast(points.device.type, enabled=False):
            grid = self.positions((rows, columns))[None].contiguous(memory_format=torch.channels_last)
            prompt = self.positions.forward_with_coords(points, (1, 1)).flatten(0, 1) + self.point
        tokens = torch.cat([self.tokens.expand(len(prompt), -1, -1), prompt[:, None]], 1)
        image = (embedding + self.no_mask[:, None, None]).permute(0, 2, 3, 1).repeat_interleave(each, 0)
        tokens, image = self.transformer(image.permute(0, 3, 1, 2), grid, tokens)

        # Each cell holds its four finer cells side by side until the maps, which are small, are put in place.
        folded = (
            detail.unflatten(2, (rows, 2))
            .unflatten(4, (columns, 2))
            .permute(0, 2, 4, 3, 5, 1)
            .reshape(pages, 1, -1, 64)
        )
        fine = self.upscale_norm((self.upscale(image).view(pages, each, -1, 64) + folded).flatten(0, 1)).relu()
        filters = torch.stack([make(tokens[:, 1 + i]) for i, make in enumerate(self.filters)], 1)
        maps = (filters @ fine.transpose(1, 2)).float().unflatten(2, (rows, columns, 2, 2))
        maps = maps.transpose(3, 4).reshape(len(prompt), -1, 2 * rows, 2 * columns)

        under = nn.functional.grid_sample(
            detail.float(), 2 * points[:, None] - 1, padding_mode="border", align_corners=False
        )
        confidence = self.confidence(torch.cat([tokens[:, 0], under.permute(0, 3, 2, 1).reshape(-1, 64)], 1)).float()
        if self.corner_mlp:
            return Answer(0.5 + self.corner_mlp(tokens[:, 2]).float().view(-1, 4, 2) / 2, confidence, maps[:, 0], None)
        return Answer(soft_argmax(maps[:, 1:]), confidence, maps[:, 0], maps[:, 1:])
