"""What the selector is told of each candidate, and of each pair. Coordinates are map pixels."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from comicnet.layout import ops
from comicnet.layout.candidates import SAMPLES, Candidates, beside
from comicnet.layout.interface import CELL

MAP_OFFSETS = (-3.0, -1, 0, 1, 3)  # across a side
GREY_OFFSETS = 11  # about a pixel apart, on the page as the head sees it
GRID = 8  # points across a candidate
POINT_FEATURES = 4 * len(MAP_OFFSETS) + 2 * GREY_OFFSETS
SIDE_FEATURES, SHAPE_FEATURES, PAIR_FEATURES = 8, 2 * GRID**2 + 14, 21
OWN_LEVEL = 4 * MAP_OFFSETS.index(0) + 1  # the place of a side's own map among the features of a point
MEAN_CORE = 2 * GRID**2 + 8  # its place among the features of a shape


class Features(NamedTuple):
    points: Tensor  # (n, 4, SAMPLES, POINT_FEATURES)
    sides: Tensor  # (n, 4, SIDE_FEATURES)
    shapes: Tensor  # (n, SHAPE_FEATURES)
    pairs: Tensor  # (n, n, PAIR_FEATURES); first what they share, over the smaller, each, and their union


def describe(candidates: Candidates, maps: Tensor, pixels: Tensor) -> Features:
    """`pixels` (H, W, 3) are the page."""
    quads, size = candidates.quads, ops.width_and_height(maps)
    cells = functional.avg_pool2d(maps[None], CELL)
    depths = ops.depths_in(quads, ops.cell_centres(*cells.shape[2:]) * CELL).amin(1)
    masks = (depths / CELL + 0.5).clamp(0, 1)
    return Features(
        torch.cat([_across_maps(quads, maps), _across_page(quads, pixels, size)], 3),
        _sides(candidates, size),
        _shapes(candidates, cells, depths, masks, size),
        _pairs(quads, masks),
    )


def _across_maps(quads: Tensor, maps: Tensor) -> Tensor:
    """The core, the side's own map, that of a neighbour's facing side, and the other two."""
    points = beside(quads, torch.tensor(MAP_OFFSETS)).flatten(1, 3)
    levels = ops.sample(maps[None], points[None], ops.width_and_height(maps))[0]
    levels = levels.reshape(5, -1, 4, SAMPLES * len(MAP_OFFSETS)).permute(1, 2, 3, 0)
    facing = torch.tensor([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 1]])
    roles = torch.stack([torch.block_diag(torch.ones(1, 1), facing.roll(side, 1)).T for side in range(4)])
    return (levels @ roles).reshape(-1, 4, SAMPLES, 4 * len(MAP_OFFSETS))


def _across_page(quads: Tensor, pixels: Tensor, size: Tensor) -> Tensor:
    """The page's brightness across each side, and its mean along the side, in which only a straight line survives."""
    points = beside(quads, (torch.arange(GREY_OFFSETS) - GREY_OFFSETS // 2) * 0.3).flatten(1, 3)
    whole = ops.width_and_height(pixels, 0)
    x, y = (points * (whole / size)).relu().minimum(whole - 1).long().unbind(2)
    colours = pixels.flatten(0, 1)[(y * pixels.shape[1] + x).flatten()].float()  # far fewer than the page has
    strips = (colours @ torch.tensor([[0.3], [0.5], [0.2]]).div(255)).reshape(-1, 4, SAMPLES, GREY_OFFSETS)
    mean = strips.mean(2, keepdim=True)
    return torch.cat([2 * strips - 1, (4 * (mean - mean.mean(3, keepdim=True))).expand_as(strips)], 3)


def _sides(candidates: Candidates, size: Tensor) -> Tensor:
    quads = candidates.quads
    lengths, normals = ops.lengths_and_normals(quads)
    to_edge = quads.minimum(size - quads).index_select(2, torch.tensor([1, 0, 1, 0]))
    moved = [((ops.turned(quads - candidates.voted, end) * normals).sum(2) / 3).tanh() for end in (0, 1)]
    gaps = [((ops.turned(to_edge, end, 1) * torch.eye(4)).sum(2) / 3).tanh() for end in (0, 1)]
    slant = (normals * torch.tensor([[1.0, 0], [0, 1], [-1, 0], [0, -1]])).sum(2)
    sizes = [(length / 50 + 0.02).log() for length in (lengths, ops.extents_of(lengths))]
    return torch.stack([*moved, *gaps, *sizes, 2 * slant, (20 * slant).tanh()], 2)


def _shapes(candidates: Candidates, cells: Tensor, depths: Tensor, masks: Tensor, size: Tensor) -> Tensor:
    quads, masses, values = candidates.quads, candidates.masses[:, None], cells[0].flatten(1).T
    areas = masks.sum(1, keepdim=True) + 0.5
    stray = (depths / CELL - 0.8).clamp(0, 1) @ values[:, 1:]  # of the sides that run well inside it
    u, v = (ops.cell_centres(GRID, GRID) / GRID).T
    grid = torch.stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v], 1) @ quads
    pooled = torch.cat([cells[:, :1], 2 * cells[:, 1:].sum(1, keepdim=True)], 1)
    return torch.cat(
        [
            ops.sample(pooled, grid[None], size)[0].transpose(0, 1).flatten(1) - 0.5,
            (2 * stray / areas.sqrt()).tanh(),
            (stray / 3).tanh(),
            masks @ values[:, :1] / areas,
            2 * masses / areas,
            (masses / areas + 1e-3).log() / 3,
            (masses + 0.1).log() / 3,
            (areas / 150).log() / 2,
            (areas / masks.shape[1]),
        ],
        1,
    )


def _pairs(quads: Tensor, masks: Tensor) -> Tensor:
    areas, shared, boxes = masks.square().sum(1) + 0.1, masks @ masks.T, ops.inner_boxes(quads)
    own, other = areas[:, None], areas[None]
    overlaps = [shared / own.minimum(other), shared / own, shared / other, shared / (own + other - shared)]
    alike, facing = (boxes[:, None] - sides for sides in (boxes, ops.turned(boxes, 2, 1)))
    gaps = torch.cat([alike, facing], 2)
    scalars = torch.stack([*overlaps, (own / other).log() / 3], 2)
    return torch.cat([scalars, (gaps / 40).tanh(), 1 / (1 + (gaps / 4).square())], 2)
