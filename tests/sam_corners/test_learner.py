import numpy as np
import pytest
import torch
from helpers import box
from PIL import Image

from comicnet.learner import DIFFICULTY
from comicpage import Page
from comicpage.datasets.labelled import Sample, read_labelled
from sam_corners.config import SamConfig
from sam_corners.learner import SamLearner

pytestmark = pytest.mark.slow


def test_one_side_alone_squashes():
    assert SamConfig(width=192).tiling(700, 9000).size == (192, 448)
    assert SamConfig().tiling(800, 1140).size == (368, 528)


def test_the_large_neck_starts_with_the_small_ones_answers(tmp_path):
    torch.manual_seed(0)
    SamLearner(SamConfig(neck="small")).save(tmp_path / "small", [])
    pixels, features = torch.randint(256, (1, 64, 96, 3), dtype=torch.uint8), torch.randn(1, 256 + 1536, 4, 6)
    answers = []
    for neck, channels in (("small", 256), ("large", None)):
        learner = SamLearner(SamConfig(neck=neck))
        learner.start_from(tmp_path / "small.safetensors")
        maps, answer = learner.network.eval()(pixels, features[:, :channels], torch.tensor([[[0.3, 0.6]]]), 0)
        answers.append(torch.cat([maps.flatten(), answer["heat"].flatten(), answer["confidence"].flatten()]))
    assert torch.allclose(*answers, atol=1e-4)
    learner.save(tmp_path / "large", [])
    assert (tmp_path / "large.safetensors").stat().st_size < 16e6


@pytest.mark.download
def test_without_a_cache_the_loss_encodes_the_batch(pages):
    learner = SamLearner(SamConfig(pixels=8000))
    batch = learner.batches(read_labelled(pages), None)(2, np.random.default_rng(0))
    assert "features" not in batch and batch["pixels"].dtype == np.uint8
    losses = learner.losses(learner.network, {name: torch.tensor(array) for name, array in batch.items()})
    assert losses.pop(DIFFICULTY).tolist() == [1, 1]  # it is untrained
    sum(losses.values()).backward()
    assert learner.network.get_parameter("neck.growth.taps.2.1.weight").grad.any()


@pytest.mark.download
@pytest.mark.parametrize("cached", [False, True])
def test_the_targets_of_a_long_pages_tiles_lie_on_its_frames(tmp_path, cached):
    pixels = np.full((1000, 200, 3), 255, np.uint8)
    boxes = [(15, top, 150, top + 130) for top in range(20, 900, 190)]
    for x0, y0, x1, y1 in boxes:
        pixels[y0:y1, x0:x1] = 0
    Image.fromarray(pixels).save(tmp_path / "page.png")
    sample = Sample(tmp_path, tmp_path / "page.png", Page(200, 1000, [box(*bounds) for bounds in boxes]))
    learner = SamLearner(SamConfig(pixels=10_000, neck="small"))
    batches = learner.batches([sample], tmp_path / "cache" if cached else None)
    assert (len(list(tmp_path.glob("cache/*/*"))) > 1) == cached
    for seed in range(12):
        batch = batches(1, np.random.default_rng(seed))
        dark, core = batch["pixels"][0, ::2, ::2, 0] < 128, batch["maps"][0, 0] > 0.5
        assert dark[core].mean() > 0.99 and core[dark].mean() > 0.6
