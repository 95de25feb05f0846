"""Reading order, of a page's frames or of the texts in each: a network says of each pair which comes first."""

import torch
from torch import Tensor, nn

from comicnet.layout import ops
from comicnet.layout.selector import mlp

FEATURES, WIDTH, PATHS, ROUNDS = 51, 32, 8, 3


def both_ways(quads: Tensor) -> Tensor:
    """(2, n, 4, 2): as they are, and mirrored, which makes a right-to-left page one that is read from the left."""
    return torch.stack([quads, quads.index_select(1, torch.tensor([1, 0, 3, 2])) * torch.tensor([-1.0, 1])])


def pair_features(quads: Tensor, size: Tensor, whole_page: bool) -> Tensor:
    """(b, n, n, FEATURES), for images of sizes (2) or (b, 1, 2). Only a `whole_page` may be a spread."""
    low, high = quads.amin(2), quads.amax(2)
    inner_low, inner_high = ops.inner_boxes(quads).split(2, 2)
    extents = high - low + 1e-3 * size
    least = extents[:, :, None].minimum(extents[:, None])
    start = low.amin(1, keepdim=True)
    hull = high.amax(1, keepdim=True) - start + 1e-3 * size
    # How far the second reaches over each side of the first, which follows slanted gutters.
    depths = ops.depths_in(quads, quads.flatten(1, 2)).reshape(quads.shape[0], quads.shape[1], 4, -1, 4)
    over = depths.amax(4).transpose(2, 3) / least.index_select(3, torch.tensor([1, 0, 1, 0]))
    gaps = low[:, None] - high[:, :, None]
    directed = [
        (2 * over).tanh(),
        (4 * gaps / least + 1).tanh(),
        (2 * (inner_low[:, None] - inner_high[:, :, None]) / least).tanh(),
    ]
    page = [
        (40 * gaps / hull[:, None]).clamp(-1, 4) / 2,
        (torch.cat([low - start, high - start], 2) / hull.repeat(1, 1, 2) * 2 - 1)[:, :, None].expand_as(over),
    ]
    one_way = torch.cat([*directed, *(part * float(whole_page) for part in page)], 3)
    shifts = torch.cat([(part[:, None] - part[:, :, None]) / least for part in (low, high)], 3)
    grown = (extents[:, None] / extents[:, :, None]).log()
    aspects = torch.cat([(part[..., :1] / part[..., 1:]).log() for part in (hull, size.expand_as(hull))], 2)
    ones = torch.ones_like(gaps[..., :1])
    alike = 1 / (1 + (shifts * least.repeat(1, 1, 1, 2) / hull.repeat(1, 1, 2)[:, None] * 80).square())
    middle = ((low + high).abs() / size - 1).abs()[:, :, None, :1] * ones  # the same in a mirror
    rest = [shifts.tanh(), (6 * shifts).tanh(), alike, grown.tanh(), grown.sum(3, keepdim=True).mul(4).tanh()]
    own = [aspects[:, None] * ones, ones, middle, middle.transpose(1, 2), (extents / size)[:, :, None, :1] * ones]
    own += [(hull / size)[:, None] * ones]
    return torch.cat([one_way, one_way.transpose(1, 2), *rest, *(part * float(whole_page) for part in own)], 3)


class Round(nn.Module):
    """Tells each pair of the paths through a third shape, as from one row's start to its end, and of all its pairs."""

    def __init__(self) -> None:
        super().__init__()
        self.gates, self.update = nn.Linear(WIDTH, 4 * PATHS), mlp(WIDTH + 4 * PATHS, WIDTH, WIDTH)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        out, back, row, column = (self.gates(x) - 1).sigmoid().permute(0, 3, 1, 2).split(PATHS, 1)
        paths = ((out * context) @ back).tanh()
        rows, columns = ((part * context).amax(3, keepdim=True).expand_as(paths) for part in (row, column))
        heard = torch.cat([paths, paths.transpose(2, 3), rows, columns.transpose(2, 3)], 1).permute(0, 2, 3, 1)
        return x + self.update(torch.cat([x, 3 * heard], 3))


class OrderNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.last = mlp(FEATURES, 2 * WIDTH, WIDTH), mlp(WIDTH, WIDTH, 1)
        self.rounds = nn.ModuleList(Round() for _ in range(ROUNDS))

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        """(b, n, n): the logit that the second comes before the first. `context` is 1 within a group."""
        x = self.first(features)
        for layer in self.rounds:
            x = layer(x, context[:, None])
        logits = self.last(x)[..., 0]
        return logits - logits.transpose(1, 2)

    def places(self, features: Tensor, context: Tensor) -> Tensor:
        """(b, n): about how many of its group come before each."""
        return (self(features, context).sigmoid() * context).sum(2)
