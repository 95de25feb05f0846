"""The outline of a round, curved or notched frame: how far it reaches along rays through its quadrilateral's sides."""

import torch
from torch import Tensor, nn

from comicnet.layout import ops

RAYS = 12  # through each side, the first at its corner
RADII = torch.linspace(0.1, 1.66, 40)  # where a ray meets the quadrilateral, its radius is 1
CHANNELS = 16


def rays_of(quads: Tensor) -> tuple[Tensor, Tensor]:
    """The centres (n, 1, 2), and the ways from there to points around the quadrilaterals (n, 4 * RAYS, 2)."""
    centres = quads.mean(1, keepdim=True)
    return centres, ops.points_along(quads, torch.arange(RAYS) / RAYS).flatten(1, 2) - centres


def unrolled(quads: Tensor, maps: Tensor) -> Tensor:
    """(n, 4, rays, radii): the core, the sides that face outwards and inwards, and what is on the page."""
    (centres, rays), size = rays_of(quads), ops.width_and_height(maps)
    points = centres[:, :, None] + rays[:, :, None] * RADII[:, None]
    levels = ops.sample(maps[None], points.flatten(1, 2)[None], size)[0].reshape(5, -1, 4 * RAYS, len(RADII))
    facing = (rays / (rays.abs().amax(2, keepdim=True) + 1e-6)) @ torch.tensor([[0.0, 1, 0, -1], [-1, 0, 1, 0]])
    outwards, inwards = (
        (levels[1:] * (4 * way * facing).clamp(0, 1).permute(2, 0, 1)[..., None]).sum(0) for way in (1, -1)
    )
    on_page = points.minimum(size - points).amin(3).clamp(-1, 1)
    return torch.stack([levels[0], 2 * outwards, 2 * inwards, on_page], 1)


class OutlineNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(4, CHANNELS, (1, 5), padding=(0, 2))
        self.places = nn.Parameter(torch.zeros(CHANNELS, 4 * RAYS, len(RADII)))
        self.layers = nn.ModuleList(nn.Conv2d(CHANNELS, CHANNELS, 3, 1, (0, step), step) for step in (1, 2, 4))
        self.whole_ray = nn.Conv2d(CHANNELS * len(RADII) // 4, CHANNELS * 2, 1)
        self.around = nn.Conv2d(CHANNELS * 2, len(RADII), (9, 1))
        self.last = nn.Conv2d(CHANNELS, 1, 1)

    def forward(self, unrolled: Tensor) -> Tensor:
        """(n, rays, radii): the logits of where each ray leaves the frame."""
        x = (self.first(unrolled) + self.places).relu()
        for step, layer in zip((1, 2, 4), self.layers, strict=True):
            x = x + layer(_wrapped(x, step)).relu()
        rays = self.whole_ray(nn.functional.max_pool2d(x, (1, 4)).transpose(2, 3).flatten(1, 2)[..., None]).relu()
        return self.last(x)[:, 0] + self.around(_wrapped(rays, 4))[..., 0].transpose(1, 2)


def _wrapped(x: Tensor, by: int) -> Tensor:
    return torch.cat([x[:, :, -by:], x, x[:, :, :by]], 2)


def radii_from(logits: Tensor) -> Tensor:
    """The mean around the likeliest radius."""
    near = (RADII - RADII[logits.argmax(2)][..., None]).abs() < 0.1
    return torch.where(near, logits, -1e4).softmax(2) @ RADII
