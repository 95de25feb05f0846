from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import assert_frames, box, draw_page

from sam_corners.predictor import SamPredictor

pytestmark = pytest.mark.download

TOPS = np.cumsum([100, 700, 950, 650, 2600, 700, 600, 900, 750, 650, 800]).tolist()  # the fourth is longer than a tile
BOXES = [(60, top, 660, below - 150) for top, below in pairwise(TOPS)]


@pytest.fixture(scope="module")
def webtoon():
    return np.asarray(draw_page(BOXES, (720, TOPS[-1])))


@pytest.fixture
def watched(exported):
    return SamPredictor(Mock(wraps=exported._predictor.network), exported._predictor.config)


def test_a_webtoon_gives_all_ten_frames_to_clicks_and_as_a_whole(exported, webtoon):
    prepared = exported.prepare(webtoon)
    assert_frames(prepared.page(), BOXES)
    for x0, y0, x1, y1 in BOXES:
        for y in (y0 + 100, y1 - 100):
            assert np.abs(prepared.query(300, y).corners - box(x0, y0, x1, y1).corners).max() < 6


def test_a_click_encodes_only_its_own_tile_and_only_once_among_threads(watched, webtoon):
    prepared = watched.prepare(webtoon)
    assert len(prepared.tiles) > 5 and not watched.network.embed.called
    with ThreadPoolExecutor(4) as pool:
        frames = list(pool.map(prepared.query, [300] * 4, [400] * 4))
    assert watched.network.embed.call_count == 1
    assert all(np.abs(frame.corners - box(*BOXES[0]).corners).max() < 6 for frame in frames)


def test_a_wide_strip_is_tiled_from_left_to_right(exported):
    boxes = [(left, 20, right - 30, 280) for left, right in pairwise([30, 450, 2300, 2700])]
    prepared = exported.prepare(draw_page(boxes, (2700, 300)))
    owned = [tile.owns for tile in prepared.tiles]
    assert owned[0][:2] == (0, 0) and owned[-1][2:] == (2700, 300) and len(owned) > 1
    assert all(first[2] == second[0] for first, second in pairwise(owned))
    assert all(tile.bounds[0] <= tile.owns[0] < tile.owns[2] <= tile.bounds[2] for tile in prepared.tiles)
    assert np.abs(prepared.query(2200, 150).corners - box(*boxes[1]).corners).max() < 6


def test_a_page_takes_about_one_prompt_for_each_frame(watched):
    assert len(watched.detect(draw_page()).frames) == 5
    assert 5 <= sum(len(call.args[1]) for call in watched.network.decode.call_args_list) <= 10
