import math

import numpy as np
import pytest
import torch
from helpers import box, draw_page

import komawari
from comicnet.heads.anchors import to_boxes, to_offsets
from comicnet.heads.loss import fork_losses, plain_losses
from comicnet.heads.matching import assign, truth_of
from comicnet.ssd.batches import published_view
from comicnet.ssd.config import SsdConfig
from comicnet.ssd.network import Ssd
from comicnet.transforms import random_view
from comicpage import Box, Page
from comicpage.datasets.labelled import read_labelled
from comicpage.metrics.boxes import curves_of, match_boxes
from comicpage.page import CATEGORIES
from komawari.training.optimisers import stepped_rate_at


def network(**options):
    with torch.device("meta"):
        return Ssd(SsdConfig(**options))


@pytest.mark.parametrize(("fork", "millions", "shape"), [(True, 25.6, (4, 8732, 1)), (False, 24.1, (1, 8732, 5))])
def test_the_published_sizes(fork, millions, shape):
    paper = network(backbone="vgg16", fork=fork)
    assert round(sum(weight.numel() for weight in paper.parameters()) / 1e6, 1) == millions
    assert paper(torch.zeros(1, 3, 300, 300, device="meta"))[1].shape[1:] == shape
    anchors = paper.anchors(300, 300)
    assert len(anchors) == 8732
    assert anchors[0].tolist() == [4, 4, 30, 30] and anchors[4].tolist() == [12, 4, 30, 30]
    assert anchors[-4].tolist() == [150, 150, 264, 264]


@pytest.mark.parametrize("size", [(336, 480), (880, 176), (16, 48)])
def test_the_shipped_backbone_has_an_anchor_for_each_output(size):
    light = network()
    assert light(torch.zeros(2, 3, *size[::-1], device="meta"))[0].shape[2] == len(light.anchors(*size))


def test_offsets_lead_back_to_their_boxes():
    rng = np.random.default_rng(0)
    corner, anchors = rng.uniform(0, 300, (50, 2)), rng.uniform(20, 220, (50, 4))
    boxes = np.hstack([corner, corner + rng.uniform(5, 105, (50, 2))])
    assert np.allclose(to_boxes(to_offsets(boxes, anchors), anchors), boxes, atol=1e-3)


def test_only_the_fork_assigns_a_frame_a_body_and_a_face_on_one_box():
    bounds = (60, 40, 220, 200)
    truth = truth_of(Page(300, 300, [box(*bounds)], [Box("body", bounds), Box("face", bounds)], labelled=CATEGORIES))
    anchors = network(backbone="vgg16").anchors(300, 300)
    forked, plain = (assign(truth, anchors, fork)["classes"] for fork in (True, False))
    counts = [int((forked == number).sum()) for number in range(4)]
    assert counts[0] == counts[2] == counts[3] > 5 and counts[1] == 0
    assert len(set(plain.flatten().tolist()) - {-1}) < 3
    assert int((plain >= 0).sum()) == counts[0]


# Six anchors of 10x10 in a row. One true box lies a pixel to the right of the first, so its offsets are 1, 0, 0, 0.
ANCHORS = np.array([[5.0 + 20 * place, 5, 10, 10] for place in range(6)])
OFFSETS = torch.tensor([[3.0, 0.5, 0, 0]] + [[9.0] * 4] * 5)
HUBER = (2 - 0.5) + 0.5 * 0.5**2


def targets(fork, **page):
    truth = truth_of(Page(120, 10, [], [Box("face", (1, 0, 11, 10))], **{"labelled": CATEGORIES} | page))
    return {name: torch.from_numpy(value[None]) for name, value in assign(truth, ANCHORS, fork).items()}


def logits_of(chances):
    return torch.tensor(chances).logit()[None, None, :, None].expand(1, 4, -1, 1)


def losses_of(batch, **options):
    logits = logits_of([0.8, 0.1, 0.5, 0.2, 0.9, 0.3])
    return fork_losses(OFFSETS.expand(1, 4, -1, -1), logits, batch, SsdConfig(**options).weights)


@pytest.mark.parametrize(("options", "weight"), [({}, 0.4), ({"face_weight": 1.5}, 1.5)])
def test_the_fork_loss_on_a_case_worked_by_hand(options, weight):
    losses = losses_of(targets(True), **options)
    hardest_three = -math.log(1 - 0.9) - math.log(1 - 0.5) - math.log(1 - 0.3)
    assert losses["face"] == pytest.approx(weight * (HUBER - math.log(0.8) + hardest_three))
    assert [losses[name] for name in ("frame", "text", "body")] == [0, 0, 0]


