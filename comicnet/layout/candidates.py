"""From the votes to the quadrilaterals that might be frames. Coordinates are map pixels."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from comicnet.layout import ops
from comicnet.layout.interface import CELL, MAP_STRIDE, NO_VOTE, UNIT_DISTANCE

LEAST_WEIGHT = 0.03  # of a vote
SEED_IOU, MOST_SEEDS = 0.8, 200
AGREEING = 0.03  # the deviation of a vote's corners, as a share of the frame's extent
LEAST_MASS = 0.15  # the summed weight of a candidate's votes
SAME_IOU, MOST_CANDIDATES = 0.9, 128
SURE_LEVEL = 0.8  # the mean of a side's map along it, below which the side may be no border
MERGE_GAP = 5  # between the corners of two neighbours that may be one frame
# Fitting a side to its map
SAMPLES, STEPS = 16, 8  # along the side, and to each side of it
REACH = 0.08  # how far it may move, as a share of the frame's extent
LEAST_LEVEL = 0.08  # the mean of the map along a line, below which the side stays
DISTANCE_PENALTY = 0.35  # the log of the discount on a line at the end of that reach
TILT_PENALTY = 1.5  # and on each unit of slope that a line adds


class Candidates(NamedTuple):
    quads: Tensor  # (n, 4, 2), with their sides fitted to the maps
    voted: Tensor  # the same, before that
    masses: Tensor  # (n): the summed weight of the votes that agree with each


def find_candidates(maps: Tensor, votes: Tensor) -> Candidates:
    """Maps (5, h, w) from 0 to 1, and any number of layers of votes (layers, 9, h / CELL, w / CELL)."""
    quads, weights = _cast(maps[:1], votes)
    seeds = quads[ops.nms(ops.inner_boxes(quads), weights, SEED_IOU, MOST_SEEDS)]
    voted, masses = _mean_shift(seeds, quads, weights)
    kept = ops.reaching(masses, LEAST_MASS)
    voted, masses = _distinct(*_mean_shift(voted[kept], quads, weights))
    fitted, masses, voted = _distinct(fit_to_side_maps(voted, maps[1:]), masses, voted)
    merged = _merged(fitted, maps[1:])
    both = (torch.cat(parts) for parts in ((fitted, merged), (masses, merged[:, 0, 0] * 0), (voted, merged)))
    fitted, masses, voted = _distinct(*both)
    return Candidates(fitted, voted, masses)


def _merged(quads: Tensor, sides: Tensor) -> Tensor:
    """Each two that meet along a whole doubtful side, as one: a wall may have passed for a border."""
    levels = _bands(quads, sides, torch.tensor([-0.5, 0.5])).amax(3).mean(2)
    merged, doubts = [], []
    for side in (1, 2):
        own, facing = torch.tensor([side, side + 1]), torch.tensor([side - 1, (side + 2) % 4])
        gaps = (quads[:, None, own] - quads[:, facing]).abs().amax((2, 3))
        doubts.append((2 * SURE_LEVEL - levels[:, None, side] - levels[:, (side + 2) % 4]) * (gaps < MERGE_GAP) - 1e-3)
        merged.append(torch.where((torch.arange(4) == own[:, None]).any(0)[:, None], quads, quads[:, None]))
    doubt = torch.cat(doubts).flatten()
    kept = ops.reaching(doubt, 0)
    return torch.where(doubt[kept, None, None] >= 0, torch.cat(merged).flatten(0, 1)[kept], quads[0])


def _distinct(quads: Tensor, masses: Tensor, *others: Tensor) -> list[Tensor]:
    kept = ops.nms(ops.inner_boxes(quads), masses, SAME_IOU, MOST_CANDIDATES)
    return [part[kept] for part in (quads, masses, *others)]


def _cast(core: Tensor, votes: Tensor) -> tuple[Tensor, Tensor]:
    """Each vote's quadrilateral and weight. The layers that vote in a cell share its weight."""
    quality = votes[:, 8]
    voters = (quality > NO_VOTE).float().sum(0).clamp(min=1)
    weights = (functional.avg_pool2d(core[None], CELL)[0] * quality.sigmoid() / voters).flatten()
    kept = ops.reaching(weights * voters.expand_as(quality).flatten(), LEAST_WEIGHT)
    cast, centres = votes.permute(0, 2, 3, 1).reshape(-1, 9)[kept], ops.cell_centres(*votes.shape[2:]) * CELL
    corners, size = voted_quads(cast) + centres[kept % centres.shape[0], None], ops.width_and_height(core)
    return corners.maximum(-size).minimum(2 * size), weights[kept]


