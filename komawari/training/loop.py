"""The training loop. A killed run goes on from its last saved step, and ends with the same weights."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.fabric import Fabric
from omegaconf import OmegaConf
from torch.utils.data import DataLoader

from comicnet.learner import DIFFICULTY, Learner
from comicnet.photometric import photometric_jitter
from comicpage.errors import KomawariError, require
from comicpage.io.files import scratch_for, working_in, write_bytes
from comicpage.runtime.memory import keep_freed_memory
from comicpage.runtime.progress import notify, progress
from komawari.generating import build_generator
from komawari.jobs.options import TrainOptions
from komawari.models.table import learner_for
from komawari.training.average import WeightAverage, float_weights
from komawari.training.data import Split, Steps, mixed_in, own_pages, with_parts
from komawari.training.devices import has_bfloat16, launch, wants_cuda
from komawari.training.echo import Echo
from komawari.training.identity import as_begun, claim, own_options, start_of
from komawari.training.metrics import scorable, validate
from komawari.training.optimisers import OPTIMISERS
from komawari.training.record import RunState, TensorBoardLog
from komawari.training.stream import REPLAY_WINDOW, PageStream
from procgen.encoding import PageEncoder


def train(options: TrainOptions) -> float:
    """Returns the best validation figure."""
    torch.manual_seed(options.seed)
    options = with_parts(as_begun(options))
    learner, out = learner_for(options.model), Path(options.out)
    learner.metric = options.metric or learner.metric
    cuda = wants_cuda(options.device, options.devices)
    encoder = PageEncoder(build_generator(options), options.quality) if options.streams else None
    stream = PageStream(encoder, options.replay) if encoder else None
    init = start_of(options)
    with working_in(out), _scratch_in(out) as scratch:
        own = own_pages(options, learner.categories, stream, scratch)
        require(
            bool(scorable(own.validation, learner.metric)),
            f"{options.validation or options.data}: no validation page labels frames, as {learner.metric} needs",
        )
        learner.start_from(init)
        claim(options, own, stream)
        write_bytes(out / "config.yaml", OmegaConf.to_yaml(own_options(options)).encode())
        mix = mixed_in(options, learner.categories, scratch)
        learner.adapt_to(own.labelled | (mix.labelled if mix else set()))
        best = launch(_fit, cuda, options.devices, learner, options, own, stream, mix)
        if init and init.parent != out:
            _compare(learner, init, options, {"your": own, "the mixed-in": mix})
    notify(f"{out / 'best.safetensors'}: {learner.metric} {best:.3f} on {len(own.validation)} held-out pages")
    return best


@contextmanager
def _scratch_in(out: Path) -> Iterator[Path]:
    """Not the system's temporary folder, which may be memory, and where nobody would clear up after a kill."""
    (scratch := scratch_for(out / "labels")).mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _cache(options: TrainOptions) -> Path:
    return Path(options.cache) if options.cache else Path(options.out, "cache")


def _compare(learner: Learner, init: Path, options: TrainOptions, splits: dict[str, Split | None]) -> None:
    """Print what fine-tuning has gained, and what it has forgotten."""
    learner.network.eval()
    for name, split in splits.items():
        if split:
            metrics = []
            for checkpoint in (init, Path(options.out, "best.safetensors")):
                learner.start_from(checkpoint)
                metrics.append(validate(learner, split.validation, _cache(options)))
            pages = f"{len(split.validation)} of {name} pages"
            print(f"{learner.metric} on {pages}, held out: {metrics[0]:.3f} before, {metrics[1]:.3f} after")


def seed_step(seed: int, step: int, rank: int) -> None:
    """Seed dropout, so that it is the same after a resume. On a processor, torch keeps only a seed's low 32 bits."""
    torch.manual_seed(int(np.random.SeedSequence([seed, step, rank]).generate_state(1)[0]))


def set_training(network: torch.nn.Module, fixed_norms: bool) -> None:
    """Only batch norms go into eval mode: cuDNN refuses the backward pass of an LSTM that is in it."""
    for module in network.modules():
        module.training = not (fixed_norms and isinstance(module, torch.nn.BatchNorm2d))