def test_no_negative_is_mined_where_people_may_be_unboxed():
    batch = targets(True, ignore=[(75, 0, 95, 10)])
    losses = losses_of(batch)
    assert losses["face"] == pytest.approx(0.4 * (HUBER - math.log(0.8 * 0.5 * 0.7 * 0.8)))
    assert batch["known"][0, :2].all()


def test_no_negative_is_mined_where_lettering_is_unboxed():
    known = targets(True, ignore_text=[(75, 0, 95, 10)])["known"][0]
    assert known[1].tolist() == [True, True, True, True, False, True] and known[[0, 2, 3]].all()


def test_one_small_page_can_be_a_batch():
    assert Ssd(SsdConfig()).train()(torch.rand(1, 3, 128, 128))[1].isfinite().all()


def test_a_category_that_is_not_labelled_has_no_loss():
    batch = targets(True, labelled=("frame",))
    assert (batch["classes"] == -1).all() and batch["known"][0].any(1).tolist() == [True, False, False, False]


@pytest.mark.parametrize(("labelled", "negatives"), [(CATEGORIES, 0.1 * 0.4 * 0.5), (("frame", "face"), 0.7 * 0.8**2)])
def test_the_plain_loss_on_a_case_worked_by_hand(labelled, negatives):
    chances = [  # background, frame, text, face, body
        [0.1, 0.1, 0.1, 0.6, 0.1],
        [0.1, 0.1, 0.6, 0.1, 0.1],
        [0.4, 0.2, 0.2, 0.1, 0.1],
        [0.5, 0.1, 0.2, 0.1, 0.1],
        [0.8, 0.05, 0.05, 0.05, 0.05],
        [0.8, 0.05, 0.05, 0.05, 0.05],
    ]
    losses = plain_losses(
        OFFSETS[None, None], torch.tensor(chances).log()[None, None], targets(False, labelled=labelled)
    )
    assert losses["multibox"] == pytest.approx(HUBER - math.log(0.6 * negatives))


@pytest.mark.parametrize("published", [False, True])
def test_boxes_follow_their_pixels_through_augmentation(published):
    pixels = np.full((400, 300, 3), 255, np.uint8)
    pixels[120:220, 60:140] = 0
    page = Page(300, 400, [], [Box("face", (60, 120, 140, 220))], labelled=CATEGORIES, ignore=[(60, 120, 140, 220)])
    for seed in range(12):
        view, moved = (published_view if published else random_view)(
            pixels, page, (300, 300), np.random.default_rng(seed)
        )
        truth = moved if published else truth_of(moved)
        rows, columns = np.nonzero(view.max(2) <= view.max(2).min() + 12)
        dark = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert truth.boxes[0].tolist() == pytest.approx(dark, abs=4)
        assert truth.unboxed[2, rows, columns].mean() > 0.9


def test_the_published_schedule():
    rates = [stepped_rate_at(step, 120_000) for step in (0, 79_999, 80_000, 99_999, 100_000)]
    assert rates == pytest.approx([1, 1, 0.1, 0.1, 0.01])


@pytest.mark.slow
@pytest.mark.parametrize("fork", ["true", "false"])
def test_the_paper_preset_trains(cli, pages, tmp_path, fork):
    options = ("model=ssd", "preset=paper", "model.pretrained=false", f"model.fork={fork}", "steps=1", "batch_size=1")
    assert cli("train", *options, "style=strip", f"data={pages}", "out=out")[0] == 0
    assert "optimiser: sgd" in (tmp_path / "out" / "config.yaml").read_text()
    assert komawari.load(tmp_path / "out").detect(draw_page(), min_score=0).labelled == CATEGORIES


@pytest.mark.download
def test_it_overfits_a_few_pages(cli, pages, tmp_path):
    shard = pages / "shard-00000"
    options = ("model=ssd", "model.pixels=40000", "steps=120", "batch_size=2")
    assert cli("train", *options, f"data={shard}", "out=out")[0] == 0
    model = komawari.load(tmp_path / "out")
    seen = [match_boxes(sample.page, model.detect(sample.path, min_score=0)) for sample in read_labelled(shard)[1:]]
    precisions = {name: curve.average_precision() for name, curve in curves_of(seen).items()}
    assert precisions["frame"] > 0.9 and np.mean(list(precisions.values())) > 0.7, precisions