def voted_quads(votes: Tensor) -> Tensor:
    """(k, 9) -> (k, 4, 2): where the four voted lines meet, measured from the cell."""
    angles = votes[:, 4:8].clamp(-0.75, 0.75) + torch.arange(-1, 3) * math.pi / 2
    line = angles.cos(), angles.sin(), UNIT_DISTANCE / MAP_STRIDE * votes[:, :4].clamp(max=5).exp()
    (cosine, sine, reach), (cosine_0, sine_0, reach_0) = line, (ops.turned(part, -1, 1) for part in line)
    corners = torch.stack([reach_0 * sine - sine_0 * reach, cosine_0 * reach - reach_0 * cosine], 2)
    return corners / (cosine_0 * sine - sine_0 * cosine)[..., None]


def _mean_shift(seeds: Tensor, quads: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The mean of the votes near each seed, and their weight. The squared distances are one product of matrices."""
    precisions = (AGREEING * (seeds.amax(1) - seeds.amin(1) + 4)).square().reciprocal() / 8
    scaled = (seeds * precisions[:, None]).flatten(1)
    own = (scaled * seeds.flatten(1)).sum(1, keepdim=True)
    theirs = torch.cat(
        [quads.flatten(1), quads.flatten(1).square() @ torch.eye(2).repeat(4, 1), torch.ones_like(weights)[:, None]], 1
    )
    kernel = (torch.cat([2 * scaled, -precisions, -own], 1) @ theirs.T).clamp(-30, 0).exp()
    sums = kernel @ (theirs * (weights[:, None] + 1e-6))
    return (sums[:, :8] / sums[:, 10:]).reshape(-1, 4, 2), sums[:, 10]


def fit_to_side_maps(quads: Tensor, sides: Tensor) -> Tensor:
    """Move each side onto the strongest line of its map (4, h, w) nearby, and then onto that line's ridge."""
    lengths = ops.lengths_and_normals(quads)[0]
    steps, offsets = (REACH / STEPS * ops.extents_of(lengths)).clamp(min=0.5), torch.arange(-STEPS, STEPS + 1.0)
    ends = torch.cartesian_prod(offsets, offsets)
    basis = torch.stack([1 - ops.evenly(SAMPLES), ops.evenly(SAMPLES)])
    averagers = (1 - (offsets - (ends @ basis)[..., None]).abs()).relu().flatten(1) / SAMPLES
    levels = _bands(quads, sides, steps[..., None] * offsets).flatten(2) @ averagers.T
    tilts = (ends[:, 1] - ends[:, 0]).abs() * (steps / lengths.clamp(min=1))[..., None]
    worth, best = (levels * (-DISTANCE_PENALTY * (ends / STEPS).square().mean(1) - TILT_PENALTY * tilts).exp()).max(2)
    quads = ops.moved_sides(quads, ends[best] * (steps * (worth > LEAST_LEVEL))[..., None])

    offsets = torch.linspace(-2, 2, 7)
    weights = _bands(quads, sides, offsets).square()
    # Weighted least squares for both ends, by Cramer's rule.
    terms = [basis.square().T[:, None], basis.prod(0)[:, None, None], basis.T[:, None] * offsets[:, None]]
    sums = weights.flatten(2) @ torch.cat([term.expand(-1, len(offsets), -1) for term in terms], 2).flatten(0, 1)
    diagonal, off, pulls = sums[..., :2] + 0.15, sums[..., 2:3], sums[..., 3:]
    determinant = diagonal[..., :1] * diagonal[..., 1:] - off.square()
    return ops.moved_sides(quads, (diagonal.flip(2) * pulls - off * pulls.flip(2)) / determinant)


def _bands(quads: Tensor, sides: Tensor, offsets: Tensor) -> Tensor:
    """(n, 4, SAMPLES, offsets): each side's own map along it, at these distances outside it."""
    points = beside(quads, offsets).transpose(0, 1).flatten(2, 3)
    levels = ops.sample(sides[:, None], points, ops.width_and_height(sides))[:, 0].transpose(0, 1)
    return levels.reshape(-1, 4, SAMPLES, int(offsets.shape[-1]))


def beside(quads: Tensor, offsets: Tensor) -> Tensor:
    """(n, 4, SAMPLES, k, 2): points along each side, at distances (k) or (n, 4, k) outside it."""
    outwards = ops.lengths_and_normals(quads)[1][:, :, None] * offsets[..., None]
    return ops.points_along(quads, ops.evenly(SAMPLES))[:, :, :, None] + outwards[:, :, None]
