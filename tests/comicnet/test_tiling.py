import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from comicnet.tiling import Tiling, input_size

AREA = 120_000


@pytest.mark.parametrize("size", [(1, 60_000), (20, 20_000), (20_000, 20), (40, 4_000_000), (60, 60_000)])
def test_a_sliver_costs_about_a_page(size):
    assert len(Tiling.of(AREA, *size).starts) <= 3


@pytest.mark.parametrize("size", [(200, 15_000), (400, 100_000), (800, 200_000)])
def test_a_long_webtoon_keeps_its_shape(size):
    width, height = Tiling.of(AREA, *size).size
    assert height / width == pytest.approx(size[1] / size[0], rel=0.01)


@given(st.integers(1, 30_000), st.integers(1, 30_000))
def test_an_input_has_about_its_area_and_is_not_resized_again(width, height):
    size = input_size(AREA, np.array([width, height], float))
    assert size.prod() == pytest.approx(AREA, rel=0.03) and not (size % 16).any()
    assert (input_size(AREA, 2 * size) == size).all()
    assert size[1] / size[0] == pytest.approx(np.clip(height / width, 1 / 6, 6), rel=0.13)
