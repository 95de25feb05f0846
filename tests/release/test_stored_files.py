"""What users stored with each release opens whole. releases.py and make_fixtures.py say how each fixture was made."""

import csv
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import FIVE, assert_frames, draw_page, files_in
from release.releases import BENCH, INDEX, LIBRARY, RELEASES, SECOND
from safetensors.numpy import load_file

import komawari
from komawari.generating import load_generator
from procgen.rng import Rng

since_the_second = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)


def each(names_of):
    """Run a test for each release, and each of these names of its own."""
    cases = [
        pytest.param(release, name, id=f"{release.name}-{name}", marks=[pytest.mark.download] * (name == "sam"))
        for release in RELEASES
        for name in names_of(release)
    ]
    return pytest.mark.parametrize(("release", "name"), cases)


@pytest.fixture(autouse=True)
def stored(release, tmp_path):
    shutil.copytree(release.folder, tmp_path, dirs_exist_ok=True)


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


def pages_in(path):
    return json.loads(Path(path).read_text())["pages"]


def labels_of(release):
    """Its own results, and all of which `expected/` holds what the release read."""
    read = [path.stem for path in (release.folder / "expected").iterdir() if (release.folder / path.stem).exists()]
    return sorted({*read, *(name for name in release.outputs if name.endswith(".json"))})


@each(labels_of)
def test_labels_are_read_as_the_release_read_them(cli, release, name):
    status, output, errors = cli("convert", name)
    assert status == 0, errors
    expected = Path("expected", f"{name}.json")
    assert_holds(json.loads(output)["pages"], pages_in(expected if expected.exists() else name))


@each(lambda release: release.outputs)
def test_the_same_command_knows_an_output_as_ours_or_leaves_it_whole(cli, release, tmp_path, name):
    """An output without a checksum may have been edited, so it may need --force."""
    before = files_in(tmp_path)
    status, _, errors = cli(*release.outputs[name].split())
    if status:
        assert "--force" in errors and files_in(tmp_path) == before, errors
        status, _, errors = cli(*release.outputs[name].split(), "--force")
    assert status == 0, errors


def test_corrections_still_take_the_place_of_detections(cli):
    status, output, _ = cli("detect", "book.cbz", "--labels", "book.cbz.labels")
    corrected, detected = json.loads(output)["pages"]
    assert status == 0 and not detected.get("checked")
    assert_holds([corrected], pages_in("expected/book.cbz.labels.json"))


@since_the_second
def test_the_direction_that_was_set_for_a_book_holds(cli):
    settings = Path("book.cbz.labels", "book.json")
    for direction in ("rtl", "ltr"):  # the lettering shows only one of them
        settings.write_text(settings.read_text().replace("rtl", direction))
        assert (
            json.loads(cli("detect", "book.cbz", "--labels", "book.cbz.labels")[1])["pages"][1]["direction"]
            == direction
        )


@since_the_second
def test_stored_words_give_the_same_transcript(cli):
    assert cli("convert", "words.json", "--format", "transcript")[:2] == (0, Path("words.txt").read_text())
    assert "FINE DAY" in Path("words.txt").read_text()


@since_the_second
def test_a_library_is_brought_up_to_date(cli):
    before, result = json.loads(Path("library/summary.json").read_text()), pages_in("library/series/one.json")
    assert_holds(json.loads(cli("convert", "library/series/one.json")[1])["pages"], result)
    status, _, errors = cli(*LIBRARY.split())
    after = json.loads(Path("library/summary.json").read_text())
    assert status == 1 and after["failed"] == before["failed"] == ["broken.cbz"], errors
    assert before.keys() <= after.keys() and after["pages"] == before["pages"] == 2
    for old, new in zip(before["results"], after["results"], strict=True):
        assert old.keys() <= new.keys() and (old["book"], old["result"]) == (new["book"], new["result"])
    assert [page["name"] for page in pages_in("library/series/one.json")] == [page["name"] for page in result]


@since_the_second
def test_bench_scores_stored_results_as_it_did(cli):
    before = json.loads(Path("bench/bench.json").read_text())["results"]["pages"]["results.json"]
    assert cli(*BENCH.split())[0] == 0
    after = json.loads(Path("bench/bench.json").read_text())["results"]["pages"]["results.json"]
    assert before.keys() <= after.keys() and before["page"]["IoU"] > 0
    assert {name: after["page"][name] for name in before["page"]} == pytest.approx(before["page"])
    assert after["AP50"] == pytest.approx(before["AP50"])


@each(lambda release: release.sets)
def test_another_generators_set_is_refused_and_left_whole(refusal, release, tmp_path, name):
    assert "another version of the generator" in refusal(*release.generate(name).split())
    after = {path: content for path, content in files_in(tmp_path / name).items() if path.name != ".lock"}
    assert after == files_in(release.folder / name)


