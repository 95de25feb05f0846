"""The recipes, at a tiny size."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from helpers import draw_page

import komawari
from comicpage.datasets.labelled import read_labelled
from comicpage.formats.coco import to_coco
from comicpage.page import CATEGORIES, Page
from komawari.models.table import Checkpoint
from recipes.fast.make import Recipe
from recipes.fast.merging import Findings, labelled


@pytest.fixture
def inputs(pages, tmp_path):
    for folder in ("scenes", "characters"):
        (tmp_path / folder).mkdir()
        draw_page(size=(200, 240)).save(tmp_path / folder / "hill_1.png")
    (tmp_path / "characters" / "faces.json").write_text('{"hill_1.png": [60, 20, 120, 80]}')
    shutil.copytree(pages / "shard-00000", tmp_path / "books" / "book")
    return [tmp_path / name for name in ("scenes", "characters", "books")]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["sam", "ssd"])
def test_sam_and_ssd_train_on_generated_and_real_pages(inputs, tmp_path, model):
    (people := tmp_path / "art.json").write_text(json.dumps(to_coco([Page(200, 240, name="hill_1.png")])))
    tiny = ["steps=1", "batch_size=1", "workers=0", "validation_pages=1", "model.pixels=16384", "style=strip"]
    script, out = Path(__file__).parents[1] / "recipes" / model / "make.sh", tmp_path / "out"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", script, model, *inputs, people, out, *tiny], check=True, env=os.environ | {"PATH": path})
    config = yaml.safe_load((out / "config.yaml").read_text())
    assert (config["data"], config["real"], config["steps"]) == ("generated", str(inputs[2]), 1)
    assert Checkpoint.read(out / "best.safetensors").name == model


@pytest.mark.download
def test_fast_is_made_from_its_inputs_by_one_command(inputs, tmp_path):
    Recipe("fast", *inputs, tmp_path / "out", tmp_path / "labels", tiny=True).make()

    taught = read_labelled(tmp_path / "out" / "real")
    assert all(sample.page.labelled == CATEGORIES for sample in taught)
    assert any(box.category == "text" for sample in taught for box in sample.page.boxes)
    assert sorted(path.name for path in (tmp_path / "labels").iterdir()) == ["art.json.gz", "pages.json.gz"]
    for name in ("fast.onnx", "fast.safetensors"):
        config = Checkpoint.read(tmp_path / "out" / name).config
        assert (config.trunk, config.box_head, config.categories) == ("mobilenetv4", "centres", list(CATEGORIES))
    graph, head = (onnx.load(tmp_path / "out" / name).graph for name in ("fast.onnx", "layout.onnx"))
    assert any(node.op_type == "QLinearConv" for node in graph.node)
    assert max((weight.raw_data for weight in head.initializer), key=len) in graph.SerializeToString()
    assert komawari.load(tmp_path / "out" / "fast.onnx", CATEGORIES).detect(draw_page()).labelled == CATEGORIES


def test_teachers_labels_are_blocks_of_lines_and_people_on_whom_they_agree():
    lines = np.array([(20, 20, 120, 34, 0.9), (30, 33, 110, 47, 0.9), (20, 200, 90, 214, 0.9)])
    look = np.array([(18, 18, 122, 50, 0.5, 0), (200, 40, 240, 90, 0.5, 1), (300, 40, 340, 90, 0.5, 1)])
    owl = np.array([(198, 30, 242, 90, 0.15, 0, 0, 0), (180, 20, 270, 260, 0, 0.4, 0, 0)])
    page = labelled(Page(400, 300), Findings(lines, look, look[:0], owl))
    assert [(box.category, box.bounds) for box in page.boxes] == [
        ("text", (18, 18, 122, 50)),
        ("face", (200, 40, 240, 90)),
        ("body", (180, 20, 270, 260)),
    ]
    assert page.ignore_text == [(20, 200, 90, 214)] and (300, 40, 340, 90) in page.ignore
