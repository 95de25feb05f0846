"""The shipped weights, on pages that other tools get wrong."""

from itertools import pairwise

import numpy as np
import pytest
import shapely
from helpers import FIVE, assert_frames, box, draw_balloon, draw_heap, draw_page, draw_person, torch_predictor
from PIL import Image, ImageDraw, ImageOps
from shapely import affinity

import komawari
from comicpage.geometry import iou
from comicpage.metrics.frames import score_page
from comicpage.page import CATEGORIES, Frame
from komawari.models.table import WEIGHTS


@pytest.fixture(params=["fast", "sam"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("paper", ["white", "grey", "#f3e9cf", "black"])
def test_one_layout_on_any_paper(model, paper):
    assert_frames(model.detect(draw_page(paper=paper)), FIVE)


def test_a_balloon_and_a_figure_across_gutters(model):
    image = draw_page()
    draw_balloon(ImageDraw.Draw(image), 430, 200, 70)
    draw_person(ImageDraw.Draw(image), 560, 650, 70, "firebrick")
    assert_frames(model.detect(image), FIVE)


def test_frames_that_share_one_black_line(model):
    boxes = [(50, 60, 424, 400), (420, 60, 750, 400), (50, 396, 750, 720), (50, 716, 334, 1080), (330, 716, 750, 1080)]
    assert_frames(model.detect(draw_page(boxes, pen=4)), boxes)


def test_gutters_sealed_off_from_the_margin(model):
    image = draw_page()
    ImageDraw.Draw(image).rectangle((50, 60, 749, 1079), None, "black", 3)
    assert_frames(model.detect(image), FIVE)


@pytest.mark.parametrize(("height", "pen"), [(600, 1), (4000, 3)])
def test_a_sparse_page_of_nine_thin_lined_frames(model, height, pen):
    unit = height // 100
    boxes = [tuple(unit * v for v in (x, y, x + 20, y + 29)) for y in (4, 35, 66) for x in (3, 25, 47)]
    assert_frames(model.detect(draw_page(boxes, (70 * unit, height), pen=pen, sparse=True)), boxes)


def test_a_strip_whose_borders_touch_the_edge(model):
    boxes = [(x, 0, x + 288, 300) for x in (0, 304, 608, 912)]
    assert_frames(model.detect(draw_page(boxes, (1200, 300))), boxes)


def test_right_to_left(model):
    assert_frames(model.detect(draw_page(), direction="rtl"), [FIVE[i] for i in (1, 0, 2, 4, 3)])


@pytest.mark.parametrize("paper", ["white", "black", "#f3e9cf"])
def test_a_blank_page_has_no_frames(model, paper):
    assert model.detect(Image.new("RGB", (800, 1140), paper)).frames == []


@pytest.mark.parametrize("bounds", [(50, 60, 750, 1080), (-9, -9, 809, 1149)])
def test_a_splash_page_has_one(fast, bounds):
    assert_frames(fast.detect(draw_page([bounds])), [np.clip(bounds, 0, (800, 1140, 800, 1140))])


def test_an_inset_and_the_whole_frame_under_it(fast):
    boxes = [(50, 60, 750, 720), (470, 440, 710, 680), (50, 744, 750, 1080)]
    found = fast.prepare(draw_page(boxes))
    assert_frames(found.page(), boxes)
    assert iou(found.query(600, 560).shape, box(*boxes[1]).shape) > 0.9


def test_an_inset_flush_in_a_corner(fast):
    boxes = [(50, 60, 750, 720), (520, 490, 750, 720), (50, 744, 750, 1080)]
    assert_frames(fast.detect(draw_page(boxes)), boxes)


@pytest.mark.parametrize("colour", ["black", "dimgrey"])
def test_bars_beside_a_page_are_no_frames(fast, colour):
    image = ImageOps.expand(draw_page(), (140, 0), colour)
    assert_frames(fast.detect(image), [(x0 + 140, y0, x1 + 140, y1) for x0, y0, x1, y1 in FIVE])


def test_a_dense_grid(fast):
    boxes = [(x, y, x + 88, y + 84) for y in range(20, 1100, 92) for x in range(20, 780, 96)]
    assert_frames(fast.detect(draw_page(boxes, pen=2, sparse=True)), boxes, least=0.85)


def test_one_network_finds_every_category_and_each_texts_balloon(fast):
    image = draw_page()
    page = komawari.load(categories=CATEGORIES).detect(image)
    assert [frame.bounds for frame in page.frames] == [frame.bounds for frame in fast.detect(image).frames]
    texts = [box for box in page.boxes if box.category == "text"]
    assert [text.frame for text in texts] == list(range(5))
    for text, (x0, y0, x1, y1) in zip(texts, FIVE, strict=True):
        size, centre = min(x1 - x0, y1 - y0) / 6, (x0 + 0.6 * (x1 - x0), y0 + 0.2 * (y1 - y0))
        balloon = affinity.scale(shapely.Point(centre).buffer(size), 1.3, 0.8)
        assert iou(shapely.Polygon(text.balloon), balloon) > 0.85


def test_confidence_is_high_on_a_clean_page_and_falls_when_borders_are_rubbed_out(fast):
    image = draw_page(sparse=True)
    clean = fast.detect(image).confidence
    for bounds in ((410, 160, 450, 470), (40, 390, 560, 432), (40, 500, 60, 1100), (200, 710, 760, 750)):
        ImageDraw.Draw(image).rectangle(bounds, "white")
    assert 0 < fast.detect(draw_heap()).confidence < 0.5 < fast.detect(image).confidence < clean
    assert 0.85 < clean <= 1


def test_overlapping_frames(fast):
    boxes = [(50, 60, 500, 480), (380, 330, 750, 720), (50, 744, 750, 1080)]
    assert_frames(fast.detect(draw_page(boxes)), boxes)


def test_a_round_frame_has_more_corners_but_not_from_sam(fast, sam):
    image = draw_page(FIVE[:1] + FIVE[2:])
    disc = Image.new("L", image.size)
    ImageDraw.Draw(disc).ellipse(FIVE[1], 255)
    image.paste(draw_page(), mask=disc)
    ImageDraw.Draw(image).ellipse(FIVE[1], None, "black", 3)
    assert [len(frame.corners) > 4 for frame in fast.detect(image).frames] == [False, True, False, False, False]
    assert [len(frame.corners) for frame in sam.detect(image).frames] == [4] * 5


def test_each_triangle_is_found_once(fast):
    image = draw_page([(50, 60, 750, 720), (50, 744, 750, 1080)])
    ImageDraw.Draw(image).line((50, 720, 750, 60), "black", 26)
    ImageDraw.Draw(image).line((40, 729, 760, 51), "white", 20)
    frames = fast.detect(image).frames
    assert len(frames) == 3
    for corners in ([(50, 60), (736, 60), (50, 706)], [(750, 74), (750, 720), (64, 720)]):
        assert max(iou(frame.shape, Frame(np.array(corners, float)).shape) for frame in frames) > 0.93


def test_a_long_webtoon_is_joined_across_its_tiles(fast):
    tops = np.cumsum([100, *[700, 1150, 850, 2400] * 4])
    boxes = [(60, int(top), 660, int(below) - 200) for top, below in pairwise(tops)]
    assert_frames(fast.detect(draw_page(boxes, (720, int(tops[-1])))), boxes)


def test_queries(model):
    prepared = model.prepare(np.asarray(draw_page()))
    for x0, y0, x1, y1 in FIVE:
        frame = prepared.query(0.7 * x0 + 0.3 * x1, 0.4 * y0 + 0.6 * y1)
        assert np.abs(frame.corners - box(x0, y0, x1, y1).corners).max() < 4
        assert 0.5 < frame.score <= 1
    assert [prepared.query(429, 200), prepared.query(400, 412), prepared.query(10, 10)] == [None] * 3
    with pytest.raises(komawari.KomawariError, match="off the page"):
        prepared.query(801, 5)


@pytest.mark.parametrize("size", [(1, 1), (3, 5000), (5000, 3), (40, 30)])
def test_odd_sizes_give_frames_on_the_page(model, size):
    page = model.detect(draw_page().resize(size))
    assert (page.width, page.height) == size
    assert all(frame.corners.min() >= 0 and (frame.corners <= size).all() for frame in page.frames)


def test_the_shipped_onnx_and_its_trainable_form_are_one_model(fast):
    in_torch = torch_predictor(WEIGHTS / "fast.safetensors")
    for page in (draw_page(), draw_page(paper="black"), draw_page(sparse=True)):
        score = score_page(in_torch.detect(page), fast.detect(page))
        assert score.found == len(score.ious) == 5 and score.ious.min() > 0.95 and score.in_order
    assert max(path.stat().st_size for path in WEIGHTS.iterdir()) < 25e6
