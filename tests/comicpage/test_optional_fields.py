from pathlib import Path

import pytest

from comicpage import Box, Page
from comicpage.formats.coco import from_coco, to_coco
from comicpage.formats.results import from_json, to_json

OUTLINE = [[5, 5], [60, 8.5], [40, 70]]


@pytest.mark.parametrize(("write", "read"), [(to_json, from_json), (to_coco, from_coco)])
def test_balloons_speakers_and_confidence_survive(write, read):
    boxes = [Box("text", (20, 10, 40, 30), character="ann", balloon=OUTLINE), Box("text", (0, 80, 9, 90))]
    page = Page(100, 100, [], boxes, name="a.png", ignore_text=[(1, 2, 30, 40)], confidence=0.0)
    (again,) = read(write([page]), Path())
    assert again.boxes == boxes and again.boxes[0].balloon.tolist() == OUTLINE and again.boxes[1].balloon is None
    assert (again.confidence, again.ignored("text"), again.ignored("face")) == (0, [(1, 2, 30, 40)], [])
