"""The box head that samples centres: its targets, its loss and what is decoded from it."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from comicnet.fast.centres import UNKNOWN, cell_anchors, centre_targets, owners_of
from comicnet.fast.config import FastConfig
from comicnet.fast.loss import box_losses
from comicnet.fast.predictor import FastPredictor, with_head
from comicnet.heads.anchors import to_offsets
from comicnet.layout.interface import KIND, SCRIPT_CHANNELS
from comicpage.geometry import box_corners
from comicpage.page import CATEGORIES, Box, Frame, Page

SIZE = (192, 256)
PAGE = Page(
    *SIZE,
    [Frame(box_corners((4, 4, 188, 150))), Frame(box_corners((4, 156, 188, 252)))],
    [
        Box("text", (20, 20, 80, 28), character="ann", kind="speech"),
        Box("text", (20, 170, 70, 200), character="unseen", kind="speech"),
        Box("text", (100, 220, 180, 245), kind="caption"),
        Box("face", (120, 60, 140, 84), character="ann"),
        Box("body", (105, 55, 160, 148), character="ann"),
    ],
    labelled=CATEGORIES,
)


@given(st.floats(0, 1), st.floats(0, 1), st.floats(2, 180), st.floats(2, 240))
def test_any_box_gets_cells_wherever_it_lies(across, down, width, height):
    low = np.subtract(SIZE, (width, height)) * (across, down)
    assert (owners_of(np.array([[*low, *(low + np.array((width, height)))]]), cell_anchors(*SIZE)) == 0).any()


def test_a_flat_box_has_about_as_many_cells_on_every_row():
    boxes = (np.array([[40, top, 100, top + 7]]) for top in range(40, 72))
    counts = [(owners_of(box, cell_anchors(*SIZE)) == 0).sum() for box in boxes]
    assert min(counts) >= max(counts) / 2 >= 2


def test_a_text_points_to_its_speaker_or_knows_that_there_is_none():
    targets = centre_targets(PAGE)
    found = set()
    for cell in np.flatnonzero(targets["shares"][0]):
        kind, shown, place = (targets[name][cell] for name in ("kinds", "speakers_shown", "speakers"))
        found.add((targets["boxes"][0, cell, 1], kind, shown, *place))
    assert found == {(20, 0, 1, 130, 72), (170, 0, 0, 0, 0), (220, 1, UNKNOWN, 0, 0)}


def perfect_outputs():
    targets, anchors = centre_targets(PAGE), cell_anchors(*SIZE)
    offsets = np.stack([to_offsets(boxes, anchors) for boxes in targets["boxes"]])
    detections = np.concatenate([offsets, np.where(targets["shares"] > 0, 12, -12)[..., None]], 2)
    scripts = np.zeros((len(anchors), SCRIPT_CHANNELS))
    scripts[:, KIND] = 12 * np.eye(3)[targets["kinds"]]
    return targets, [part[None].astype(np.float32) for part in (detections, np.full((1, 128, 96), -12), scripts)]


def test_outputs_that_equal_the_targets_cost_nothing_and_decode_to_the_labels():
    targets, outputs = perfect_outputs()
    unused = {"pixels": np.zeros((256, 192, 3)), "balloons": np.zeros((128, 96), "f"), "balloons_known": np.zeros(1)}
    batch = {name: torch.from_numpy(value[None]) for name, value in (targets | unused).items()}
    config = FastConfig(pixels=SIZE[0] * SIZE[1], categories=list(CATEGORIES))
    losses = box_losses(list(map(torch.from_numpy, outputs)), batch, config.weights)
    assert all(losses[name] < 1e-3 for name in ("text", "face", "body", "kinds")) and losses["speakers"] > 0.01

    frames = [np.zeros((1, 5, 128, 96), "f"), np.zeros((1, 9, 32, 24), "f")]
    predictor = FastPredictor(with_head(lambda pages, boxes: frames + outputs, config), config, CATEGORIES)
    found = predictor.detect(np.zeros((256, 192, 3), np.uint8)).boxes
    assert {(b.category, tuple(np.round(b.bounds)), b.kind) for b in found} == {
        (b.category, b.bounds, b.kind) for b in PAGE.boxes
    }
