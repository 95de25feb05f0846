"""Runs the commands that take Hydra overrides."""

from pathlib import Path
from typing import Any

from comicpage.runtime.progress import notify
from komawari.jobs.options import BenchOptions, GenerateOptions, TrainOptions
from komawari.jobs.overrides import Invocation, options_of


def run_job(command: str, arguments: list[str]) -> int:
    invocation = Invocation.of(command, arguments)
    if invocation.sweeping:
        from komawari.jobs.sweeps import run_sweep

        return run_sweep(invocation, dispatch)
    if configs := invocation.configs(invocation.overrides):
        invocation.check_installed()
        dispatch(options_of(configs[0]))
    return 0


def dispatch(options: Any) -> float | None:
    if isinstance(options, TrainOptions):
        from komawari.training.loop import train

        return train(options)
    if isinstance(options, GenerateOptions):
        from komawari.generating import generate

        generate(options)
    elif isinstance(options, BenchOptions):
        from komawari.bench.run import bench

        bench(options)
    else:
        from komawari.index.build import build_index

        report = build_index(Path(options.art), Path(options.out), options.clip.architecture, options.clip.repository)
        notify(f"{options.out}: {report.images} images, {report.embedded} newly embedded, {report.skipped} skipped")
    return None
