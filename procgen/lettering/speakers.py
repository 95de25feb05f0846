"""Decides who speaks a text, as real pages have it: mostly the nearest figure, but not always."""

import numpy as np
import shapely

from procgen.plan import FramePlan
from procgen.rng import Rng

UNSEEN = "unseen"  # the id of a speaker who is outside the frame
OUTSIDE = 0.1  # of the balloons with a tail
NOT_THE_NEAREST = 0.3  # of those, too. With no tail, nothing would show it


def choose_speaker(
    rng: Rng, frame: FramePlan | None, visible: shapely.Geometry, centre: np.ndarray, tailed: bool
) -> tuple[str | None, np.ndarray]:
    """The id of whoever speaks a text at `centre`, or None if that is not known; and where a tail would point."""
    middle = np.array(visible.centroid.coords[0])
    if not frame or (frame.backdrop.peopled and not frame.figures):  # someone in the art may speak it
        return None, middle
    if not frame.figures or (tailed and rng.chance(OUTSIDE)):
        outward = centre - middle + rng.spread(1, 2)
        return UNSEEN, centre + outward * (1, 0.3) if rng.chance(0.8 if frame.figures else 0.5) else centre + outward
    figures = sorted(frame.figures, key=lambda figure: np.hypot(*(centre - figure.face) * (1, 0.6)))
    speaker = rng.choice(figures[1:]) if tailed and figures[1:] and rng.chance(NOT_THE_NEAREST) else figures[0]
    return speaker.character, np.add(speaker.face, (0, 0.25 * speaker.face_height))
