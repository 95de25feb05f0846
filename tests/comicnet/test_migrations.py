"""The table itself. tests/release opens the releases' own files through it."""

import json
from dataclasses import fields
from importlib.metadata import version

from comicnet.migrations import ADDED, upgraded_config, upgraded_run
from komawari.jobs.options import PageOptions, TrainOptions
from komawari.jobs.overrides import Invocation, alternatives, compose, key_of
from komawari.training.identity import as_begun


def test_each_row_names_an_option_of_today_once():
    options = {"train": {f.name for f in fields(TrainOptions)}, "pages": {f.name for f in fields(PageOptions)}}
    for model in ("fast", "ssd", "sam"):
        options[model] = compose("train", [f"model={model}", "data=.", "out=."]).model.keys()
    assert all(option in options[owner] for owner, option, _ in ADDED)
    assert len({row[:2] for row in ADDED}) == len(ADDED)


def test_only_what_is_absent_is_filled_in():
    assert upgraded_config("sam", {"pixels": 4096, "head": "mlp"}) == {"pixels": 4096, "head": "mlp", "neck": "small"}
    run = upgraded_run({"model": {"name": "ssd", "face_weight": 0}, "echo": None, "average": 0.5})
    assert (run["echo"], run["average"], run["model"]["face_weight"], run["model"]["body_weight"]) == (1, 0.5, 0, 0.2)
    assert upgraded_run(run) == run


def test_a_sweep_from_a_checkpoint_gains_the_overrides_that_init_now_implies():
    overrides = Invocation.of("train", ["-m", "init=ssd", "seed=1,2"]).overrides
    today = {"sweep": "train"} | {key_of(override): alternatives(override) for override in overrides}
    assert upgraded_run({key: value for key, value in today.items() if not key.endswith("_weight")}) == today
    plain = {"sweep": "train", "model": ["model=ssd"], "seed": ["seed=1", "seed=2"]}
    assert upgraded_run(plain) == plain


def test_only_another_releases_run_keeps_its_values_in_place_of_todays_defaults(tmp_path, capsys):
    def begun(release, *overrides):
        config = {"model": {"name": "ssd", "pixels": 50_000}, "steps": 150, "mix": None, "data": "a hash"} | release
        (tmp_path / "run.json").write_text(json.dumps({"format_version": 1, "config": config}))
        options = as_begun(compose("train", ["init=ssd", "data=.", f"out={tmp_path}", *overrides]))
        return options.steps, options.mix, options.model["pixels"], options.data

    assert begun({}) == (150, None, 50_000, ".") and "steps=150" in capsys.readouterr().err
    assert begun({"release": "0.2.9"}, "steps=7", "model.pixels=60000") == (7, None, 60_000, ".")
    today = compose("train", ["init=ssd", "data=.", "out=."])
    assert begun({"release": version("komawari")}) == (today.steps, today.mix, today.model["pixels"], ".")
