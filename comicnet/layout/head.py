"""The whole layout head, as one torch module that exports to ONNX."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from comicnet.heads.decoding import DEFAULT_CUT
from comicnet.layout import ops
from comicnet.layout.boxes import TEXT, Boxes, decode, frames_of, turns_of
from comicnet.layout.candidates import Candidates, find_candidates
from comicnet.layout.features import Features, describe
from comicnet.layout.interface import MAP_STRIDE
from comicnet.layout.order import OrderNet, both_ways, pair_features
from comicnet.layout.outlines import OutlineNet, radii_from, rays_of, unrolled
from comicnet.layout.selector import Selector, Verdicts, move_units, select, shaped_logits
from comicnet.layout.speakers import SPEECH, SpeakerNet, persons_of, speaker_features, speakers_from

ORDERED_FROM = 0.15  # a fainter text comes after the others of its frame
KIND_PRIOR = torch.tensor([1.5, 0, 0])  # real speech lacks a balloon, or has a square one, more often than generated
LEAST_OUTLINE = 0.65  # the share of its quadrilateral's area; a smaller outline has followed something else


class Frames(NamedTuple):
    """In map pixels. If the page has none, there is one here all the same, which is not `real`."""

    quads: Tensor
    outlines: Tensor
    scores: Tensor
    real: Tensor  # 1 or 0
    ranks: Tensor  # (2, n): in the reading order from the left, and from the right


class Outputs(NamedTuple):
    frames: Tensor
    frame_scores: Tensor
    confidence: Tensor
    frame_ranks: Tensor
    boxes: Tensor
    box_scores: Tensor
    box_classes: Tensor
    box_frames: Tensor
    box_kinds: Tensor
    box_characters: Tensor
    box_table: Tensor
    candidates: Tensor  # (n, 4, 2) in map pixels, the best supported first


class Speech(NamedTuple):
    """What `SpeakerNet` is asked, and the numbers of the boxes that it is about."""

    features: Tensor
    possible: Tensor
    texts: Tensor
    people: Tensor
    persons: Tensor


def look_at(pixels: Tensor, maps: Tensor, votes: Tensor) -> tuple[Tensor, Candidates, Features]:
    """The maps as chances, the candidates, and their features."""
    chances = maps.squeeze(0).sigmoid()
    candidates = find_candidates(chances, votes)
    return chances, candidates, describe(candidates, chances, pixels)


def speech_of(boxes: Boxes, frames: Tensor, quads: Tensor) -> Speech:
    texts, people = (ops.reaching(boxes.scores * wanted, least) for wanted, least in _roles(boxes))
    is_text, is_person = ((boxes.scores * wanted >= least) for wanted, least in _roles(boxes))
    of_texts, of_people = (Boxes(*(part[rows] for part in boxes)) for rows in (texts, people))
    persons, sizes = (
        persons_of(of_people, frames[people]),
        (quads.amax(1) - quads.amin(1) + 4)[frames[texts].clamp(min=0)],
    )
    possible = (frames[texts, None] == frames[people]) & is_text[texts, None] & is_person[people]
    return Speech(speaker_features(of_texts, of_people, persons, sizes), possible.float(), texts, people, persons)


def _roles(boxes: Boxes) -> list[tuple[Tensor, float]]:
    return [(boxes.classes == TEXT, ORDERED_FROM), (boxes.classes != TEXT, DEFAULT_CUT)]


class LayoutHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.selector, self.outliner, self.order, self.speaker = Selector(), OutlineNet(), OrderNet(), SpeakerNet()

    def forward(
        self,
        pixels: Tensor,
        size: Tensor,
        rtl: Tensor,
        maps: Tensor,
        votes: Tensor,
        detections: Tensor,
        scripts: Tensor,
        anchor_shapes: Tensor,
    ) -> Outputs:
        """`pixels` (h, w, 3) are the page at any size, and the outputs are for one of this width and height.

        `maps` and `votes` are a network's; the votes may have several layers. docs/graph.md describes the outputs.
        """
        map_size, way = ops.width_and_height(maps), rtl.long()
        maps, candidates, features = look_at(pixels, maps, votes)
        frames, confidence = self.frames(maps, candidates, features)
        listed = ops.ascending(frames.ranks[way])
        frames = Frames(*(part[listed] for part in frames[:-1]), frames.ranks[:, listed])  # type: ignore[call-arg]
        real = frames.real.nonzero()[:, 0]
        outlines = (frames.outlines[real] * (size / map_size)).relu().minimum(size)

        boxes = decode(detections[0], scripts[0], anchor_shapes, map_size * MAP_STRIDE)
        table = self.table(boxes, frames, map_size * MAP_STRIDE, size)
        table = table[ops.ascending(table[:, 9:].T[way])]
        sure = table[(table[:, 4] >= DEFAULT_CUT).nonzero()[:, 0]]
        whole = (sure[:, column].int() for column in range(5, 9))
        of_frames = outlines, frames.scores[real], confidence, frames.ranks[:, real].int()
        table = table[(table[:, 4] > 0).nonzero()[:, 0]]
        return Outputs(*of_frames, sure[:, :4], sure[:, 4], *whole, table, candidates.quads)  # type: ignore[call-arg]

    def frames(self, maps: Tensor, candidates: Candidates, features: Features) -> tuple[Frames, Tensor]:
        batch = self.selector(Features(*(part[None] for part in features)))
        verdicts = Verdicts(*(part[0] for part in batch))
        chosen, signs = select(verdicts, features)
        kept = ops.reaching(chosen.float(), 0.5)
        quads = ops.moved_sides(candidates.quads, verdicts.moves * move_units(candidates.quads))[kept]
        pairs = pair_features(both_ways(quads), ops.width_and_height(maps), whole_page=True)
        ranks = ops.precedes(self.order.places(pairs, torch.ones_like(pairs[..., 0]))).float().sum(1)
        outlines = self.outlines(quads, shaped_logits(verdicts, features)[kept], maps)
        frames = Frames(quads, outlines, verdicts.frames[kept].sigmoid(), chosen[kept].float(), ranks)
        return frames, self.selector.confidence(signs).sigmoid()[0]

    def outlines(self, quads: Tensor, shaped: Tensor, maps: Tensor) -> Tensor:
        """(n, points, 2). A quadrilateral repeats each of its corners."""
        traced = ops.reaching(shaped, 0)
        centres, rays = rays_of(quads[traced])
        radii = radii_from(self.outliner(unrolled(quads[traced], maps)))
        points, fits = centres + rays * radii[..., None], radii.square().mean(1) > LEAST_OUTLINE
        plain = quads.index_select(1, torch.arange(int(points.shape[1])) * 4 // int(points.shape[1]))
        numbers = (traced == torch.arange(quads.shape[0])[:, None]).long().argmax(1)
        return torch.where(((shaped >= 0) & fits[numbers])[:, None, None], points[numbers], plain)

    def table(self, boxes: Boxes, frames: Frames, input_size: Tensor, size: Tensor) -> Tensor:
        """A row for each box: its bounds, score, class, frame, kind and character, and its turn in either direction."""
        quads, numbers = frames.quads * MAP_STRIDE, torch.arange(boxes.scores.shape[0])
        holders = frames_of(boxes.bounds, quads, frames.real)
        kinds = torch.where(
            (boxes.classes == TEXT) & (boxes.kinds.abs().sum(1) > 0), (boxes.kinds + KIND_PRIOR).argmax(1), -1
        )

        speech = speech_of(boxes, holders, quads)
        ids = (speech.persons == torch.arange(speech.persons.shape[0])).long().cumsum(0) - 1
        speakers = speakers_from(self.speaker(speech.features, speech.possible), speech.persons)
        spoken = torch.where((speakers >= 0) & (kinds[speech.texts] == SPEECH), ids[speakers], -1)
        shown = torch.where((boxes.classes != TEXT) & (boxes.scores >= DEFAULT_CUT), 0, -1)[speech.people]
        # These matrices scatter the texts' and the people's values back among all boxes.
        as_text, as_person = ((numbers[:, None] == rows).float() for rows in (speech.texts, speech.people))
        characters = as_text @ (spoken + 1.0) + as_person @ ((ids[speech.persons] + 1.0) * (shown + 1)) - 1

        turns = turns_of(boxes.bounds, holders, quads, frames.ranks, frames.real)
        of_texts, sure = turns[:, speech.texts], boxes.scores[speech.texts] >= DEFAULT_CUT
        pairs = pair_features(both_ways(ops.corners_of(boxes.bounds[speech.texts])), input_size, whole_page=False)
        places = self.order.places(pairs, ((of_texts[:, :, None] == of_texts[:, None]) & sure).float())
        # One key: quarters of a turn are 256 apart, and a text that is too faint to have a place gets 200.
        turns = 1024 * turns + 200 + (places - 200) @ as_text.T
        turns = torch.where(boxes.classes == TEXT, turns, 1e6 * boxes.classes)

        bounds = (boxes.bounds * (size / input_size).repeat(2)).minimum(size.repeat(2))
        scores = boxes.scores * (boxes.scores >= 0.04)  # 0 for the box that `decode` keeps only so as to have one
        columns = scores, boxes.classes.float(), holders.float(), kinds.float(), characters
        return torch.cat([bounds, torch.stack(columns, 1), turns.T], 1)