def test_an_index_fills_pages_with_its_neighbours(cli):
    with np.load("index/neighbours.npz") as table:
        names, neighbours = table["names"].tolist(), table["neighbours"]
    first, *others = (scene.name for scene in load_generator("index=index").picker.pick(Rng(0), 4))
    assert others == [names[row] for row in neighbours[names.index(first), :3]]
    assert cli("generate", "out=more", "index=index", "count=1", "style=strip")[0] == 0


@pytest.mark.download
def test_indexing_again_reuses_every_embedding(cli, release, monkeypatch):
    monkeypatch.setattr("komawari.index.people.PLACES", ("a room",))  # 100 fewer prompts to embed
    status, _, errors = cli(*INDEX.split())
    assert status == 0 and "4 images, 0 newly embedded" in errors
    with np.load(release.folder / "index" / "neighbours.npz") as old, np.load("index/neighbours.npz") as new:
        assert new["neighbours"].tolist() == old["neighbours"].tolist()


@since_the_second
def test_an_export_of_fast_runs_and_is_known_as_ours(cli, released):
    released("fast.onnx").rename("export-fast/model.onnx")
    assert_frames(komawari.load("export-fast").detect(draw_page()), FIVE)
    assert cli("export", "-o", "export-fast")[0] == 0


@pytest.mark.slow
@since_the_second
def test_an_export_of_sam_runs(cli):
    """Its weights are zeroed, so it finds nothing."""
    zipfile.ZipFile("export-sam.zip").extractall()
    prepared = komawari.load("export-sam").prepare(draw_page())
    assert prepared.embedding(0)["embedding"].shape == (1, 33, 23, 576)
    frame = prepared.query(200, 200)
    assert frame is None or frame.corners.shape == (4, 2)


@pytest.mark.slow
@each(lambda release: release.runs)
def test_the_same_command_resumes_a_stopped_run(cli, release, name):
    zipfile.ZipFile(f"run-{name}.zip").extractall()
    run = next(Path("run").glob("**/resume.pt")).parent

    def curves():
        return list(csv.DictReader((run / "curves.csv").read_text().splitlines()))

    (before,), record, cache = curves(), (run / "run.json").read_bytes(), files_in(run / "cache")
    status, _, errors = cli(*release.train(name).split())
    assert status == 0 and f"resuming from step {release.steps // 2}" in errors, errors
    first, last = curves()
    assert_holds(first, before)
    assert last["step"] == str(release.steps) and last["validation"]
    assert (run / "run.json").read_bytes() == record  # or the next resume would take it for one of today's
    assert cache.items() <= files_in(run / "cache").items() and bool(cache) == ((release, name) == (SECOND, "sam"))
    # The fixture's large tensors are zero and pass no gradient, so they stay zero only if they were really loaded.
    weights = load_file(run / "best.safetensors").values()
    assert sum(np.count_nonzero(w) for w in weights) < 0.1 * sum(w.size for w in weights)
    assert (run / "best.onnx").exists() == (name in ("fast", "sweep"))
    assert cli("detect", "book.cbz", "--model", run)[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "differing"), [("seed=1", "seed"), ("echo=3", "echo"), ("model.face_weight=1", "model")]
)
def test_a_stopped_run_still_refuses_other_options(refusal, release, option, differing):
    zipfile.ZipFile("run-ssd.zip").extractall()
    assert f"differs in {differing};" in refusal(*release.train("ssd").split(), "style=strip", option)


@pytest.mark.slow
@since_the_second
def test_a_run_that_began_from_the_shipped_fast_resumes_though_that_has_another_trunk_now(cli, release, released):
    zipfile.ZipFile("run-fast.zip").extractall()
    record = Path("run/run.json")
    record.write_text(record.read_text().replace('"init": null', '"init": "fast"'))
    Path("run/best.safetensors").write_bytes(released("fast.safetensors").read_bytes())
    status, _, errors = cli(*release.train("fast").split(), "init=fast", "preset=standard")
    assert status == 0 and "resuming from step" in errors and "model.trunk=resnet18" in errors, errors


@pytest.mark.slow
@since_the_second
def test_a_run_that_began_from_shipped_weights_resumes_from_that_releases_file(cli, release, released):
    zipfile.ZipFile("run-ssd.zip").extractall()
    command = (*release.train("ssd").split(), "style=strip", f"init={released('ssd.safetensors')}")
    status, _, errors = cli(*command)
    assert status == 1 and "differs in init;" in errors
    record = Path("run/run.json")
    record.write_text(record.read_text().replace('"init": null', '"init": "ssd"'))
    status, _, errors = cli(*command)
    assert status == 0 and "resuming from step" in errors, errors
