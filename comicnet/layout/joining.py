"""Joins what was found on the overlapping tiles of a page."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from comicnet.layout.findings import Findings
from comicnet.tiling import Tile
from comicpage.assignment import same_box
from comicpage.geometry import best_quad, box_areas, box_iou, box_overlap
from comicpage.page import Bounds, Box, Frame

CUT_WITHIN = 0.025  # of a tile's length: a side this near its end may be only where the tile cuts the frame
SAME_FROM = 0.6  # the IoU of two pieces of one frame, within the stretch that their tiles share
RIVALS_FROM = 0.5  # the share of the smaller of two frames that they have in common, if no tile shows both


@dataclass
class _Piece:
    frame: Frame
    tile: int
    room: tuple[float, float]  # between it and each end of its tile, in the tile's lengths


def joined(parts: list[Findings], tiles: list[Tile], axis: int) -> Findings:
    """Each part is in pixels of its own tile. `axis` is the one along which the tiles lie."""
    if len(parts) == 1:
        return parts[0]
    confidence = min(part.confidence or 0 for part in parts)
    return Findings(_frames(_chains(parts, tiles, axis), tiles, axis), _boxes(parts, tiles, axis), confidence)


def _chains(parts: list[Findings], tiles: list[Tile], axis: int) -> list[list[_Piece]]:
    """For each frame, what each tile in turn shows of it."""
    chains: list[list[_Piece]] = []
    before: list[list[_Piece]] = []
    for number, (part, tile) in enumerate(zip(parts, tiles, strict=True)):
        frames = [replace(frame, corners=frame.corners + tile.bounds[:2]) for frame in part.frames]
        shared = tile.bounds[:2] * 2, tiles[number - 1].bounds[2:] * 2
        ious = box_iou(*(_bounds(group).clip(*shared) for group in (frames, [chain[-1].frame for chain in before])))
        (start, end), continued = tile.bounds[axis::2], []
        for frame, row in zip(frames, ious, strict=True):
            if row.max(initial=0) > SAME_FROM:
                continued.append(before[best := row.argmax()])
                ious[:, best] = 0
            else:
                chains.append([])
                continued.append(chains[-1])
            low, high = np.subtract(frame.bounds[axis::2], start) / (end - start)
            room = low if number else 1, 1 - high if number < len(tiles) - 1 else 1
            continued[-1].append(_Piece(frame, number, room))
        before = continued
    return chains


def _frames(chains: list[list[_Piece]], tiles: list[Tile], axis: int) -> list[Frame]:
    """A frame counts if the tile that answers for its middle shows it. Where two tiles disagree, the surer wins."""
    wholes = [(_whole(chain, axis), {piece.tile for piece in chain}) for chain in chains]
    wholes = [(f, seen) for f, seen in wholes if any(_answers_for(tiles[n], f.bounds, axis) for n in seen)]
    wholes.sort(key=lambda whole: -whole[0].score)
    bounds = _bounds([frame for frame, _ in wholes])
    rivals = box_overlap(bounds, bounds) > RIVALS_FROM * np.minimum.outer(box_areas(bounds), box_areas(bounds))
    kept = np.zeros(len(wholes), bool)
    for number, (_, seen) in enumerate(wholes):
        kept[number] = all(seen & wholes[other][1] for other in np.flatnonzero(rivals[number] & kept))
    return [frame for (frame, _), stays in zip(wholes, kept, strict=True) if stays]


def _whole(chain: list[_Piece], axis: int) -> Frame:
    """The piece that lies best inside its tile; or, if each is cut, the start of the first with the end of the last."""
    if min((best := max(chain, key=lambda piece: min(piece.room))).room) > CUT_WITHIN or len(chain) == 1:
        return best.frame
    first, last = (best_quad(piece.frame.corners) for piece in (chain[0], chain[-1]))
    starts = np.isin(np.arange(4), (0, 1) if axis else (0, 3))[:, None]
    return Frame(np.where(starts, first, last), min(piece.frame.score for piece in chain))


def _boxes(parts: list[Findings], tiles: list[Tile], axis: int) -> list[Box]:
    """Each comes from the tile that answers for its middle. Somebody whom two tiles show has one id."""
    boxes: list[Box] = []
    earlier: list[Box] = []
    people: list[Box] = []
    fresh = map(str, count())
    for part, tile in zip(parts, tiles, strict=True):
        own = [box.mapped(lambda points, tile=tile: points + tile.bounds[:2]) for box in part.boxes]  # type: ignore[misc]
        ids = {b.character: twin.character for b in own if b.character and (twin := same_box(b, people))}
        ids |= {who: next(fresh) for who in dict.fromkeys(b.character for b in own) if who and who not in ids}
        own = [replace(box, character=ids.get(box.character or "")) for box in own]
        people = [box for box in own if box.character and box.category != "text"]
        # Two tiles may each place a box's middle on their own side of the seam.
        earlier = [box for box in own if _answers_for(tile, box.bounds, axis) and not _repeats(box, earlier)]
        boxes += earlier
    return boxes


def _repeats(box: Box, others: list[Box]) -> bool:
    alike = [other.bounds for other in others if other.category == box.category]
    return bool(alike) and box_iou(np.array([box.bounds]), np.array(alike)).max() > SAME_FROM


def _answers_for(tile: Tile, bounds: Bounds, axis: int) -> bool:
    return tile.owns[axis] <= (bounds[axis] + bounds[axis + 2]) / 2 < tile.owns[axis + 2]


def _bounds(frames: list[Frame]) -> np.ndarray:
    return np.reshape([frame.bounds for frame in frames], (-1, 4))
