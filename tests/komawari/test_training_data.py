"""Training on pages that are drawn as it goes, and on pages that label only some categories."""

import gc
import json
import tracemalloc
from collections import Counter
from copy import deepcopy

import numpy as np
import pytest
import torch
from helpers import FIVE, LEAST_TRAINING, box, draw_page, kill_when
from safetensors.numpy import load_file

import komawari
from comicnet.photometric import photometric_jitter
from comicnet.transforms import AspectBuckets, aspect_bucket
from comicpage.datasets.labelled import Sample, read_labelled
from comicpage.errors import require
from comicpage.page import CATEGORIES, Page
from komawari.bench.baselines import Halford
from komawari.generating import load_generator
from komawari.models.table import WEIGHTS, Checkpoint
from komawari.training.average import WeightAverage
from komawari.training.data import Split
from komawari.training.echo import Echo
from komawari.training.loop import seed_step
from komawari.training.metrics import validate
from komawari.training.stream import REPLAY_LAG, PageStream
from procgen.encoding import PageEncoder

TINY = ("train", "model.pixels=4096", "model.pretrained=false", "batch_size=2", "device=cpu")
SMALL_PAGES = ("style=western", "style.western.width=[200,200]")
STREAM = (*TINY, *SMALL_PAGES, "data=generated", "validation_pages=1", "optimiser=sgd", "learning_rate=1e-4")


@pytest.fixture
def frames_only(cli, pages, tmp_path):
    assert cli("convert", pages, "--format", "labelled", "-o", "frames")[0] == 0
    coco = json.loads((path := tmp_path / "frames" / "annotations.json").read_text())
    coco["annotations"] = [record for record in coco["annotations"] if record["category_id"] == 1]
    path.write_text(json.dumps(coco | {"images": [image | {"labelled": ["frame"]} for image in coco["images"]]}))
    return path.parent


def test_a_batch_is_of_one_shape_and_replays_hard_pages_most():
    stream, history, replays = PageStream(PageEncoder(load_generator(), 88), 0.5), {}, Counter()
    for step in range(REPLAY_LAG + 150):
        fresh, replayed = stream.choose(step, step, 8, history)
        assert len(set(fresh + replayed)) == 8 and len(replayed) <= 4 * (step > REPLAY_LAG)
        assert len({aspect_bucket(*stream.encoder.generator.size(number)) for number in fresh + replayed}) == 1
        history[step] = [(number, float(number % 4 == 0)) for number in fresh]
        replays.update(number % 4 == 0 for number in replayed)
    assert len({number for pages in history.values() for number, _ in pages}) == sum(map(len, history.values()))
    assert replays[True] > 3 * replays[False] > 0


@pytest.mark.slow
def test_pages_wait_on_disk_and_take_next_to_no_memory(pages, tmp_path):
    samples = read_labelled(pages)
    tracemalloc.start()
    split = Split.of((deepcopy(samples[number % 6]) for number in range(120)), tmp_path / "spool", 2)
    buckets = AspectBuckets(split.training)
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 200_000  # the labels themselves take over a megabyte
    assert [sample.page.name for sample in split.validation] == [samples[0].page.name, samples[5].page.name]
    assert len(split.training) == 118 and split.training[0].content() == samples[1].content()
    drawn, _ = buckets.draw(8, 4096, np.random.default_rng(0))
    assert len({aspect_bucket(sample.page.width, sample.page.height) for sample in drawn}) == 1


def test_pages_right_minds_the_direction_where_f1_does_not(tmp_path):
    class Classical:
        def prepare(self, samples, cache, boxes):
            return (Halford().prepare(sample.pixels()) for sample in samples)

    draw_page().save(path := tmp_path / "page.png")
    frames = [box(*bounds) for bounds in FIVE]
    mirrored = [frames[number] for number in (1, 0, 2, 4, 3)]
    truths = [Page(800, 1140, order, direction=d) for order, d in ((frames, "ltr"), (mirrored, "rtl"), (frames, "rtl"))]
    samples = [Sample(tmp_path, path, page) for page in (*truths, Page(800, 1140, labelled=("text",)))]
    learner = Classical()
    for metric, wanted in (("pages_right", 2 / 3), ("F1@0.5", 1)):
        learner.metric = metric
        assert validate(learner, samples, tmp_path) == pytest.approx(wanted)


def test_the_average_follows_the_weights_and_gives_them_back():
    layer = torch.nn.Linear(1, 1, bias=False)
    layer.weight.data.fill_(0)
    average = WeightAverage(layer, 0.9, {})
    layer.weight.data.fill_(1)
    average.update(1000)
    with average.applied():
        assert layer.weight.item() == pytest.approx(0.1)
    average.update(1001)
    assert layer.weight.item() == 1 and average.state["weight"].item() == pytest.approx(0.19)


def test_saved_weights_can_lie_part_of_the_way_back_to_the_start():
    network = torch.nn.Linear(1, 1, bias=False)
    network.weight.data.fill_(5)
    with WeightAverage(network, 0, {}).applied({"weight": torch.ones(1, 1)}, 0.25):
        assert network.weight.item() == 4
    assert network.weight.item() == 5


