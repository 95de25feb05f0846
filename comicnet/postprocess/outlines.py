"""Points along the outlines of candidates, and what the side maps say there. Coordinates are map pixels."""

from dataclasses import dataclass

import numpy as np

from comicnet.maps import side_facing
from comicpage.geometry import next_corners, outward_normals

POINTS = 48  # around an outline


@dataclass
class OutlinePoints:
    """Evenly spaced points around each of n outlines."""

    xy: np.ndarray  # (n, POINTS, 2)
    normals: np.ndarray  # (n, POINTS, 2), pointing outwards
    facing: np.ndarray  # (n, POINTS): the side map of each
    perimeters: np.ndarray  # (n,)

    @classmethod
    def along(cls, outlines: list[np.ndarray]) -> "OutlinePoints":
        return cls(*(np.array(part) for part in zip(*map(_walk, outlines), strict=True)))

    def sample(self, maps: np.ndarray, channels: np.ndarray | int, offset: float = 0) -> np.ndarray:
        """(n, POINTS): the maps' values, `offset` outside the outlines."""
        places = (self.xy + offset * self.normals).clip(0, np.array(maps.shape[:0:-1]) - 1).astype(int)
        return maps[channels, places[..., 1], places[..., 0]]


def _walk(outline: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    along = next_corners(outline) - outline
    lengths = np.hypot(*along.T)
    ends = lengths.cumsum()
    travelled = (np.arange(POINTS) + 0.5) * ends[-1] / POINTS
    side = ends.searchsorted(travelled)
    points = outline[side] + along[side] * (1 - (ends[side] - travelled) / lengths[side])[:, None]
    return points, outward_normals(outline)[side], side_facing(outline)[side], ends[-1]
