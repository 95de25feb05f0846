import csv
import io
import json

import numpy as np
import pytest
import torch
from helpers import box, draw_page, kill_when
from safetensors.numpy import load_file, save_file
from segment_anything.modeling.image_encoder import Attention

import komawari
from comicpage import Frame, Page
from comicpage.geometry import canonical
from frame_net.loss import side_misses
from frame_net.votes import voted_quads
from sam_corners.attention import FoldedAttention
from sam_corners.config import SamConfig
from sam_corners.prompts import draw_prompts

FAST = ("train", "model=fast", "model.pixels=8000", "model.pretrained=false", "batch_size=2", "device=cpu")
SAM = ("train", "model=sam", "model.width=96", "model.height=128", "batch_size=2", "device=cpu")


def curve(out, name):
    return [float(row[name]) for row in csv.DictReader(io.StringIO((out / "curves.csv").read_text()))]


@pytest.mark.parametrize(("model", "loss"), [(FAST, "sides"), (SAM, "corners")], ids=["fast", "sam"])
def test_it_learns_and_a_killed_run_ends_with_the_same_weights(cli, pages, tmp_path, model, loss):
    run = (*model, f"data={pages}", "steps=40", "save_every=10", f"cache={tmp_path / 'cache'}")
    assert cli(*run, "out=whole")[0] == 0
    losses = curve(tmp_path / "whole", loss)
    assert losses[-1] < 0.9 * losses[0]

    killed = tmp_path / "killed"
    kill_when((killed / "resume.pt").exists, *run, f"out={killed}")
    status, _, errors = cli(*run, f"out={killed}")
    assert status == 0 and "resuming from step" in errors
    whole, resumed = (load_file(tmp_path / name / "best.safetensors") for name in ("whole", "killed"))
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
    assert komawari.load(killed / "best.safetensors").detect(draw_page()).width == 800


def test_sam_variants_train_and_share_the_cached_features(cli, pages, tmp_path):
    run = (*SAM, f"data={pages}", "steps=2", "cache=cache")
    assert cli(*run, "out=published", "model.head=mlp")[0] == 0
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/*")}
    assert len(written) == 6
    assert cli(*run, "out=other", "model.loss=l2", "model.canonical_order=false")[0] == 0
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/*")}
    assert "corner_mlp.layers.0.weight" in load_file(tmp_path / "published" / "best.safetensors")
    assert komawari.load(tmp_path / "published" / "best.safetensors").detect(draw_page()).height == 1140


def test_fast_writes_onnx_that_agrees_with_its_trainable_form(cli, pages, tmp_path):
    assert cli("train", "init=fast", f"data={pages}", "out=out", "steps=1", "batch_size=1", "workers=1")[0] == 0
    pixels = np.asarray(draw_page())
    first, second = (
        komawari.load(tmp_path / "out" / name).read(pixels)[0] for name in ("best.onnx", "best.safetensors")
    )
    assert first[0].max() > 0.9 and np.abs(first - second).max() < 0.05


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["model=sam", "model.head=box"], "heatmap or mlp"),
        (["model=sam", "model.width=100"], "multiples of 16"),
        (["model.pixels=lots"], "model.pixels"),
        (["steps=0"], "steps must be"),
        (["init=sam"], "add model=sam"),
    ],
)
def test_bad_options_fail_before_any_work(refusal, pages, tmp_path, overrides, cause):
    assert cause in refusal("train", f"data={pages}", "out=out", *overrides)
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_of_a_later_format_is_refused(tmp_path):
    description = json.dumps({"format_version": 2, "model": "sam", "config": {}})
    save_file({"weight": np.zeros(1)}, tmp_path / "new.safetensors", {"komawari": description})
    with pytest.raises(komawari.KomawariError, match="format version 2"):
        komawari.load(tmp_path / "new.safetensors")


def test_prompts_belong_to_the_topmost_frame_and_some_to_none():
    page = Page(448, 448, [box(20, 20, 428, 300), box(40, 40, 160, 160), Frame([(20, 320), (428, 320), (20, 430)])])
    prompts = draw_prompts(page, SamConfig(prompts=200), np.random.default_rng(0))
    assert 10 < (~prompts["inside"]).sum() < 50
    for point, inside, corners in zip(
        448 * prompts["points"], prompts["inside"], 448 * prompts["corners"], strict=True
    ):
        frame = page.frame_at(*point)
        assert inside == (frame is not None)
        if frame:
            assert Frame(corners).shape.symmetric_difference(frame.shape).area < 1
            assert np.array_equal(corners, canonical(corners))


def test_the_vote_loss_is_zero_at_the_quadrilateral_that_a_vote_is_read_as():
    votes = np.random.default_rng(0).uniform(-0.3, 0.3, (20, 9))
    quads = torch.from_numpy(voted_quads(votes))
    assert side_misses(torch.from_numpy(votes), quads).max() < 1e-5
    assert side_misses(torch.from_numpy(votes), quads + 5).mean() > 0.03


def test_folded_attention_equals_segment_anythings():
    torch.manual_seed(0)
    original = Attention(32, 4, use_rel_pos=True, input_size=(8, 8))
    for table in (original.rel_pos_h, original.rel_pos_w):
        torch.nn.init.normal_(table)
    x = torch.randn(2, 5, 7, 32)
    assert torch.allclose(FoldedAttention(original)(x), original(x), atol=1e-5)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("model", [FAST, SAM], ids=["fast", "sam"])
def test_training_on_cuda(cli, pages, tmp_path, model):
    assert cli(*model[:-1], "device=cuda", f"data={pages}", "out=out", "steps=3")[0] == 0
    assert torch.cuda.max_memory_allocated() > 0
    assert komawari.load(tmp_path / "out" / "best.safetensors").detect(draw_page()).width == 800
