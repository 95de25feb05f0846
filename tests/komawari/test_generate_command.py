import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import command, files_in, kill_when, listening_while, wait_for
from PIL import Image

from comicpage.datasets.labelled import read_labelled
from comicpage.io.files import working_in
from comicpage.runtime.engines import sealed_ray_environment
from komawari.cli.main import main

RUN = ("generate", "count=30", "shard_size=4", "seed=7", "style=[strip,manga]")


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    assert main([*RUN, f"out={out}"]) == 0
    assert len(read_labelled(out)) == 30
    return files_in(out)


@pytest.mark.slow
def test_any_number_of_workers_writes_the_same_bytes(cli, tmp_path, reference):
    assert cli(*RUN, "out=頁 (1), b", "workers=2")[0] == 0
    assert files_in(tmp_path / "頁 (1), b") == reference
    assert [path.name for path in tmp_path.iterdir()] == ["頁 (1), b"]


@pytest.mark.slow
def test_a_killed_worker_is_replaced(tmp_path, reference):
    with psutil.Popen(command(*RUN, f"out={tmp_path}", "workers=2"), stderr=subprocess.PIPE, text=True) as run:
        wait_for((tmp_path / "shard-00000").exists, run)
        next(child for child in run.children() if "spawn_main" in " ".join(child.cmdline())).kill()
        assert "a worker was killed" in run.communicate()[1]
    assert run.returncode == 0 and files_in(tmp_path) == reference


@pytest.mark.slow
def test_two_ray_nodes_of_which_one_dies(tmp_path, reference):
    script = Path(__file__).with_name("two_ray_nodes.py")
    subprocess.run([sys.executable, script, tmp_path, *command(*RUN, f"out={tmp_path}", "engine=ray")], check=True)
    assert files_in(tmp_path) == reference


def test_a_local_ray_is_sealed_before_it_starts():
    with sealed_ray_environment():
        assert Path("~/ray_bootstrap_config.yaml").expanduser().read_text() == "{}\n"
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"


@pytest.mark.slow
def test_ray_writes_the_same_bytes_and_listens_only_on_loopback(tmp_path, reference, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    assert listening_while(*RUN, f"out={tmp_path}", "engine=ray", "workers=2") == {"127.0.0.1"}
    assert files_in(tmp_path) == reference


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_bytes(cli, tmp_path, reference):
    out = tmp_path / "out"
    kill_when((out / "shard-00000").exists, *RUN, f"out={out}", "workers=2")
    assert not (out / "shard-00007").exists()
    assert cli(*RUN, f"out={out}")[0] == 0
    assert files_in(out) == reference


@pytest.mark.slow
def test_a_full_disk_leaves_finished_shards_whole(cli, refusal, tmp_path, reference, monkeypatch):
    write = Path.write_bytes

    def filling(path, content):
        if path.name == "00000006.jpg":
            write(path, content[:100])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_bytes", filling)
        assert "shard-00001: cannot write: No space left" in refusal(*RUN, "out=out")
    assert files_in(tmp_path / "out").items() <= reference.items()
    assert len(read_labelled(tmp_path / "out")) == 4
    assert cli(*RUN, "out=out")[0] == 0
    assert files_in(tmp_path / "out") == reference


@pytest.mark.slow
def test_a_folder_holds_one_run(cli, refusal, tmp_path):
    (tmp_path / "art").mkdir()
    Image.new("RGB", (90, 90), "red").save(tmp_path / "art" / "a.png")
    run = ("generate", "out=out", "count=1", "art=art", "style=manga")
    assert cli(*run)[0] == 0
    before = files_in(tmp_path / "out")
    assert "differs in seed" in refusal(*run, "seed=1")
    assert "differs in style" in refusal(*run, "style.manga.bleed=1")
    with working_in(tmp_path / "out"):
        assert "another run is writing" in refusal(*run)
    Image.new("RGB", (90, 90), "blue").save(tmp_path / "art" / "b.png")
    assert "differs in art" in refusal(*run)
    assert "already holds other files" in refusal("generate", "out=art")
    assert files_in(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("cuont=3", "cuont"),
        ("count=0", "count must be"),
        ("count=many", "many"),
        ("style=noir", "style/noir"),
        ("style.manga.bleed=2", "style.manga.bleed must be from 0 to 1"),
        ("style.manga.width=[900,800]", "[low, high]"),
        ("format=zip", "labelled, webdataset, parquet"),
        ("test_count=-1", "0 or more"),
        ("engine=spark", "local or ray"),
        ("art=nowhere", "nowhere: no such folder"),
        ("index=nowhere", "komawari index"),
        ("text=nowhere.txt", "nowhere.txt"),
    ],
)
def test_bad_options_fail_before_any_work(refusal, tmp_path, override, cause):
    assert cause in refusal("generate", "out=out", *["style=manga"] * (override != "style=noir"), override)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("generator", [{"generator": "0123456789abcdef"}, {"version": "0.1.0"}])
def test_another_generators_run_is_not_continued_and_stays_usable(cli, refusal, tmp_path, generator):
    run = ("generate", "out=out", "count=2", "shard_size=1", "style=strip")
    assert cli(*run)[0] == 0
    shutil.rmtree(tmp_path / "out" / "shard-00001")
    record = json.loads((path := tmp_path / "out" / "run.json").read_text())
    del record["config"]["generator"]
    path.write_text(json.dumps(record | {"config": record["config"] | generator}))
    assert "another version of the generator" in refusal(*run)
    assert len(read_labelled(tmp_path / "out")) == 1


def test_a_users_own_style(cli, tmp_path):
    (tmp_path / "mine" / "style").mkdir(parents=True)
    (tmp_path / "mine" / "style" / "tiny.yaml").write_text("tiny:\n  weight: 9\n  width: [200, 200]\n")
    arguments = ("style=[tiny,manga]", "--config-dir", "mine", "style.manga.weight=0", "out=out", "count=3")
    assert cli("generate", *arguments)[0] == 0
    assert {sample.page.width for sample in read_labelled(tmp_path / "out")} == {200}


@pytest.mark.slow
def test_a_sweep_gives_each_run_its_folder(cli, tmp_path):
    assert cli("generate", "-m", "out=out", "count=1", "seed=1,2", "style=strip")[0] == 0
    assert [sample.folder.parent.name for sample in read_labelled(tmp_path / "out")] == ["run-0", "run-1"]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_contact_sheet(cli, pages, tmp_path):
    assert cli("sheet", pages, "-o", "labels.png")[0] == cli("sheet", pages, "-o", "plain.png", "--plain")[0] == 0
    with Image.open(tmp_path / "labels.png") as labels, Image.open(tmp_path / "plain.png") as plain:
        assert labels.size == plain.size and labels.tobytes() != plain.tobytes()


@pytest.mark.parametrize("name", ["index", "generate", "train", "bench"])
def test_help(name):
    shown = subprocess.run(command(name, "--help"), capture_output=True, text=True, check=True).stdout
    assert f"usage: komawari {name}" in shown and "out:" in shown


def test_a_bad_value_in_a_users_style_is_named(refusal, tmp_path):
    (tmp_path / "mine" / "style").mkdir(parents=True)
    (tmp_path / "mine" / "style" / "noir.yaml").write_text("noir:\n  weight:\n")
    assert "style.noir.weight: Incompatible value" in refusal(
        "generate", "out=out", "style=noir", "--config-dir", "mine"
    )
