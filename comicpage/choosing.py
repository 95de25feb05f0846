"""Chooses, among candidate outlines, the frames that best explain a model's maps. Coordinates are map pixels.

An outline earns for each stretch of its sides that the side maps back, and pays for each that they do not, so a
frame is parted in two only along a line that the model believes in. It also earns for the core that it covers.
Two outlines cannot both earn from the same side or the same area, which leaves an inset its own border to live on.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from comicpage.geometry import clip_to_page, signed_area
from comicpage.page import Frame
from comicpage.raster import draw_polygon
from comicpage.sides import fit_to_side_maps, side_facing
from comicpage.tracing import trace_regions
import os
P=lambda k,v: float(os.environ.get(k,v))

BELIEVED_FROM = P('TAU',0.35)  # the side map's level at which a stretch of side neither earns nor pays
AREA_WORTH = P('AREA',0.12)  # of a pixel of core, against a pixel of side
OVERLAP_COST = P('OV',0.01)
FRAME_COST = P('FC',10.0)
CORNER_COST = P('CC',3.0)  # for each one past four
SHAPE_COST = P('SC',0.06)  # of its perimeter, for being no quadrilateral
VOTE_WORTH = P('VW',0.02)
REACH = P('REACH',0.08)
POINTS = 64  # around an outline
CELL = 2  # areas are counted in cells of this size


@dataclass
class Proposal:
    quad: np.ndarray  # canonical
    backing: float = 0.0  # the area of the page that voted for it, weighted by confidence


def choose_frames(maps: np.ndarray, proposals: list[Proposal]) -> list[Frame]:
    """`maps` is (5, height, width): the core, then the four sides."""
    quads, others = trace_regions(maps)
    merged = _merged([*proposals, *map(Proposal, quads)], 2.5)
    fitted = _merged([Proposal(fit_to_side_maps(p.quad, maps[1:], REACH)[0], p.backing) for p in merged], 1.0)
    outlines, backing = [], []
    for corners, votes in [(p.quad, p.backing) for p in fitted] + [(outline, 0.0) for outline in others]:
        corners = _tidied(corners, maps.shape[2], maps.shape[1])
        if len(corners):
            outlines.append(corners)
            backing.append(votes)
    if not outlines:
        return []
    worth, clash, scores = _weigh(outlines, maps)
    chosen = _best_subset(worth + VOTE_WORTH * np.array(backing), clash)
    return [Frame(outlines[i], float(scores[i])) for i in np.flatnonzero(chosen)]


def _merged(proposals: list[Proposal], within: float) -> list[Proposal]:
    if not proposals:
        return []
    flat = np.array([proposal.quad.ravel() for proposal in proposals])
    kept: dict[int, Proposal] = {}
    for number, proposal in enumerate(proposals):
        twin = next((i for i in np.flatnonzero(np.abs(flat - flat[number]).max(1) < within) if i in kept), number)
        kept.setdefault(twin, Proposal(proposal.quad)).backing += proposal.backing
    return list(kept.values())


def _tidied(corners: np.ndarray, width: int, height: int) -> np.ndarray:
    """The part on the page; no corners for a sliver or a tangle."""
    if not shapely.Polygon(corners).is_valid:
        return corners[:0]
    if len(corners) == 4 and corners.min() > -2.5 and (corners < (width + 2.5, height + 2.5)).all():
        corners = corners.clip(0, (width, height))  # cutting off a corner's tip would add a fifth
    else:
        corners = clip_to_page(corners, width, height)
    thick = len(corners) and signed_area(corners) > 3.5 * np.ptp(corners, axis=0).max()
    return corners if thick else corners[:0]


def _weigh(outlines: list[np.ndarray], maps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each outline's worth, what each pair loses by being chosen together, and each one's score from 0 to 1."""
    height, width = maps.shape[1:]
    size = (width // CELL, height // CELL)
    core = cv2.resize(maps[0], size, interpolation=cv2.INTER_AREA)
    points, facing, steps = (np.array(part) for part in zip(*map(_walk, outlines), strict=True))
    x, y = points.clip(0, (width - 1, height - 1)).astype(int).transpose(2, 0, 1)
    levels = np.stack([cv2.dilate(side, None) for side in maps[1:]])[facing, y, x]
    earned = (levels - BELIEVED_FROM) * steps[:, None]

    count = len(outlines)
    shapes = np.array([shapely.make_valid(shapely.Polygon(outline)) for outline in outlines])
    fills = np.zeros(count)
    for number, outline in enumerate(outlines):
        low = (outline.min(0) / CELL).astype(int)
        window = core[low[1] : int(outline[:, 1].max() / CELL) + 1, low[0] : int(outline[:, 0].max() / CELL) + 1]
        mask = np.zeros(window.shape, np.uint8)
        draw_polygon(mask, outline / CELL - low, 1)
        fills[number] = cv2.mean(window, mask)[0]
    area_worth = AREA_WORTH * (fills - 0.5)
    extra_corners = np.array([min(len(outline) - 4, 4) for outline in outlines])
    worth = earned.sum(1) + area_worth * shapely.area(shapes) - FRAME_COST - CORNER_COST * extra_corners.clip(0)
    worth -= SHAPE_COST * POINTS * steps * (extra_corners != 0)

    clash = np.zeros((count, count))
    first, second = shapely.STRtree(shapes).query(shapes)
    first, second = first[first < second], second[first < second]
    shared = shapely.area(shapely.intersection(shapes[first], shapes[second]))
    first, second, shared = first[shared > 0], second[shared > 0], shared[shared > 0]
    rings = shapely.boundary(shapes)
    twice = np.zeros(len(first))
    for k, (a, b) in enumerate(zip(first, second, strict=True)):
        if shared[k] > 0.15 * min(shapes[a].area, shapes[b].area):
            a, b = (a, b) if steps[a] < steps[b] else (b, a)
            along = _distances(points[a], facing[a], outlines[b]) < 3
            twice[k] = (levels[a] * along).sum() * steps[a]
    clash[first, second] = twice + shared * (np.maximum(area_worth[first], area_worth[second]).clip(0) + OVERLAP_COST)
    return worth, clash + clash.T, np.sqrt(levels.mean(1) * fills)


def _walk(outline: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Evenly spaced points around an outline, the side map of each, and their spacing."""
    along = np.roll(outline, -1, axis=0) - outline
    lengths = np.hypot(*along.T)
    ends = lengths.cumsum()
    travelled = (np.arange(POINTS) + 0.5) * ends[-1] / POINTS
    side = ends.searchsorted(travelled)
    points = outline[side] + along[side] * (1 - (ends[side] - travelled) / lengths[side])[:, None]
    return points, side_facing(outline)[side], ends[-1] / POINTS


def _distances(points: np.ndarray, facing: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """From each point to the nearest side of an outline that faces the same way."""
    along = np.roll(outline, -1, axis=0) - outline
    offsets = points[:, None] - outline
    shares = ((offsets * along).sum(2) / ((along**2).sum(1) + 1e-9)).clip(0, 1)
    gaps = np.linalg.norm(offsets - shares[..., None] * along, axis=2)
    return np.where(facing[:, None] == side_facing(outline), gaps, np.inf).min(1)


def _best_subset(worth: np.ndarray, clash: np.ndarray) -> np.ndarray:
    """Local search: force one outline in or out, let the others settle, and keep the result if it is worth more."""

    def settled(chosen: np.ndarray, held: int | None) -> tuple[float, np.ndarray]:
        margins = worth - clash @ chosen
        while True:
            gains = np.where(chosen, -margins, margins)
            if held is not None:
                gains[held] = 0
            if gains[best := gains.argmax()] <= 1e-6:
                return float((worth + margins) @ chosen) / 2, chosen
            margins += clash[best] if chosen[best] else -clash[best]
            chosen[best] ^= True

    total, chosen = settled(np.zeros(len(worth), bool), None)
    improved = True
    while improved:
        improved = False
        for held in np.flatnonzero(worth > 0):
            trial_total, trial = settled(chosen ^ (np.arange(len(worth)) == held), held)
            if trial_total > total + 1e-6:
                total, chosen, improved = trial_total, trial, True
    return chosen


def gather_votes(quads: np.ndarray, weights: np.ndarray, least: float) -> list[Proposal]:
    """Average the votes (n, 4, 2) that agree, best first. A proposal needs a weight of `least`."""
    flat = quads.reshape(-1, 8)
    proposals = []
    while weights.sum() >= least:
        quad = flat[weights.argmax()]
        misses = np.abs(flat - quad) @ np.tile(1 / (8 * (np.ptp(quad.reshape(4, 2), axis=0) + 2)), 4)
        agree = misses < 0.07
        if weights[agree].sum() >= least:
            proposals.append(Proposal(np.average(flat[agree], 0, weights[agree] ** 2).reshape(4, 2), weights[agree].sum()))
        flat, weights = flat[~agree], weights[~agree]
    return proposals