def _on_device(fabric: Fabric, loader: Iterable[Any]) -> Iterator[tuple[dict[str, torch.Tensor], list[int]]]:
    for loaded in loader:
        if isinstance(loaded, KomawariError):
            raise loaded
        yield fabric.to_device(loaded[0]), loaded[1]


def _fit(
    fabric: Fabric, learner: Learner, options: TrainOptions, own: Split, stream: PageStream | None, mix: Split | None
) -> float:
    keep_freed_memory()
    out, cache, leading = Path(options.out), _cache(options), fabric.is_global_zero
    network = fabric.setup_module(learner.network.to(memory_format=torch.channels_last))
    rates = options.learning_rate, options.matrix_learning_rate
    optimisers = OPTIMISERS[options.optimiser](learner.network, *rates, has_bfloat16(fabric.device.type == "cuda"))
    blends = options.init and options.keep_init and not learner.has_untrained_parts
    start = deepcopy(float_weights(learner.network)) if blends else None
    record = RunState.resume(out, learner, optimisers)
    if record.step and leading:
        notify(f"resuming from step {record.step}")
    average = WeightAverage(learner.network, options.average, record.average)
    batches_of = partial(learner.batches, cache=None if stream else cache)
    others = batches_of(mix.training) if mix else None
    steps = Steps(batches_of, stream or batches_of(own.training), others, options, fabric.global_rank)
    echo = Echo(options.echo)
    orders = steps.orders(echo.draws(record.step, options.steps), record.difficulties)
    loader = DataLoader(
        steps, None, sampler=orders, num_workers=options.workers, pin_memory=fabric.device.type == "cuda"
    )
    seen: dict[str, list[float]] = defaultdict(list)

    def log_and_save(validating: bool) -> None:
        row = {"step": record.step} | {name: round(float(np.mean(values)), 5) for name, values in seen.items()}
        if validating:
            network.eval()
            with average.applied(start, options.keep_init):
                row["validation"] = round(validate(learner, own.validation, cache), 5)
                notify(f"step {record.step}: validation {row['validation']:.3f}")
                if row["validation"] >= record.best:
                    record.best = row["validation"]
                    learner.save(out / "best", own.validation + (mix.validation if mix else []))
        record.rows.append(row)
        record.save(out, learner, optimisers)
        board.catch_up(record)

    fabric.barrier()  # every process has resumed before the first saves again
    with ExitStack() as stack:
        if leading:
            board = stack.enter_context(closing(TensorBoardLog(out)))
            board.catch_up(record)
            # The start stays the best until a step beats it.
            if options.init and not record.rows and not learner.has_untrained_parts:
                log_and_save(True)
            advance = stack.enter_context(progress("Training", options.steps, record.step))
        for (batch, fresh), draw in echo.play(_on_device(fabric, loader), record.step, options.steps):
            seed_step(options.seed, record.step, fabric.global_rank)
            if draw is None:
                batch = batch | {"pixels": photometric_jitter(batch["pixels"])}
            # A batch holds pages of one shape, so its statistics are not those of all pages.
            set_training(network, fixed_norms=record.step >= options.fixed_norms_from * options.steps)
            losses = learner.losses(network, batch)
            difficulty = losses.pop(DIFFICULTY, torch.ones(len(fresh)))
            terms = torch.stack(list(losses.values()))
            network.zero_grad()
            fabric.backward(terms.sum())
            norm = torch.nn.utils.clip_grad_norm_(network.parameters(), optimisers.max_gradient_norm)
            optimisers.step(record.step, options.steps)
            average.update(record.step)
            # Only now, since reading a value makes the processor wait for the GPU.
            require(bool(norm.isfinite()), f"training diverged at step {record.step}; lower the learning rates")
            if draw is not None:
                record.difficulties[draw] = list(zip(fresh, difficulty.tolist(), strict=False))
                record.difficulties.pop(draw - REPLAY_WINDOW - echo.span - 1, None)
            record.step += 1
            if not leading:
                continue
            for name, term in zip(losses, terms.tolist(), strict=True):
                seen[name].append(term)
            advance(1)
            validating = record.step == options.steps or record.step % options.validate_every == 0
            if validating or record.step % options.save_every == 0:
                log_and_save(validating)
                seen.clear()
    fabric.barrier()
    return record.best
