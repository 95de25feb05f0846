import csv

import pytest
import yaml
from helpers import LEAST_TRAINING, listening_while

pytestmark = pytest.mark.slow

TINY = (*LEAST_TRAINING, "-m")


def ranking(out):
    return list(csv.DictReader((out / "ranking.csv").read_text().splitlines()))


def assert_two_runs(out):
    assert sorted((row["run"], row["options"], row["note"]) for row in ranking(out)) == [
        ("run-0", "seed=1", ""),
        ("run-1", "seed=2", ""),
    ]
    for number, run in enumerate(("run-0", "run-1"), 1):
        assert yaml.safe_load((out / run / "config.yaml").read_text())["seed"] == number
        assert {"best.safetensors", "curves.csv"} < {path.name for path in (out / run).iterdir()}
        assert b"validation" in next((out / run / "tensorboard").iterdir()).read_bytes()
    assert (out / "ranking.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_launchers(cli, pages, tmp_path, launcher):
    status, output, _ = cli(*TINY, f"data={pages}", "out=out", "seed=1,2", f"hydra/launcher={launcher}")
    assert status == 0 and "--model out/run-" in output
    assert_two_runs(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_the_ray_launcher_listens_only_on_loopback(pages, tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    assert listening_while(*TINY, f"data={pages}", f"out={tmp_path}", "seed=1,2", "hydra/launcher=ray") == {"127.0.0.1"}
    assert_two_runs(tmp_path)


def test_a_failed_run_is_ranked_last_and_loses_no_other_and_another_sweep_is_refused(cli, refusal, pages, tmp_path):
    (tmp_path / "empty").mkdir()
    assert cli(*TINY, f"data=empty,{pages}", "out=out")[0] == 1
    good, failed = ranking(tmp_path / "out")
    assert (good["rank"], good["run"], failed["rank"]) == ("1", "run-1", "")
    assert failed["note"].startswith("failed: empty: holds no")
    assert "differs in data" in refusal(*TINY, f"data={pages}", "out=out")


def test_optuna_maximises_and_goes_on_after_a_failure(cli, pages, tmp_path):
    (tmp_path / "empty").mkdir()
    search = ("hydra/sweeper=optuna", "hydra.sweeper.n_trials=5", "hydra.sweeper.n_jobs=1")
    assert cli(*TINY, *search, f"data=empty,{pages}", "out=out", "learning_rate=interval(1e-4,1e-3)")[0] == 1
    rows = ranking(tmp_path / "out")
    assert len(rows) == 5 and rows[0]["validation"] and rows[-1]["note"]
    best = yaml.safe_load((tmp_path / "out" / ".sweep" / "optimization_results.yaml").read_text())["best_value"]
    assert best == pytest.approx(float(rows[0]["validation"]), abs=1e-3)


@pytest.mark.download
def test_runs_share_one_feature_cache(cli, pages, tmp_path):
    options = ("model=sam", "model.width=64", "model.height=64", "steps=1", "batch_size=1", "model.loss=l1,l2")
    options += ("style=strip", "optimiser=sgd")
    assert cli("train", "-m", *options, f"data={pages}", "out=out")[0] == 0
    assert len(list(tmp_path.glob("out/cache/*/*"))) == 6 and not list(tmp_path.glob("out/*/cache"))
