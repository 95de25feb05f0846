"""The dense form of a point prompt: where each cell lies from the point, and what lies between them.

SAM tells the image of a point only through attention, which learns slowly to say "the same frame as here".
"""

import torch
from torch import Tensor

from sam_corners.config import HEAT_STRIDE, MAP_STRIDE

DENSE_CHANNELS = 24
CELL = HEAT_STRIDE // MAP_STRIDE


def dense_prompt(maps: Tensor, points: Tensor) -> Tensor:
    """Side maps (pages, 4, h/2, w/2) and points (pages, each, 2) -> (pages, each, h/8, w/8, DENSE_CHANNELS)."""
    x, y = points.unbind(2)
    across = _along_rows(maps[:, 1::2], x, y)
    down = _along_rows(maps[:, 0::2].transpose(2, 3), y, x).transpose(2, 3)
    signed = torch.cat([across, down], 4).tanh()
    return torch.cat([signed, signed.abs()], 4)


def _along_rows(sides: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """The sides crossed on the way to each cell, along its own row and along the point's, and the distance."""
    passed = sides.unflatten(2, (-1, CELL)).mean(3).cumsum(3).permute(0, 2, 3, 1)
    pages, rows, length, _ = passed.shape
    page, prompt = torch.arange(pages, device=x.device)[:, None], torch.arange(x.shape[1], device=x.device)
    at_point = passed[page, :, (x * length).long().clamp(0, length - 1)]
    own_row = passed[:, None, :, CELL // 2 :: CELL] - at_point[:, :, :, None]
    points_row = own_row[page, prompt, (y * rows).long().clamp(0, rows - 1)][:, :, None]
    offsets = (torch.arange(CELL // 2, length, CELL, device=x.device) / length - x[..., None])[:, :, None, :, None]
    distances = torch.cat([2 * offsets, 20 * offsets], 4)
    return torch.cat([own_row, points_row.expand_as(own_row), distances.expand_as(own_row)], 4)
