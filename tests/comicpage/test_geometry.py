import numpy as np
import pytest
import shapely
from helpers import box
from hypothesis import given
from hypothesis import strategies as st

from comicpage import Frame, Page
from comicpage.geometry import best_quad, box_corners, canonical, clip_to_page, iou, move_sides, polygon_nms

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
