"""What each of the head's networks learns from: what the steps before it make of a page, and the true answer."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import shapely
import torch
from torch import Tensor

from comicnet.fast.centres import anchor_shapes
from comicnet.layout.boxes import decode, frames_of
from comicnet.layout.candidates import find_candidates
from comicnet.layout.head import look_at, speech_of
from comicnet.layout.interface import DETAIL, MAP_STRIDE
from comicnet.layout.looks import input_of, look_from
from comicnet.layout.outlines import RADII, rays_of, unrolled
from comicnet.tiling import input_size
from comicnet.transforms import random_view
from comicpage.assignment import assign_boxes
from comicpage.datasets.labelled import Sample
from comicpage.geometry import best_quad, box_iou, iou_matrix
from comicpage.page import Page

ASPECTS = 1 / 4.8, 2.4  # of a tile
PROPOSALS = 0.12  # of the pages
SHAPED_BELOW = 0.955  # the IoU of a frame and its best quadrilateral
FOUND_FROM = 0.4  # the IoU of two boxes

Example = tuple[Tensor, ...]
Network = Callable[[np.ndarray], list[np.ndarray]]  # an input -> FrameNet's outputs


@dataclass
class Examples:
    frames: list[Example] = field(default_factory=list)
    outlines: list[Example] = field(default_factory=list)
    speakers: list[Example] = field(default_factory=list)

    @torch.no_grad()
    def add(self, sample: Sample, network: Network, area: int, rng: np.random.Generator) -> None:
        """From a random view of a page."""
        aspect = np.clip(sample.page.height / sample.page.width * rng.uniform(0.92, 1.08), *ASPECTS)
        width, height = (DETAIL * input_size(area, np.array([1, aspect]))).astype(int).tolist()
        zoom = max(1, len(sample.page.frames) / 20)
        detail, page = random_view(sample.pixels(), sample.page, (width, height), rng, 0, zoom=zoom)
        maps, votes, detections, _, scripts = network(input_of(detail))
        if rng.random() < PROPOSALS:
            maps, votes = _as_proposals(maps, votes, rng)
        quads = self.add_frames(page, detail, maps, votes)
        if len(quads):
            self._add_speakers(page, quads * MAP_STRIDE, torch.from_numpy(detections[0]), torch.from_numpy(scripts[0]))

    @torch.no_grad()
    def add_frames(self, page: Page, pixels: np.ndarray, maps: np.ndarray, votes: np.ndarray) -> Tensor:
        """Returns the true frames' quadrilaterals, in map pixels."""
        chances, candidates, features = look_at(
            *(torch.from_numpy(np.ascontiguousarray(a)) for a in (pixels, maps, votes))
        )
        scale = np.divide(maps.shape[:1:-1], (page.width, page.height))
        outlines = [frame.corners * scale for frame in page.frames] or [np.array([(-9, -9), (-8, -9), (-8, -8.0)])]
        quads = np.array([best_quad(outline) for outline in outlines])
        shapes, plain = (shapely.make_valid([shapely.Polygon(o) for o in group]) for group in (outlines, quads))
        found = shapely.make_valid(shapely.polygons(candidates.quads.numpy().clip(0, maps.shape[:1:-1])))
        fits = shapely.area(shapely.intersection(shapes, plain)) / shapely.area(shapely.union(shapes, plain))
        ious = iou_matrix(found, plain)
        owners, best = ious.argmax(1), ious.max(1)
        truth = owners, best, quads[owners], fits[owners] < SHAPED_BELOW, np.array(len(page.frames))
        halves = (part.half() for part in features)
        self.frames.append((*halves, candidates.quads, *(torch.from_numpy(part).float() for part in truth)))
        for number in np.flatnonzero((fits[owners] < 0.985) & (best > 0.7)):
            own, true = candidates.quads[number, None], torch.from_numpy(quads[owners[number], None]).float()
            for quad in (own, own.lerp(true, torch.rand(1, 4, 1)) + 0.015 * own.std(1) * torch.randn(1, 4, 2)):
                self.outlines.append((unrolled(quad, chances)[0].half(), _radii(quad, shapes[owners[number]])))
        return torch.from_numpy(quads[: len(page.frames)]).float()

    def _add_speakers(self, page: Page, quads: Tensor, detections: Tensor, scripts: Tensor) -> None:
        """One example for each frame. A text whose speaker is unknown has no right answer."""
        size = torch.tensor([page.width, page.height]) / DETAIL
        boxes = decode(detections, scripts, torch.from_numpy(anchor_shapes("centres")), size)
        holders = frames_of(boxes.bounds, quads, torch.ones(len(quads)))
        speech, true = speech_of(boxes, holders, quads), assign_boxes(page)
        if not any(box.character for box in true):
            return
        ious = box_iou(boxes.bounds.numpy() * DETAIL, np.array([box.bounds for box in true]))
        ious *= boxes.classes.numpy()[:, None] == [("text", "face", "body").index(box.category) + 1 for box in true]
        partners = [true[row.argmax()] if row.max() > FOUND_FROM else None for row in ious]
        people = [partners[n] and partners[n].character for n in speech.people.tolist()]
        by_frame = defaultdict(list)
        for row, number in enumerate(speech.texts.tolist()):
            if speech.possible[row].any():
                by_frame[int(holders[number])].append((row, partners[number]))
        for texts in by_frame.values():
            rows = [row for row, _ in texts]
            columns = speech.possible[rows[0]].nonzero()[:, 0]
            speakers = [text.character if text and text.kind == "speech" else None for _, text in texts]
            if any(speakers):
                right = torch.tensor([[bool(who) and people[c] == who for c in columns] for who in speakers])
                known = torch.tensor([bool(who) for who in speakers])
                self.speakers.append((speech.features[rows][:, columns], right, known))


def _as_proposals(maps: np.ndarray, votes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """A look as `sam` gives it: a few rough answers, each with a score that tells little."""
    chances = torch.from_numpy(maps).sigmoid()
    candidates = find_candidates(chances[0], torch.from_numpy(votes))
    quads = candidates.voted.numpy()[candidates.masses.numpy() > rng.uniform(0.5, 4)]
    quads += rng.normal(0, 0.008, quads.shape) * np.ptp(quads, axis=1, keepdims=True)
    return look_from(chances.numpy(), quads, rng.uniform(0.5, 0.99, len(quads)))


def _radii(quad: Tensor, shape: shapely.Geometry) -> Tensor:
    """How far along each ray the shape last shows."""
    (centre,), (rays,) = (part.numpy() for part in rays_of(quad))
    radii = np.linspace(float(RADII[0]), float(RADII[-1]), 4 * len(RADII))
    x, y = np.moveaxis(centre + rays[:, None] * radii[:, None], 2, 0)
    shapely.prepare(shape)
    return torch.from_numpy((shapely.contains_xy(shape, x, y) * radii).max(1).clip(radii[0])).float()
