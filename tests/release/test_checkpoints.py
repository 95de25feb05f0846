"""The checkpoints of 0.1.0 still load and fine-tune. They are too large to keep twice, so they come from git."""

import subprocess
from pathlib import Path

import pytest
from helpers import FIVE, assert_frames, draw_page

import komawari

RELEASE = "20ad298"
SAM = pytest.param("sam.safetensors", marks=pytest.mark.download)


@pytest.fixture
def checkpoint(request, tmp_path):
    """The released file that the parameter names, among the others."""
    for name in ("fast.onnx", "fast.safetensors", request.param):
        command = ["git", "-C", Path(__file__).parent, "show", f"{RELEASE}:komawari/weights/{name}"]
        try:
            (tmp_path / name).write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
        except (FileNotFoundError, subprocess.CalledProcessError):
            pytest.skip(f"needs git, and the history back to commit {RELEASE}")
    return tmp_path / request.param


def assert_reads_a_page(model, checkpoint):
    page = komawari.load(model).detect(draw_page())
    if checkpoint.stem == "ssd":  # its frames are boxes that are not snapped to the borders
        assert_frames(page, FIVE, least=0.75)
        assert sum(box.category == "text" for box in page.boxes) == 5
    else:
        assert_frames(page, FIVE)


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", ["fast.onnx", "fast.safetensors", "ssd.safetensors", SAM], indirect=True)
def test_it_finds_frames(checkpoint):
    assert_reads_a_page(checkpoint, checkpoint)


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", ["fast.onnx", "fast.safetensors", "ssd.safetensors", SAM], indirect=True)
def test_training_starts_from_it(cli, checkpoint, tmp_path):
    data = Path(__file__).with_name("0.1.0") / "pages"
    status, _, errors = cli(
        "train", f"init={checkpoint}", f"data={data}", "out=out", "steps=1", "batch_size=1", "mix=null"
    )
    assert status == 0, errors
    assert_reads_a_page(tmp_path / "out", checkpoint)


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", [SAM], indirect=True)
def test_sam_gives_the_releases_answers_and_grows_into_todays_model(cli, checkpoint, tmp_path):
    frame = komawari.load(checkpoint).prepare(draw_page()).query(200, 200)
    released = [(49.98, 59.85), (420.21, 60.29), (420.64, 399.75), (50.0, 399.8)]
    assert abs(frame.corners - released).max() < 0.5 and frame.score == pytest.approx(0.966, abs=0.01)

    data = Path(__file__).with_name("0.1.0") / "pages"
    today = ("model.width=0", "model.height=0", "model.neck=large")
    status, _, errors = cli(
        "train", f"init={checkpoint}", *today, f"data={data}", "out=out", "steps=1", "batch_size=1", "mix=null"
    )
    assert status == 0, errors
    model = komawari.load(tmp_path / "out")
    assert_frames(model.detect(draw_page()), FIVE)
    assert len(model.prepare(draw_page().resize((400, 4000))).tiles) > 1
