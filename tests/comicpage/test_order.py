import random

import numpy as np
import pytest
from helpers import box

from comicnet.layout.findings import Findings
from comicnet.predictor import FoundPage
from comicpage import Frame
from comicpage.order import reading_order
from comicpage.page import DOUBTFUL_BELOW
from comicpage.spreads import is_sideways_spread
from komawari.generating import load_generator
from procgen.layout.sheets import plan_layout
from procgen.rng import Rng

PAGE, SPREAD = (100, 140), (200, 140)
YONKOMA = [box(x, y, x + 42, y + 30) for x in (5, 53) for y in (4, 38, 72, 106)]


def moved(frames, right=0, down=0):
    return [Frame(frame.corners + np.array([right, down])) for frame in frames]


TIERS = [box(6, 6, 48, 45), box(52, 6, 94, 45), box(6, 49, 94, 90), box(6, 94, 94, 134)]
FACING = TIERS + moved([box(6, 6, 94, 45), box(6, 49, 48, 90), box(52, 49, 94, 90), box(6, 94, 94, 134)], 100)
GRIDS = [box(page + x, y, page + x + 43, y + 62) for page in (0, 100) for y in (6, 71) for x in (6, 52)]
# Each is listed in left-to-right order.
CASES = {
    "grid": (PAGE, [box(x, y, x + 48, y + 68) for y in (0, 70) for x in (0, 50)]),
    "tall, then a stack": (PAGE, [box(0, 0, 48, 140), box(50, 0, 100, 60), box(50, 62, 100, 140)]),
    "a stack, then tall": (PAGE, [box(0, 0, 48, 60), box(0, 62, 48, 140), box(50, 0, 100, 140)]),
    "slanted rows": (PAGE, [
        Frame([(0, 0), (48, 0), (48, 59), (0, 88)]), Frame([(50, 0), (100, 0), (100, 28), (50, 58)]),
        Frame([(0, 90), (48, 61), (48, 140), (0, 140)]), Frame([(50, 60), (100, 30), (100, 140), (50, 140)]),
    ]),
    "an inset at the foot": (PAGE, [box(0, 0, 100, 90), box(60, 50, 95, 85), box(0, 92, 100, 140)]),
    "an inset where the eye enters": (PAGE, [box(3, 3, 40, 40), box(0, 0, 100, 90), box(0, 92, 100, 140)]),
    "overlapping rows": (PAGE, [box(0, 0, 55, 74), box(50, 4, 100, 66), box(0, 68, 48, 140), box(50, 70, 100, 140)]),
    "staggered rows": (PAGE, [box(0, 0, 48, 50), box(50, 0, 100, 66), box(0, 52, 48, 110), box(50, 68, 100, 110)]),
    "spread": (SPREAD, [box(x, y, x + 88, y + 62) for x in (5, 107) for y in (6, 71)]),
    "across the fold": (SPREAD, [box(5, 5, 195, 60), box(5, 64, 93, 135), box(107, 64, 195, 135)]),
    "a wide grid is no spread": (SPREAD, [box(x, y, x + 95, y + 65) for y in (3, 72) for x in (3, 102)]),
    "spread off centre": ((260, 150), FACING),
    "spread on an upright sheet": ((200, 280), moved(FACING, down=70)),
    "spread squeezed upright": (PAGE, [Frame(frame.corners * (0.5, 1)) for frame in FACING]),
    "spread of square pages": ((200, 100), [Frame(frame.corners * (1, 0.7)) for frame in GRIDS]),
    "spread of wide pages": ((200, 70), [Frame(frame.corners * (1, 0.5)) for frame in GRIDS]),
    "even tiers, off centre": ((260, 150), [box(x, y, x + 88, y + 40) for x in (6, 106) for y in (6, 50, 94)]),
    "spread askew": ((240, 160), [Frame(frame.corners @ [[1, 0.06], [-0.06, 1]] + 10) for frame in GRIDS]),
    "spread that bleeds, off centre": ((250, 140), [
        box(0, 0, 100, 40), box(0, 43, 100, 90), box(0, 93, 100, 140),
        box(100, 0, 200, 40), box(100, 43, 200, 70), box(100, 73, 200, 140),
    ]),
    "two rows of four": ((200, 100), [box(x, y, x + 47, y + 46) for y in (2, 52) for x in (2, 52, 102, 152)]),
    "two rows, far apart sideways": ((200, 100), [box(x, y, x + 90, y + 46) for y in (2, 50) for x in (2, 108)]),
    "an upright grid": (PAGE, [box(x, y, x + 23, y + 44) for y in (2, 48, 94) for x in (1, 26, 51, 76)]),
}  # fmt: skip


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
@pytest.mark.parametrize("name", CASES)
def test_order_in_both_directions_however_frames_were_found(name, direction):
    (width, height), frames = CASES[name]
    if direction == "rtl":
        frames = [Frame(frame.corners * (-1, 1) + (width, 0)) for frame in frames]
    for seed in range(5):
        shuffled = random.Random(seed).sample(frames, len(frames))
        assert reading_order(shuffled, width, height, direction) == frames


@pytest.mark.parametrize("turn", [[[0, 1], [-1, 0]], [[0, -1], [1, 0]]])
def test_a_spread_on_its_side_is_told_from_an_upright_page(turn):
    for frames in (FACING, GRIDS):
        assert is_sideways_spread([frame.corners @ turn for frame in frames])
    assert not any(is_sideways_spread([frame.corners for frame in frames]) for _, frames in CASES.values())


def test_a_spread_on_its_side_is_doubtful():
    def confidence(frames):
        return FoundPage(np.zeros((200, 200, 3), np.uint8), Findings(frames, [], 0.99), ("frame",), 0).page().confidence

    assert confidence([Frame(frame.corners[:, ::-1]) for frame in FACING]) < DOUBTFUL_BELOW < confidence(FACING)


def test_four_panel_columns():
    assert reading_order(YONKOMA[::-1], *PAGE, "ltr", "columns") == YONKOMA
    assert reading_order(YONKOMA, *PAGE, "rtl", "columns") == YONKOMA[4:] + YONKOMA[:4]
    assert reading_order(YONKOMA, *PAGE, "ltr")[:2] == [YONKOMA[0], YONKOMA[4]]


def test_it_agrees_with_the_order_in_which_the_generator_cuts_pages():
    style = load_generator("style=manga", "style.manga.inset=0", "style.manga.staggered=0").styles["manga"]
    agreed = 0
    for seed in range(200):
        layout = plan_layout(Rng(seed), style, (827, 1170), "rtl")
        frames = [Frame(slot.outline) for slot in layout.slots]
        agreed += reading_order(frames[::-1], layout.width, layout.height, "rtl") == frames
    assert agreed >= 194
