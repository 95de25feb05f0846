import numpy as np
import pytest
import shapely
from helpers import box, draw_page
from hypothesis import given
from hypothesis import strategies as st

from comicnet.maps import draw_maps
from comicnet.postprocess.refinement import snap_to_page
from comicnet.postprocess.selection import select_frames
from comicpage import Frame, Page
from comicpage.geometry import best_quad, box_corners, canonical, clip_to_page, iou, move_sides, polygon_nms
from comicpage.metrics.frames import score_page

L_SHAPE = np.array([(10, 10), (130, 10), (130, 90), (70, 90), (70, 190), (10, 190)], float)
ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
OVAL = np.column_stack([72 + 60 * np.cos(ANGLES), 100 + 75 * np.sin(ANGLES)])


@given(st.floats(4, 1000), st.floats(4, 1000), st.floats(-40, 40), st.permutations(range(4)), st.booleans())
def test_corner_order_is_stable_on_thin_and_tilted_frames(width, height, degrees, order, backwards):
    turn = np.exp(1j * np.radians(degrees))
    points = box_corners((0, 0, width, height)) @ (1, 1j) * turn
    corners = np.column_stack([points.real, points.imag])
    shaken = corners + np.random.default_rng(order).uniform(-0.01, 0.01, (4, 2)) * min(width, height)
    given_as = np.roll(shaken[::-1] if backwards else shaken, order[0], axis=0)
    assert np.array_equal(canonical(given_as), shaken)


@pytest.mark.parametrize(
    ("corners", "least"), [(np.array([(0, 0), (100, 20), (30, 90)], float), 0.999), (OVAL, 0.82), (L_SHAPE, 0.8)]
)
def test_other_shapes_get_a_close_quadrilateral(corners, least):
    quad = best_quad(corners)
    assert quad.shape == (4, 2)
    assert np.array_equal(quad, canonical(quad))
    assert iou(shapely.Polygon(quad), shapely.Polygon(corners)) > least


def test_a_frame_is_cut_at_the_page_edge():
    assert clip_to_page(box_corners((-5, 10, 50, 120)), 80, 100).tolist() == [[0, 10], [50, 10], [50, 100], [0, 100]]
    assert len(clip_to_page(box_corners((90, 0, 99, 9)), 80, 100)) == 0


def test_sides_move_outwards():
    moved = move_sides(box_corners((10, 10, 20, 20)), np.array([[1, 1], [2, 2], [-3, -3], [4, 4]]))
    assert np.allclose(moved, box_corners((6, 9, 22, 17)))


def test_nms_compares_polygons_and_not_their_boxes():
    upper, lower = Frame([(0, 0), (9, 0), (0, 9)], 0.9), Frame([(9, 0), (9, 9), (0, 9)], 0.5)
    twin = Frame([(0, 0), (9, 0), (0, 8)], 0.7)
    assert polygon_nms([lower, twin, upper], 0.5) == [upper, lower]


def test_a_point_belongs_to_the_topmost_frame():
    host, inset = box(0, 0, 100, 100), box(10, 10, 40, 40)
    page = Page(200, 200, [inset, host])
    assert [page.frame_at(20, 20), page.frame_at(60, 60), page.frame_at(150, 20)] == [inset, host, None]
    host.layer = 1
    assert page.frame_at(20, 20) is host


@pytest.mark.parametrize("paper", ["white", "grey"])
def test_snapping_finds_the_outer_edge_of_a_border(paper):
    pixels = np.asarray(draw_page(paper=paper))
    guess = Frame(box_corners((53, 57, 417, 402)) / 5)
    (snapped,) = snap_to_page([guess], (160, 228), pixels)
    assert np.abs(snapped.corners - box_corners((50, 60, 420, 400))).max() < 1


LAYOUTS = {
    "shared border": [box(8, 8, 70, 200), box(69.5, 8, 136, 200)],
    "inset": [box(8, 8, 136, 200), box(20, 20, 70, 80)],
    "overlap": [box(8, 8, 90, 110), Frame(box_corners((60, 80, 136, 200)), layer=1)],
    "triangles": [Frame([(8, 8), (130, 8), (8, 192)]), Frame([(136, 14), (136, 200), (13, 200)])],
    "round": [Frame(OVAL)],
    "l-shape": [Frame(L_SHAPE), box(76, 96, 130, 190)],
    "none": [],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_frames_are_recovered_from_their_own_maps(name):
    truth = Page(144, 208, LAYOUTS[name])
    found = select_frames(draw_maps(truth, 1), np.zeros((0, 4, 2)))
    score = score_page(truth, Page(144, 208, found))
    assert score.found == len(truth.frames)
    assert (score.ious > 0.93).all(), score.ious
    if name != "round":
        assert sorted(len(f.corners) for f in found) == sorted(len(f.corners) for f in truth.frames)


@pytest.mark.parametrize(("length", "count"), [(0.25, 1), (0.8, 2)])
def test_a_frame_is_parted_only_along_a_line_that_mostly_shows(length, count):
    maps = draw_maps(Page(144, 208, [box(8, 8, 136, 200)]), 1)
    halves = [box(8, 8, 72, 200), box(72, 8, 136, 200)]
    rows = round(8 + 192 * length)
    maps[:, :rows] = draw_maps(Page(144, 208, halves), 1)[:, :rows]
    assert len(select_frames(maps, np.array([half.corners for half in halves]))) == count
