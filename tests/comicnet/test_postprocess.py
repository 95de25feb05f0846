"""From maps to frames, on maps drawn from the true frames."""

from itertools import product

import numpy as np
import pytest
from helpers import box, draw_page
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from comicnet.maps import draw_maps
from comicnet.postprocess.candidates import Evidence
from comicnet.postprocess.ellipses import find_ellipses
from comicnet.postprocess.refinement import snap_to_page
from comicnet.postprocess.search import search_subsets, subset_scores
from comicnet.postprocess.selection import shipped_selector
from comicpage import Frame, Page
from comicpage.geometry import best_quad, box_corners, iou
from comicpage.metrics.frames import score_page

SIZE, SCALE = (144, 208), 5


def ellipse(x, y, across, down):
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    return np.column_stack([x + across * np.cos(angles), y + down * np.sin(angles)])


def select(frames, maps=None, proposals=None):
    """The selection on a page of inked outlines. The votes are as a good network's would be."""
    page = Page(*SIZE, frames)
    image = Image.new("RGB", (SIZE[0] * SCALE, SIZE[1] * SCALE), "white")
    for frame in page.stacked():
        ImageDraw.Draw(image).polygon((frame.corners * SCALE).ravel().tolist(), "silver", "black", 3)
    quads = np.reshape([best_quad(frame.corners) for frame in proposals or frames], (-1, 4, 2))
    evidence = Evidence(draw_maps(page, 1) if maps is None else maps, quads, np.full(len(quads), 0.7))
    return shipped_selector().select(evidence, np.asarray(image))


LAYOUTS = {
    "shared border": [box(8, 8, 70, 200), box(69.5, 8, 136, 200)],
    "inset": [box(8, 8, 136, 200), box(20, 20, 70, 80)],
    "flush inset": [box(8, 8, 136, 200), box(90, 150, 136, 200)],
    "overlap": [box(8, 8, 90, 110), Frame(box_corners((60, 80, 136, 200)), layer=1)],
    "triangles": [Frame([(8, 8), (130, 8), (8, 192)]), Frame([(136, 14), (136, 200), (13, 200)])],
    "round": [Frame(ellipse(72, 100, 60, 75))],
    "round over its neighbour": [Frame(ellipse(40, 42, 34, 34), layer=1), box(58, 8, 136, 76), box(8, 82, 136, 200)],
    "l-shape": [Frame([(10, 10), (130, 10), (130, 90), (70, 90), (70, 190), (10, 190)]), box(76, 96, 130, 190)],
    "none": [],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_frames_are_recovered_from_their_own_maps(name):
    truth, found = LAYOUTS[name], select(LAYOUTS[name]).frames
    score = score_page(Page(*SIZE, truth), Page(*SIZE, found))
    assert score.found == len(truth)
    assert (score.ious > 0.93).all(), score.ious
    if name != "triangles":  # a fourth corner on one of their sides is as right
        assert sorted(min(len(f.corners), 9) for f in found) == sorted(min(len(f.corners), 9) for f in truth)


def test_a_frame_is_split_only_along_a_line_that_mostly_shows_and_doubt_lowers_the_confidence():
    whole, halves = [box(8, 8, 136, 200)], [box(8, 8, 72, 200), box(72, 8, 136, 200)]
    selections = []
    for length in (0, 0.2, 0.5, 0.9, 1):
        maps, rows = draw_maps(Page(*SIZE, whole), 1), round(208 * length)
        maps[:, :rows] = draw_maps(Page(*SIZE, halves), 1)[:, :rows]
        selections.append(select(halves if length > 0.4 else whole, maps, whole + halves))
    none, short, half, long, full = selections
    assert [len(selection.frames) for selection in (none, short, long, full)] == [1, 1, 2, 2]
    assert 0 < half.confidence < min(none.confidence, full.confidence) < 1


@given(st.floats(50, 94), st.floats(60, 140), st.floats(22, 45), st.floats(0.8, 1.25), st.integers(0, 3))
def test_an_ellipse_is_found_from_three_of_its_arcs(x, y, radius, stretch, hidden):
    frame = Frame(ellipse(x, y, radius, radius * stretch))
    sides = draw_maps(Page(*SIZE, [frame]), 1)[1:]
    sides[hidden] = 0
    (found,) = find_ellipses(box_corners(frame.bounds)[None] * 0.9 + (0.1 * x, 0.1 * y), sides)
    assert iou(Frame(found).shape, frame.shape) > 0.92


def test_no_ellipse_is_found_in_a_rectangle():
    frame = box(20, 20, 100, 110)
    assert not find_ellipses(frame.corners[None], draw_maps(Page(*SIZE, [frame]), 1)[1:])


def test_the_search_nearly_always_finds_the_best_subset():
    every, found = np.array(list(product([False, True], repeat=8))), 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        unary, upper = rng.normal(3, 3, 8), np.triu(rng.uniform(0, 20, (8, 8)) * (rng.random((8, 8)) < 0.4), 1)
        best = subset_scores(search_subsets(unary, upper + upper.T), unary, upper + upper.T)
        assert best[0] == pytest.approx(best.max())
        found += best[0] == pytest.approx(subset_scores(every, unary, upper + upper.T).max())
    assert found >= 97


@pytest.mark.parametrize("paper", ["white", "grey"])
def test_snapping_finds_the_outer_edge_of_a_border(paper):
    pixels = np.asarray(draw_page(paper=paper))
    guess = Frame(box_corners((53, 57, 417, 402)) / 5)
    (snapped,) = snap_to_page([guess], (160, 228), pixels)
    assert np.abs(snapped.corners - box_corners((50, 60, 420, 400))).max() < 1
