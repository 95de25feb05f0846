"""Hydra sweeps. Every run is checked before the first starts, and one that fails costs no other."""

import itertools
import os
import shutil
import tempfile
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from comicnet.migrations import upgraded_run
from comicpage.errors import KomawariError, first_line, require
from comicpage.io.files import claim_run, read_json, working_in, write_json
from comicpage.runtime.engines import ray_session
from comicpage.runtime.progress import notify
from komawari.jobs.options import NO_PART_OF_A_RUN, TrainOptions
from komawari.jobs.overrides import Invocation, alternatives, key_of, literal, options_of
from komawari.training.ranking import Run, rank_runs

FAILED = -1.0  # below every real metric. Optuna would stop at a run that raised
MAX_CHECKED_RUNS = 64  # runs; of a larger sweep each value is checked once
OUTCOME = "outcome.json"


@dataclass
class _Job:
    """One run. A launcher may carry it to another process or machine, so it reports back in a file."""

    work: Callable[[Any], float | None]
    swept: set[str]

    def __call__(self, config: DictConfig) -> float:
        hydra = HydraConfig.get()
        differing = [word.lstrip("+~").replace("'", "") for word in hydra.overrides.task if key_of(word) in self.swept]
        run = Run(hydra.job.num, differing, error="it was stopped")
        outcome = Path(hydra.runtime.output_dir, OUTCOME)
        write_json(outcome, asdict(run))
        notify(f"{run.name}: {' '.join(differing)}")
        try:
            options = options_of(config)
            if isinstance(options, TrainOptions):
                options.cache = options.cache or str(Path(options.out, "cache"))
            options.out = options.out and str(Path(options.out, run.name))
            run.metric, run.error = self.work(options), None
        except Exception as error:
            if not isinstance(error, KomawariError | OSError):
                traceback.print_exc()
            run.error = first_line(error)
            notify(f"komawari: {run.name}: {run.error}")
        write_json(outcome, asdict(run))
        return FAILED if run.metric is None else run.metric


def run_sweep(invocation: Invocation, work: Callable[[Any], float | None]) -> int:
    first = invocation.configs([alternatives(override)[0] for override in invocation.overrides])
    if not first:
        return 0
    invocation.check_installed()
    hydra = first[1]
    listed = [f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items()]
    choices = {key_of(override): alternatives(override) for override in listed + invocation.overrides}
    out = _check_runs(invocation, list(choices.values()))
    job = _Job(work, {key for key, values in choices.items() if len(values) > 1})
    with ExitStack() as stack:
        if out:
            stack.enter_context(working_in(out))
            own = {key: values for key, values in choices.items() if not key.startswith("hydra")}
            identity = {"sweep": invocation.command} | {k: v for k, v in own.items() if k not in NO_PART_OF_A_RUN}
            claim_run(out, identity, upgraded_run)
        folder = out.absolute() / ".sweep" if out else Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.rmtree(folder, ignore_errors=True)
        overrides = [*invocation.overrides, f"hydra.sweep.dir={literal(folder)}", *_for_optuna(hydra, choices)]
        if hydra.runtime.choices["hydra/launcher"] == "ray":  # it takes a Ray that is running, and ours stays private
            start = OmegaConf.to_container(hydra.launcher.ray.init, resolve=True) or {}
            stack.enter_context(ray_session(os.cpu_count() or 1, **{k: v for k, v in start.items() if v}))  # type: ignore
        try:
            invocation.run(lambda config: job(config), overrides, "--multirun")
        finally:
            runs = [Run(**read_json(path)) for path in folder.glob(f"*/{OUTCOME}")]
            if out and runs and invocation.command == "train":
                rank_runs(runs, out)
    return int(any(run.error for run in runs))


def _check_runs(invocation: Invocation, choices: list[list[str]]) -> Path | None:
    """Compose and check the runs, and return their `out`."""
    runs = [list(run) for run in itertools.islice(itertools.product(*choices), MAX_CHECKED_RUNS + 1)]
    if len(runs) > MAX_CHECKED_RUNS:
        runs = [[values[turn % len(values)] for values in choices] for turn in range(max(map(len, choices)))]
    outs = {options_of(configs[0]).out for configs in map(invocation.configs, runs) if configs}
    require(len(outs) == 1, "out: a sweep takes one folder, and gives each run its own inside it")
    return Path(out) if (out := outs.pop()) else None


def _for_optuna(hydra: Any, given: dict[str, list[str]]) -> list[str]:
    """Higher is better here. And with a seed, the same command proposes the same runs, so it resumes."""
    if hydra.runtime.choices["hydra/sweeper"] != "optuna":
        return []
    wanted = {"hydra.sweeper.direction": "maximize"}
    if hydra.sweeper.sampler.get("seed", 0) is None:
        wanted["hydra.sweeper.sampler.seed"] = "0"
    return [f"{key}={value}" for key, value in wanted.items() if key not in given]
