import csv
import io
import json
import re

import numpy as np
import pytest
import torch
from helpers import box, draw_page, kill_when, listening_while, torch_predictor
from release.releases import PROBES
from safetensors.numpy import load_file, save_file
from segment_anything.modeling.image_encoder import Attention

import komawari
from comicnet.fast.loss import side_misses
from comicnet.layout.candidates import voted_quads
from comicnet.layout.interface import MAP_STRIDE
from comicpage import Frame, Page
from comicpage.geometry import canonical
from comicpage.io.images import read_rgb
from comicpage.metrics.frames import score_page
from komawari.training.optimisers import orthogonalised
from sam_corners.attention import FoldedAttention
from sam_corners.config import SamConfig
from sam_corners.prompts import draw_prompts

pytestmark = pytest.mark.slow

FAST = (
    "train",
    "model=fast",
    "model.pixels=8000",
    "model.pretrained=false",
    "batch_size=2",
    "style=strip",
    "device=cpu",
)
SAM = ("train", "model=sam", "model.width=96", "model.height=128", "batch_size=2", "style=strip", "device=cpu")


def curve(out, name):
    return [float(row[name]) for row in csv.DictReader(io.StringIO((out / "curves.csv").read_text()))]


@pytest.mark.parametrize(
    ("model", "loss", "steps"),
    [(FAST, "votes", 40), pytest.param(SAM, "corners", 12, marks=pytest.mark.download)],
    ids=["fast", "sam"],
)
def test_it_learns_and_a_killed_run_ends_with_the_same_weights(cli, pages, tmp_path, model, loss, steps):
    run = (*model, f"data={pages}", f"steps={steps}", f"save_every={steps // 4}", f"cache={tmp_path / 'cache'}")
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


@pytest.mark.download
def test_sam_variants_train_and_share_the_cached_features(cli, pages, tmp_path):
    run = (*SAM, f"data={pages}", "steps=1", "cache=cache")
    assert cli(*run, "out=published", "model.head=mlp")[0] == 0
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/*")}
    assert len(written) == 6
    assert cli(*run, "out=other", "model.loss=l2", "model.canonical_order=false")[0] == 0
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/*")}
    assert "corner_mlp.layers.0.weight" in load_file(tmp_path / "published" / "best.safetensors")
    assert komawari.load(tmp_path / "published" / "best.safetensors").detect(draw_page()).height == 1140


def test_fast_writes_onnx_that_finds_the_frames_of_its_trainable_form(cli, pages, tmp_path):
    assert cli("train", "init=fast", f"data={pages}", "out=out", "steps=1", "mix=null", "workers=1")[0] == 0
    in_onnx, in_torch = (
        komawari.load(tmp_path / "out" / "best.onnx"),
        torch_predictor(tmp_path / "out" / "best.safetensors"),
    )
    grid = [(x, y, x + 220, y + 250) for y in range(40, 1100, 270) for x in (50, 290, 530)]
    drawn = (draw_page(), draw_page(grid), draw_page(paper="black"), draw_page(sparse=True))
    for pixels in (*map(np.asarray, drawn), read_rgb(PROBES / "generated.jpg")):
        wanted = in_torch.detect(pixels)
        score = score_page(wanted, in_onnx.detect(pixels))
        assert score.found == len(wanted.frames) >= 5 and score.ious.min() > 0.95 and score.in_order


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["model=sam", "model.head=box"], "heatmap or mlp"),
        (["model=sam", "model.width=100"], "multiples of 16"),
        (["model.pixels=lots"], "model.pixels"),
        (["metric=loss"], "pages_right"),
        (["model.face_weight=-1"], "model.face_weight must be"),
        (["steps=0"], "steps must be"),
        (["init=sam", "model=fast"], "init is a sam model"),
        (["model=ssd", "model.backbone=vgg19"], "resnet18 or vgg16"),
        (["setps=5"], "setps"),
        (["-m", "seed=1,2", "model.pixels=8000,5"], "model.pixels must be"),
        (["-m", "data=nowhere,.", "steps=1"], "nowhere: no such folder"),
    ],
)
def test_bad_options_fail_before_any_work(refusal, pages, tmp_path, overrides, cause):
    assert cause in refusal("train", f"data={pages}", "out=out", "style=strip", *overrides)
    assert not list(tmp_path.iterdir())


def test_fine_tuning_mixes_in_generated_pages_and_prints_the_score_before_and_after(cli, pages, tmp_path):
    status, output, _ = cli("train", "init=ssd", f"data={pages}", "out=out", "steps=2", "batch_size=1", "mix_pages=5")
    assert status == 0 and len(list(tmp_path.glob("out/generated/*/images/*"))) == 5
    own, mixed = (re.search(r"([\d.]+) before, ([\d.]+) after", line).groups() for line in output.splitlines())
    assert float(own[1]) >= float(own[0]) - 0.01 > 0.3 and float(mixed[1]) > 0.3
    assert cli("detect", pages / "shard-00000" / "images", "--model", "out")[0] == 0


def test_two_devices_train_one_model_and_listen_only_on_loopback(cli, pages, tmp_path):
    run = (*FAST, f"data={pages}", "steps=12", "save_every=4")
    assert listening_while(*run, f"out={tmp_path / 'two'}", "devices=2") == {"127.0.0.1"}
    assert cli(*run, "out=one")[0] == 0
    one, two = (curve(tmp_path / name, "quality") for name in ("one", "two"))
    assert len(two) == 3 and two[-1] < two[0] and two != one


def test_orthogonalising_brings_every_singular_value_near_one():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(torch.randn(2, 90, 40) * torch.linspace(0.1, 3, 40)))
    assert values.min() > 0.6 and values.max() < 1.3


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
    quads = MAP_STRIDE * voted_quads(torch.from_numpy(votes))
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
    assert cli(*model[:-1], "device=cuda", f"data={pages}", "out=out", "steps=3", "fixed_norms_from=0.5")[0] == 0
    assert torch.cuda.max_memory_allocated() > 0
    assert komawari.load(tmp_path / "out" / "best.safetensors").detect(draw_page()).width == 800
