"""What users stored with 0.1.0 opens whole. make_fixtures.py says how each fixture was made."""

import csv
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import files_in
from release.make_fixtures import GENERATE, INDEX, train_command
from safetensors.numpy import load_file

from komawari.generating import load_generator
from procgen.rng import Rng

FIXTURES = Path(__file__).with_name("0.1.0")


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)


def assert_holds(found, expected, where="the file"):
    """Everything that the release read is there, unchanged. Fields may have been added since."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{where} lacks {key}"
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for number, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}[{number}]")
    else:
        assert found == expected, where


def pages_in(name):
    return json.loads((FIXTURES / name).read_text())["pages"]


@pytest.mark.parametrize("name", ["results.json", "guided.cbz", "book.cbz.labels", "pages"])
def test_labels_are_read_as_the_release_read_them(cli, name):
    status, output, _ = cli("convert", name)
    assert status == 0
    assert_holds(json.loads(output)["pages"], pages_in(name if name == "results.json" else f"expected/{name}.json"))


def test_corrections_still_take_the_place_of_detections(cli):
    status, output, _ = cli("detect", "book.cbz", "--labels", "book.cbz.labels")
    corrected, detected = json.loads(output)["pages"]
    assert status == 0 and not detected.get("checked")
    assert_holds([corrected], pages_in("expected/book.cbz.labels.json"))


def test_generating_again_never_changes_finished_shards(cli, tmp_path):
    """The generator's pages change between releases, so it may refuse the folder."""
    cli(*GENERATE.split())
    after = files_in(tmp_path / "pages")
    assert {name: content for name, content in after.items() if name.name != ".lock"} == files_in(FIXTURES / "pages")


def test_an_index_fills_pages_with_its_neighbours(cli):
    with np.load(FIXTURES / "index" / "neighbours.npz") as table:
        names, neighbours = table["names"].tolist(), table["neighbours"]
    first, *others = (scene.name for scene in load_generator("index=index").picker.pick(Rng(0), 4))
    assert others == [names[row] for row in neighbours[names.index(first), :3]]
    assert cli("generate", "out=more", "index=index", "count=1", "style=strip")[0] == 0


@pytest.mark.download
def test_indexing_again_reuses_every_embedding(cli, tmp_path):
    status, _, errors = cli(*INDEX.split())
    assert status == 0 and "4 images, 0 newly embedded" in errors
    with np.load(FIXTURES / "index" / "neighbours.npz") as old, np.load(tmp_path / "index" / "neighbours.npz") as new:
        assert new["neighbours"].tolist() == old["neighbours"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("model", ["fast", "ssd", pytest.param("sam", marks=pytest.mark.download)])
def test_the_same_command_resumes_a_stopped_run_on_the_stored_shards(cli, tmp_path, model):
    def curves():
        return list(csv.DictReader((tmp_path / "run" / "curves.csv").read_text().splitlines()))

    with zipfile.ZipFile(f"run-{model}.zip") as archive:
        archive.extractall()
    (before,) = curves()
    status, _, errors = cli(*train_command(model).split())
    assert status == 0 and "resuming from step 6" in errors, errors
    first, last = curves()
    assert_holds(first, before)
    assert last["step"] == "12" and last["validation"]
    # The fixture's large tensors are zero and pass no gradient, so they stay zero only if they were really loaded.
    weights = load_file(tmp_path / "run" / "best.safetensors").values()
    assert sum(np.count_nonzero(w) for w in weights) < 0.1 * sum(w.size for w in weights)
    assert cli("detect", "book.cbz", "--model", "run")[0] == 0
