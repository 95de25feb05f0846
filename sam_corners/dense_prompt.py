"""The dense form of a point prompt: where each cell lies from the point, and what lies between them.

SAM tells the image of a point only through attention, which learns slowly to say "the same frame as here".
"""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from sam_corners.config import HEAT_STRIDE, MAP_STRIDE

DENSE_CHANNELS = 24
CELL = HEAT_STRIDE // MAP_STRIDE


def pooled_sides(sides: Tensor) -> tuple[Tensor, Tensor]:
    """Side maps (pages, 4, h/2, w/2) -> those that rows cross (pages, h/8, w/2, 2), columns (pages, w/8, h/2, 2)."""
    return (
        avg_pool2d(sides[:, 1::2], (CELL, 1)).permute(0, 2, 3, 1),
        avg_pool2d(sides[:, 0::2], (1, CELL)).permute(0, 3, 2, 1),
    )


def dense_prompt(across: Tensor, down: Tensor, points: Tensor) -> Tensor:
    """Pooled sides and points (pages, each, 2) -> (pages, each, h/8, w/8, DENSE_CHANNELS)."""
    x, y = points.unbind(2)
    signed = torch.cat([_along_rows(across, x, y), _along_rows(down, y, x).transpose(2, 3)], 4).tanh()
    return torch.cat([signed, signed.abs()], 4)


def _along_rows(sides: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """The sides crossed on the way to each cell, along its own row and along the point's, and the distance."""
    passed = sides.cumsum(2)
    _, rows, length, _ = passed.shape
    column, row = ((at * size).long().clamp(min=0).clamp(max=size - 1) for at, size in ((x, length), (y, rows)))
    at_point = passed.transpose(1, 2).gather(1, column[:, :, None, None].expand(-1, -1, rows, 2))
    own_row = passed[:, None, :, CELL // 2 :: CELL] - at_point[:, :, :, None]
    points_row = own_row.gather(2, row[:, :, None, None, None].expand(-1, -1, 1, own_row.shape[3], 2))
    offsets = (torch.arange(CELL // 2, length, CELL, device=x.device) / length - x[..., None])[:, :, None, :, None]
    distances = torch.cat([2 * offsets, 20 * offsets], 4)
    return torch.cat([own_row, points_row.expand_as(own_row), distances.expand_as(own_row)], 4)
