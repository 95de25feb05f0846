import numpy as np
import pytest

from procgen.render.primitives import Window, blend, oval


@pytest.mark.parametrize("side", [40, 600])  # a large shape is copied, and only its rim is mixed
def test_blending_into_a_window_weighs_by_alpha(side):
    rng, window = np.random.default_rng(0), Window(3, 5, side, side)
    page, source = (rng.integers(256, size=(size, size, 3), dtype=np.uint8) for size in (side + 9, side))
    alpha = window.mask(oval(side / 2, side / 2, side / 2.5, side / 3))
    wanted, weight = page.astype(float), alpha[..., None] / 255
    window.of(wanted)[:] = window.of(wanted) * (1 - weight) + source * weight
    blend(window.of(page), source, alpha)
    assert np.abs(page - wanted).max() <= 1