@pytest.mark.parametrize("uses", [1, 2, 5])
def test_echoes_use_each_batch_as_often_and_are_the_same_from_any_start(uses):
    echo, steps = Echo(uses), 1001

    def played(start):
        return list(echo.play(echo.draws(start, steps), start, steps))

    whole = played(0)
    assert len(whole) == steps
    assert [batch for batch, draw in whole if draw is not None] == list(echo.draws(0, steps))
    assert Counter(batch for batch, _ in whole)[echo.span + 1] == uses
    assert all(played(start) == whole[start:] for start in (1, 7, 500, 503, steps))


def test_photometric_jitter_changes_each_page_differently_and_moves_no_line():
    torch.manual_seed(0)
    pages = torch.full((64, 32, 48, 3), 230, dtype=torch.uint8)
    pages[:, :, 19:22] = 20
    changed = photometric_jitter(pages)
    assert changed.shape == pages.shape and changed.dtype == torch.uint8
    assert len(changed.flatten(1).unique(dim=0)) > 48
    assert set(changed.float().mean((1, 3)).argmin(1).tolist()) <= {19, 20, 21}


def assert_resumes_to_the_same_weights(cli, run, folder):
    """The run in `stopped` goes on with a worker, and ends as one that had none and was never stopped."""
    assert "resuming from step" in cli(*run, "out=stopped", "workers=1")[2]
    assert cli(*run, "out=whole")[0] == 0
    whole, resumed = (load_file(folder / name / "best.safetensors") for name in ("whole", "stopped"))
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
    assert not list(folder.rglob("*.jpg"))


@pytest.mark.slow
def test_echoed_pages_resume_exactly_after_a_kill(cli, tmp_path):
    run = (*STREAM, "steps=8", "save_every=3", "echo=2", "average=0.9")
    kill_when((tmp_path / "stopped" / "resume.pt").exists, *run, "out=stopped")
    assert_resumes_to_the_same_weights(cli, run, tmp_path)


@pytest.mark.slow
def test_replayed_pages_resume_exactly(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("komawari.training.stream.REPLAY_LAG", 4)  # still more than one worker reads ahead
    monkeypatch.setattr("komawari.training.stream.REPLAY_STRIDE", 1)
    run = (*STREAM, "steps=16", "save_every=10")

    def stop_at_11(seed, step, rank):
        require(step < 11, "stopped")
        seed_step(seed, step, rank)

    with monkeypatch.context() as patch:
        patch.setattr("komawari.training.loop.seed_step", stop_at_11)
        assert cli(*run, "out=stopped")[0] == 1
    assert_resumes_to_the_same_weights(cli, run, tmp_path)
    fresh = torch.load(tmp_path / "stopped" / "resume.pt")["difficulties"]
    assert any(len(fresh[draw]) == 1 for draw in range(10, 14))  # the other page was one from before the stop


@pytest.mark.slow
def test_a_model_claims_only_the_categories_that_it_was_taught(cli, pages, frames_only, tmp_path):
    assert cli(*TINY, *SMALL_PAGES, "steps=1", f"data={frames_only}", "out=few")[0] == 0
    assert cli(*TINY, *SMALL_PAGES, "steps=1", f"data={pages}", f"validation={frames_only}", "out=all")[0] == 0
    assert list(komawari.load(tmp_path / "few")._predictor.known_categories) == ["frame"]
    assert tuple(komawari.load(tmp_path / "all")._predictor.known_categories) == CATEGORIES
    with pytest.raises(komawari.KomawariError, match="does not find text"):
        komawari.load(categories=["text"], detector=tmp_path / "few")


@pytest.mark.slow
def test_fine_tuning_on_frames_alone_leaves_the_boxes_as_they_were(cli, frames_only, tmp_path):
    options = ("init=fast", "preset=standard", "steps=4", "batch_size=1", "save_every=4")
    assert cli("train", *options, f"data={frames_only}", "out=out")[0] == 0
    learner, page = Checkpoint.read(WEIGHTS / "fast.safetensors").learner(), np.asarray(draw_page().resize((576, 832)))
    learner.network.eval()
    old = learner.torch_predictor().graph(page, True)
    learner.network.load_state_dict(torch.load(tmp_path / "out" / "resume.pt")["network"])
    new = learner.torch_predictor().graph(page, True)
    assert sorted(old["boxes"].tolist()) == sorted(new["boxes"].tolist()) and len(old["boxes"]) >= 5
    assert np.abs(old["maps"] - new["maps"]).max() > 0.05


@pytest.mark.slow
@pytest.mark.parametrize("flag", [["--classes", "koma=frame,x=none"], ["classes=koma=frame,x=none"]])
def test_train_and_bench_take_other_names_for_classes(cli, refusal, frames_only, flag):
    path = frames_only / "annotations.json"
    path.write_text(path.read_text().replace('"name": "frame"', '"name": "koma"'))
    for command in ((*LEAST_TRAINING, "out=run"), ("bench", "models=halford")):
        assert "koma" in refusal(*command, f"data={frames_only}")
        assert cli(*command, f"data={frames_only}", *flag)[0] == 0
