"""Geometry and suppression in torch, in the few operators that onnxruntime-web runs.

A quadrilateral is (4, 2), clockwise from the top left. No tensor here may be empty, which several operators refuse.
"""

from typing import Any

import torch
import torchvision
from torch import Tensor
from torch.nn import functional

SUPPRESSION_ROUNDS = 4  # the longest chain of conflicts that `suppressed_greedily` follows


class _Nms(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, boxes: Tensor, scores: Tensor, iou: float, most: int) -> Tensor:
        kept = torchvision.ops.nms(boxes[0], scores[0, 0], iou)[:most]
        return functional.pad(kept[:, None], (2, 0))

    @staticmethod
    def symbolic(graph: Any, boxes: Any, scores: Any, iou: float, most: int) -> Any:
        limits = (graph.op("Constant", value_t=torch.tensor([value])) for value in (most, iou))
        return graph.op("NonMaxSuppression", boxes, scores, *limits).setType(
            scores.type().with_dtype(torch.int64).with_sizes([None, 3])
        )


def nms(boxes: Tensor, scores: Tensor, iou: float, most: int) -> Tensor:
    """The numbers of the boxes (n, 4) that are kept, best first."""
    return _Nms.apply(boxes[None], scores[None, None], iou, most)[:, 2]


def reaching(scores: Tensor, least: float) -> Tensor:
    """The numbers of the scores that reach a threshold, or else of the best one alone."""
    return ((scores >= least) | (torch.arange(scores.shape[0]) == scores.argmax(0))).nonzero()[:, 0]


def suppressed_greedily(wanted: Tensor, scores: Tensor, conflicts: Tensor) -> Tensor:
    """Of the `wanted` (n), those that conflict (n, n) with no better one that is itself kept."""
    beaten, kept = (conflicts & precedes(-scores)).float(), wanted
    for _ in range(SUPPRESSION_ROUNDS):
        kept = wanted & (kept.float() @ beaten < 0.5)
    return kept


def precedes(keys: Tensor) -> Tensor:
    """(..., n, n): whether the first has the smaller key. Of equal ones, the earlier does."""
    numbers, first, second = torch.arange(keys.shape[-1]), keys[..., :, None], keys[..., None, :]
    return (first < second) | ((first == second) & (numbers[:, None] < numbers))


def ascending(keys: Tensor) -> Tensor:
    """A stable argsort, which the exporter lacks."""
    return keys.topk(keys.shape[0], largest=False).indices


def width_and_height(image: Tensor, rows: int = -2) -> Tensor:
    """`rows` is the axis of its height, which that of its width follows."""
    return torch._shape_as_tensor(image)[torch.tensor([rows + 1, rows])].float()


def cell_centres(rows: Any, columns: Any) -> Tensor:
    """(rows * columns, 2), in cells."""
    return torch.stack(torch.meshgrid(torch.arange(columns), torch.arange(rows), indexing="xy"), 2).flatten(0, 1) + 0.5


def sample(images: Tensor, points: Tensor, size: Tensor) -> Tensor:
    """Images (b, c, h, w) at points (b, n, k, 2), in a unit in which an image has that size -> (b, c, n, k)."""
    return functional.grid_sample(images, points * (2 / size) - 1, padding_mode="border", align_corners=False)


def turned(parts: Tensor, by: int, axis: int = -2) -> Tensor:
    """For each of four corners or sides, the one that comes `by` later."""
    return parts.index_select(axis, (torch.arange(4) + by) % 4)


def lengths_and_normals(quads: Tensor) -> tuple[Tensor, Tensor]:
    """Of each side: (..., 4), and (..., 4, 2) pointing outwards."""
    along = turned(quads, 1) - quads
    lengths = (along.square().sum(-1) + 1e-6).sqrt()
    return lengths, along @ torch.tensor([[0.0, -1], [1, 0]]) / lengths[..., None]


def extents_of(lengths: Tensor) -> Tensor:
    """How far a quadrilateral reaches across each of its sides."""
    return (turned(lengths, 1, -1) + turned(lengths, -1, -1)) / 2


def depths_in(quads: Tensor, points: Tensor) -> Tensor:
    """(..., n, 4, k): how far each point (..., k, 2) lies inside the line of each side of quadrilaterals (..., n)."""
    normals = lengths_and_normals(quads)[1]
    return (normals * quads).sum(-1, keepdim=True) - normals @ points.transpose(-1, -2)[..., None, :, :]


def points_along(quads: Tensor, shares: Tensor) -> Tensor:
    """(..., 4, k, 2): at these shares (k) of each side."""
    return quads[..., None, :] + (turned(quads, 1) - quads)[..., None, :] * shares[:, None]


def evenly(count: int) -> Tensor:
    return (torch.arange(count) + 0.5) / count


def moved_sides(quads: Tensor, moves: Tensor) -> Tensor:
    """Move both ends of each side outwards by `moves` (..., 4, 2), and join the sides again."""
    normals = lengths_and_normals(quads)[1]
    starts, ends = quads + normals * moves[..., :1], turned(quads, 1) + normals * moves[..., 1:]
    lengths = ((ends - starts).square().sum(-1, keepdim=True) + 1e-6).sqrt()
    after = (ends - starts) / lengths
    before, arrivals = turned(after, -1), turned(ends, -1)
    across = after @ torch.tensor([[0.0, -1], [1, 0]])
    sine = (before * across).sum(-1, keepdim=True)
    meeting = arrivals + before * ((starts - arrivals) * across).sum(-1, keepdim=True) / sine.clamp(min=0.2)
    return torch.where(sine > 0.2, meeting, (arrivals + starts) / 2)  # sides that are nearly in line meet far away


def inner_boxes(quads: Tensor) -> Tensor:
    """(..., 4): the box through the middles of the sides. Unlike bounding boxes, it tells apart a box's two halves."""
    middles = ((quads + turned(quads, 1)) / 2).flatten(-2)
    return middles.index_select(-1, torch.tensor([6, 1, 2, 5]))


def corners_of(boxes: Tensor) -> Tensor:
    return boxes.index_select(-1, torch.tensor([0, 1, 2, 1, 2, 3, 0, 3])).reshape(-1, 4, 2)


def areas_of(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def shared_areas(first: Tensor, second: Tensor) -> Tensor:
    """(n, m), of boxes (n, 4) and (m, 4)."""
    (x0, y0, x1, y1), (left, top, right, bottom) = first.T[..., None].unbind(), second.T.unbind()
    return (x1.minimum(right) - x0.maximum(left)).relu() * (y1.minimum(bottom) - y0.maximum(top)).relu()
