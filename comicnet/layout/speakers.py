"""Pairs each face with its body, and each speech with whoever speaks it. Coordinates are input pixels."""

import torch
from torch import Tensor, nn

from comicnet.layout import ops
from comicnet.layout.boxes import BODY, FACE, Boxes
from comicnet.layout.selector import mlp

FEATURES, WIDTH = 26, 32
FACE_INSIDE = 0.6  # the share of a face that its body's box must hold
SPEECH = 0  # among the kinds


def persons_of(people: Boxes, frames: Tensor) -> Tensor:
    """For each face and body, the number of the first box of its person. A face's body holds it near its top."""
    bounds, numbers = people.bounds, torch.arange(frames.shape[0])
    inside = ops.shared_areas(bounds, bounds) / ops.areas_of(bounds)[:, None]
    tops, sides = torch.stack([(bounds[:, 0] + bounds[:, 2]) / 2, bounds[:, 1]], 1), bounds[:, 2:] - bounds[:, :2]
    costs = ((tops[:, None] - tops).abs() / (sides[:, None] + 0.3 * sides)).sum(2) - inside - 0.3 * people.scores
    fitting = (people.classes[:, None] == FACE) & (people.classes == BODY) & (frames[:, None] == frames)
    costs, persons = torch.where(fitting & (inside > FACE_INSIDE), costs, 1e9), numbers
    costs = costs.minimum(costs.T)
    for _ in range(2):  # those that are each other's best, and then the same among the rest
        least, best = costs.min(1)
        paired = (least < 1e8) & (best[best] == numbers)
        persons, costs = torch.where(paired, best.minimum(numbers), persons), costs + 1e9 * (paired[:, None] | paired)
    return persons


def speaker_features(texts: Boxes, people: Boxes, persons: Tensor, frame_sizes: Tensor) -> Tensor:
    """(texts, people, FEATURES). `frame_sizes` (texts, 2) are those of the texts' frames."""
    (low, high), (person_low, person_high) = texts.bounds[:, None].split(2, 2), people.bounds.split(2, 1)
    sides, is_face = person_high - person_low, people.classes == FACE
    neck = torch.stack([sides[:, 0] / 2, sides.amin(1) / 3], 1)
    heads, middles = person_low + torch.where(is_face[:, None], sides / 2, neck), (low + high) / 2
    voted, to_head = texts.speakers[:, None], heads - middles
    miss, vote = heads - voted, (voted - middles).expand_as(to_head)
    gaps = (person_low - high).maximum(low - person_high).relu()
    outside = (person_low - voted).maximum(voted - person_high).relu()
    lengths = [(part.square().sum(2) + 1).sqrt() for part in (to_head, vote, miss, gaps, outside)]
    partners = (persons[:, None] == persons).float()
    own = [people.scores, partners @ people.scores, is_face.float(), (sides.prod(1) / 1600).log() / 3]
    theirs = [texts.shown / 3, texts.kinds.softmax(1)[:, SPEECH], (frame_sizes.prod(1) / 15000).log()]
    scalars = [
        *((length / 30 + 0.1).log() for length in lengths),
        (to_head * vote).sum(2) / (lengths[0] * lengths[1]),
        *(part.expand_as(lengths[0]) for part in own),
        *(part[:, None].expand_as(lengths[0]) for part in theirs),
    ]
    shares = [part / frame_sizes[:, None] for part in (to_head.abs(), miss.abs(), sides, gaps)]
    upright = [(part[..., 1:] / 40).tanh() for part in (to_head, vote)]
    sideways = (to_head[..., :1] * vote[..., :1] / 400).tanh()
    widths = ((high - low) / frame_sizes[:, None]).expand_as(to_head)
    return torch.cat(
        [torch.stack(scalars, 2), *(2 * part.clamp(max=2) for part in shares), *upright, sideways, widths], 2
    )


class SpeakerNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pair, self.choice = mlp(FEATURES, 2 * WIDTH, WIDTH), mlp(3 * WIDTH, 2 * WIDTH, 1)

    def forward(self, features: Tensor, possible: Tensor) -> Tensor:
        """(..., texts, people): logits, against 0 for nobody. Each pair hears of its rivals among the `possible`."""
        x = self.pair(features).relu() * possible[..., None]
        rivals = [x.amax(axis, keepdim=True).expand_as(x) for axis in (-2, -3)]
        return self.choice(torch.cat([x, *rivals], -1))[..., 0] - 50 * (1 - possible)


def speakers_from(logits: Tensor, persons: Tensor) -> Tensor:
    """For each text, the person whose boxes are likeliest together, or -1."""
    odds, person = (logits.clamp(max=30).exp() @ (persons[:, None] == persons).float()).max(1)
    return torch.where(odds > 1, persons[person], -1)
