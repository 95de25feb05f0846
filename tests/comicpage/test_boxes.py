import pytest
from helpers import box

from comicpage import Box, Page
from comicpage.assignment import order_boxes
from comicpage.metrics.boxes import curves_of, match_boxes
from comicpage.page import CATEGORIES


@pytest.mark.parametrize(("direction", "expected"), [("ltr", "title a b c d end"), ("rtl", "title b a c d end")])
def test_texts_are_read_frame_by_frame(direction, expected):
    texts = {"d": (30, 420), "end": (150, 560), "c": (150, 200), "b": (250, 70), "a": (30, 75), "title": (150, 5)}
    boxes = [Box("text", (x, y, x + 60, y + 30), text=text) for text, (x, y) in texts.items()]
    page = Page(400, 600, [box(10, 50, 390, 300), box(10, 310, 390, 550)], boxes, direction)
    assert [(text.text, text.frame) for text in order_boxes(page)] == list(
        zip(expected.split(), [None, 0, 0, 0, 1, None], strict=True)
    )


def test_a_box_belongs_to_the_frame_that_shows_most_of_it():
    frames = [box(0, 0, 200, 200), box(100, 100, 190, 190), box(210, 0, 400, 200)]
    boxes = [Box("face", (120, 120, 150, 150)), Box("body", (20, 20, 160, 190)), Box("body", (190, 10, 300, 90))]
    assert [found.frame for found in order_boxes(Page(400, 200, frames, boxes))] == [1, 0, 2]


def face(x, score=1.0):
    return Box("face", (x, 0, x + 10, 10), score)


def test_average_precision_on_a_case_worked_by_hand():
    truth = Page(200, 10, [], [face(0), face(20), face(40)], labelled=CATEGORIES, ignore=[(100, 0, 150, 10)])
    # A hit, its duplicate, one where people are unboxed, a miss, and a hit.
    found = Page(200, 10, [], [face(1, 0.9), face(0, 0.8), face(110, 0.7), face(60, 0.6), face(20, 0.5)])
    assert list(match_boxes(truth, found)) == ["frame"]  # all that it claims so far
    found.labelled = CATEGORIES
    unlabelled = Page(200, 10, [box(0, 0, 9, 9)])
    curves = curves_of([match_boxes(truth, found), match_boxes(unlabelled, found)])
    assert curves["face"].average_precision() == pytest.approx((1 + 2 / 4) / 3)
    assert curves["face"].best_cut() == pytest.approx({"recall": 2 / 3, "precision": 0.5, "F": 4 / 7, "threshold": 0.5})
    assert list(curves) == ["frame", "face"] and curves["frame"].average_precision() == 0
