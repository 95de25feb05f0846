import pytest

from comicnet.tiling import Tiling

AREA = 120_000


@pytest.mark.parametrize("size", [(1, 60_000), (20, 20_000), (20_000, 20), (40, 4_000_000), (60, 60_000)])
def test_a_sliver_costs_about_a_page(size):
    assert len(Tiling.of(AREA, *size).starts) <= 3


@pytest.mark.parametrize("size", [(200, 15_000), (400, 100_000), (800, 200_000)])
def test_a_long_webtoon_keeps_its_shape(size):
    width, height = Tiling.of(AREA, *size).size
    assert height / width == pytest.approx(size[1] / size[0], rel=0.01)
