"""Points along the outlines of candidates, and what the side maps say there. Coordinates are map pixels."""

from dataclasses import dataclass

import numpy as np

from comicnet.maps import facing_of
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
        counts = np.array([len(outline) for outline in outlines])[:, None]
        places = np.arange(counts.max())
        # Short outlines are padded with their first corner, which adds sides of no length.
        corners = np.concatenate(outlines)[counts.cumsum()[:, None] - counts + np.where(places < counts, places, 0)]
        along = next_corners(corners) - corners
        lengths = np.hypot(along[..., 0], along[..., 1])
        ends = lengths.cumsum(1)
        travelled = (np.arange(POINTS) + 0.5) * ends[:, -1:] / POINTS
        side = np.arange(len(outlines))[:, None], (ends[:, None] < travelled[..., None]).sum(2)
        xy = corners[side] + along[side] * (1 - (ends[side] - travelled) / lengths[side])[..., None]
        facing = np.where(counts == 4, side[1], facing_of(along[side]))
        return cls(xy, outward_normals(corners)[side], facing, ends[:, -1])

    def sample(self, maps: np.ndarray, channels: np.ndarray | int, offset: float = 0) -> np.ndarray:
        """(n, POINTS): the maps' values, `offset` outside the outlines."""
        places = (self.xy + offset * self.normals).clip(0, np.array(maps.shape[:0:-1]) - 1).astype(int)
        return maps[channels, places[..., 1], places[..., 0]]
