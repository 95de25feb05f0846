from dataclasses import replace
from itertools import pairwise

import pytest
from helpers import FIVE, box

from comicpage import Box, KomawariError, Page
from comicpage.geometry import box_corners

PHONE, WHOLE = (360, 560), (0, 0, 800, 1140)


def text(*bounds, balloon=None):
    return Box("text", bounds, balloon=balloon and box_corners(balloon))


def page_of(frames, *texts, size=(800, 1140), **more):
    return Page(*size, [box(*bounds) for bounds in frames], list(texts), **more)


def test_a_balloon_that_crosses_a_border_widens_its_own_frames_view_alone():
    views = page_of(FIVE, text(330, 200, 430, 240, balloon=(300, 170, 470, 270))).views()
    assert views[0] == pytest.approx((50, 60, 476.4, 400)) and views[1:] == FIVE[1:]


def test_a_view_ends_at_the_pages_edge():
    assert page_of([(0, 0, 400, 400)], text(2, 2, 60, 60, balloon=(0, 0, 90, 90))).views() == [(0, 0, 400, 400)]


def test_a_caption_joins_its_frame_and_a_far_text_gets_a_view_in_its_turn():
    frames = [(50, 400, 750, 600), (50, 700, 750, 900)]
    caption, title, subtitle = text(100, 610, 700, 630), text(300, 40, 500, 80), text(300, 100, 500, 120)
    assert page_of(frames, caption, subtitle, title).views() == [(280, 0, 520, 240), (50, 400, 750, 636), frames[1]]


@pytest.mark.parametrize(
    ("frames", "confidence", "expected"),
    [(FIVE, 0.9, FIVE), (FIVE, 0.3, [WHOLE, *FIVE]), ([], 0.9, [WHOLE]), ([(10, 10, 790, 1130)], 0.3, [WHOLE])],
)
def test_a_doubtful_or_empty_page_is_shown_whole_once(frames, confidence, expected):
    page = page_of(frames, confidence=confidence)
    assert page.views() == page.views(PHONE) == page.views((1280, 640)) == expected


def test_a_tall_frame_is_cut_into_screenfuls_that_spare_its_texts():
    page = page_of([(0, 100, 800, 3100)], text(100, 950, 300, 1250, balloon=(50, 900, 350, 1400)), size=(800, 4000))
    views = page.views((400, 600))
    assert [y for view in views for y in view[1::2]] == pytest.approx([100, 1300, 893.6, 2093.6, 1900, 3100])
    assert page.views() == [(0, 100, 800, 3100)]
    strip = replace(page, confidence=0.2).views((400, 600))
    assert (strip[0][1], strip[-1][3]) == (0, 4000) and all(a[1] < b[1] < a[3] for a, b in pairwise(strip))


@pytest.mark.parametrize(("direction", "starts"), [("ltr", [0, 510, 900]), ("rtl", [900, 390, 0])])
def test_a_wide_frame_is_crossed_the_way_the_book_reads(direction, starts):
    views = page_of([(0, 0, 1500, 600)], size=(1500, 600), direction=direction).views(PHONE)
    assert views == [(x, 0, x + 600, 600) for x in starts]


def test_no_balloon_is_too_long_for_a_piece_and_a_squat_frame_is_not_cut():
    strip = page_of([(0, 0, 2000, 600)], text(200, 100, 800, 140, balloon=(100, 50, 900, 200)), size=(2000, 600))
    assert any(x0 <= 100 and x1 >= 900 for x0, _, x1, _ in strip.views(PHONE)) and len(strip.views(PHONE)) > 1
    assert page_of([(0, 0, 1100, 600)], size=(2000, 600)).views(PHONE) == [(0, 0, 1100, 600)]


def test_small_neighbours_share_a_view_only_on_a_screen():
    frames = [(50, 50, 240, 250), (260, 50, 450, 250), (470, 50, 750, 250), (50, 270, 750, 1000)]
    assert page_of(frames).views(PHONE) == [(50, 50, 450, 250), *frames[2:]]
    assert page_of(frames).views() == frames
    with pytest.raises(KomawariError, match="must be positive"):
        page_of(frames).views((0, 100))


@pytest.mark.parametrize(("direction", "starts"), [("ltr", [50, 350]), ("rtl", [350, 50])])
def test_a_band_across_the_screen_is_shown_in_parts(direction, starts):
    views = page_of([(50, 60, 750, 220), (50, 240, 390, 700)], direction=direction).views((600, 800))
    assert views == [*((x, 60, x + 400, 220) for x in starts), (50, 240, 390, 700)]


def test_a_band_joins_a_neighbour_of_its_width_or_else_gets_its_surroundings():
    assert page_of([(50, 60, 750, 220), (50, 240, 750, 700)]).views((600, 800)) == [(50, 60, 750, 700)]
    (view,) = page_of([(50, 500, 750, 620)], text(80, 520, 720, 600)).views((600, 800))
    assert view == pytest.approx((50, 420, 750, 700))


def test_a_low_image_is_one_view():
    assert page_of([], size=(600, 20)).views((600, 800)) == [(0, 0, 600, 20)]
