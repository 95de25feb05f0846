"""A page of many small frames is seen larger, in training and in use, so that its frames are of a usual size."""

from comicnet.tiling import LONGEST_ASPECT

USUAL_FRAMES, DENSE_FROM = 10, 20  # in one input
MOST_ZOOM = 4.0


def zoom_for(frames: int, width: int, height: int) -> float:
    """The factor on the area at which a page of that many frames is seen."""
    in_one_input = frames / max(1, max(width, height) / min(width, height) / LONGEST_ASPECT)
    return min(in_one_input / USUAL_FRAMES, MOST_ZOOM) if in_one_input >= DENSE_FROM else 1
