"""The checkpoints that each release shipped give the answers that they gave then, and training starts from them."""

from dataclasses import asdict

import numpy as np
import pytest
from helpers import FIVE, assert_frames, draw_page, pages_in
from release.releases import CHECKPOINTS, FIRST, PROBES
from safetensors.numpy import load_file

import komawari
from comicnet.checkpoints import read_safetensors_description
from comicpage.metrics.frames import score_page
from komawari.models.table import config_for

pytestmark = pytest.mark.slow

SAM = pytest.param("sam.safetensors", marks=pytest.mark.download)
ONE_STEP = (
    f"data={FIRST.folder / 'pages/shard-00000'}",
    "out=out",
    "steps=1",
    "batch_size=1",
    "mix=null",
    "style=strip",
)
SURE = 0.6  # a box that scores less may fall under the cut on another processor


def assert_has_the_sure_boxes(found, wanted):
    for box in (box for box in wanted.boxes if box.score > SURE):
        alike = (other for other in found.boxes if other.category == box.category)
        twin = min(alike, key=lambda other: np.abs(np.subtract(other.bounds, box.bounds)).max())
        assert twin.bounds == pytest.approx(box.bounds, abs=3) and twin.score == pytest.approx(box.score, abs=0.1)
        assert box.balloon is None or twin.balloon is not None


@pytest.mark.parametrize("name", [*list(CHECKPOINTS)[:-1], SAM])
def test_it_finds_what_the_release_found(release, released, name):
    pages = pages_in((release.folder / "expected" / f"{name}.json").read_text())
    model = komawari.load(released(name), categories=pages[0].labelled)
    assert len(pages) == 2
    for wanted in pages:
        found = model.detect(PROBES / wanted.name, direction="ltr")
        score = score_page(wanted, found)
        assert score.found == len(wanted.frames) >= 5 and score.ious.min() > 0.95 and score.in_order
        assert ("text" in wanted.labelled) == any(box.score > SURE for box in wanted.boxes)
        assert_has_the_sure_boxes(found, wanted)
        if wanted.boxes:  # and it invents none
            for box in (box for box in found.boxes if box.score > SURE):
                assert any(other.bounds == pytest.approx(box.bounds, abs=3) for other in wanted.boxes), box


@pytest.mark.parametrize("name", ["fast.safetensors", "ssd.safetensors", "sam.safetensors"])
def test_its_config_is_opened_with_every_option_of_today(released, name):
    """If this fails, a new option lacks its row in comicnet/migrations.py."""
    model, config = read_safetensors_description(released(name))
    assert config == asdict(config_for({"name": model} | config))


@pytest.mark.parametrize("name", ["fast.onnx", "ssd.safetensors", SAM])
def test_training_starts_from_it(cli, released, tmp_path, name):
    weights = released(name.replace(".onnx", ".safetensors"))  # for which an ONNX file stands
    status, _, errors = cli("train", f"init={released(name)}", *ONE_STEP)
    assert status == 0, errors
    trained = tmp_path / "out" / "best.safetensors"
    assert read_safetensors_description(trained) == read_safetensors_description(weights)
    new, old = (sorted(tensor.shape for tensor in load_file(path).values()) for path in (trained, weights))
    assert new == old  # their names may change
    assert (tmp_path / "out" / "curves.csv").read_text().splitlines()[-1].startswith("1,")
    page = komawari.load(tmp_path / "out").detect(draw_page())
    assert_frames(page, FIVE, least=0.75 if "ssd" in name else 0.93)  # its boxes are not snapped to the borders
    if "text" in read_safetensors_description(weights)[1].get("categories", ["text"] * ("ssd" in name)):
        assert len(komawari.load(tmp_path / "out", categories=["text"]).detect(draw_page()).boxes) == 5


@pytest.mark.download
@pytest.mark.parametrize("release", [FIRST], ids=[FIRST.name])
def test_the_first_sam_gives_its_answers_and_grows_into_todays_model(cli, released, tmp_path):
    checkpoint = released("sam.safetensors")
    frame = komawari.load(checkpoint).prepare(draw_page()).query(200, 200)
    wanted = [(49.98, 59.85), (420.21, 60.29), (420.64, 399.75), (50.0, 399.8)]
    assert abs(frame.corners - wanted).max() < 0.5 and frame.score == pytest.approx(0.966, abs=0.01)

    status, _, errors = cli(
        "train", f"init={checkpoint}", "model.width=0", "model.height=0", "model.neck=large", *ONE_STEP
    )
    assert status == 0, errors
    model = komawari.load(tmp_path / "out")
    assert_frames(model.detect(draw_page()), FIVE)
    assert len(model.prepare(draw_page().resize((400, 4000))).tiles) > 1
