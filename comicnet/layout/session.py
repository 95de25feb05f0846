"""Runs the layout head on its own, for a network whose file does not hold it. Nothing here imports torch."""

from functools import cache
from typing import Any

import numpy as np

from comicnet.layout.interface import HEAD, SCRIPT_CHANNELS
from comicnet.runtime import open_session

Arrays = dict[str, np.ndarray]


@cache
def head_session() -> Any:
    return open_session(HEAD, threads=1)


def run(session: Any, inputs: Arrays) -> Arrays:
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))


def without_boxes() -> Arrays:
    """The head's inputs from a network that has found no box."""
    detections, scripts = np.full((1, 3, 1, 5), -9, np.float32), np.zeros((1, 1, SCRIPT_CHANNELS), np.float32)
    return {"detections": detections, "scripts": scripts, "anchor_shapes": np.ones((5, 1, 2), np.float32)}


def run_head(pixels: np.ndarray, maps: np.ndarray, votes: np.ndarray, **others: np.ndarray) -> Arrays:
    """The graph's outputs for these pixels, with `maps` and `votes` among them. `LayoutHead.forward` has the inputs."""
    looks, size = {"maps": maps, "votes": votes}, np.array(pixels.shape[1::-1], np.float32)
    page = {"pixels": pixels, "size": size, "rtl": np.array(False)}
    return run(head_session(), page | looks | without_boxes() | others) | looks
