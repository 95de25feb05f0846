"""The training loop. A killed run goes on from its last saved step, and ends with the same weights."""

import csv
import hashlib
import io
import logging
import pickle
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from lightning.fabric import Fabric
from torch.utils.data import DataLoader, Dataset

from comicpage.errors import KomawariError, require
from comicpage.files import claim_run, working_in, write_bytes
from comicpage.hardware import cpu_has_bfloat16, keep_freed_memory
from comicpage.labelled import Sample, read_labelled
from comicpage.learner import Batches, Learner
from comicpage.progress import notify, progress
from komawari.models import learner_for, trainable_checkpoint
from komawari.options import TrainOptions
from komawari.training.optimisers import Optimisers, rate_at

FIXED_NORMS_FROM = 0.9  # of the run; a batch holds pages of one shape, and its statistics are not those of all pages
NO_PART_OF_A_RUN = ("out", "cache", "workers", "device", "save_every")


class _Steps(Dataset):
    def __init__(self, batches: Batches, size: int, seed: int) -> None:
        self.batches, self.size, self.seed = batches, size, seed

    def __getitem__(self, step: int) -> dict[str, np.ndarray] | KomawariError:
        cv2.setNumThreads(0)  # OpenCV's thread pool does not survive a fork
        try:
            return self.batches(self.size, np.random.default_rng([self.seed, step]))
        except KomawariError as error:  # raised in a worker, it would come back with a traceback in its message
            return error


@dataclass
class _Record:
    step: int = 0
    best: float = -1.0
    rows: list[dict[str, float]] = field(default_factory=list)


def train(options: TrainOptions) -> float:
    """Returns the best validation figure."""
    torch.manual_seed(options.seed)
    learner = learner_for(options.model)
    init = trainable_checkpoint(options.init, options.model["name"]) if options.init else None
    fabric = _fabric(options.device)
    samples = read_labelled(Path(options.data))
    training, validation = _hold_out(samples, options.validation_pages)
    out = Path(options.out)
    identity = {key: value for key, value in asdict(options).items() if key not in NO_PART_OF_A_RUN}
    with working_in(out):
        claim_run(out, identity | {"data": _fingerprint(samples)})
        keep_freed_memory()
        learner.start_from(init)
        best = _fit(fabric, learner, options, training, validation)
    notify(f"{out / 'best.safetensors'}: validation {best:.3f}")
    return best


def _fabric(device: str) -> Fabric:
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    require(device != "cuda" or torch.cuda.is_available(), "device=cuda, but torch finds no CUDA device")
    cuda = device != "cpu" and torch.cuda.is_available()
    precision: Any = "bf16-mixed" if _has_bfloat16(cuda) else "32-true"
    return Fabric(accelerator="cuda" if cuda else "cpu", devices=1, precision=precision)


def _has_bfloat16(cuda: bool) -> bool:
    return torch.cuda.is_bf16_supported(including_emulation=False) if cuda else cpu_has_bfloat16()


def _hold_out(samples: list[Sample], most: int) -> tuple[list[Sample], list[Sample]]:
    require(len(samples) >= 2, f"{samples[0].folder}: training needs two pages or more, one of them to validate on")
    count = min(most, max(1, len(samples) // 5))
    held = set(np.linspace(0, len(samples) - 1, count).round().astype(int).tolist())
    return [s for i, s in enumerate(samples) if i not in held], [samples[i] for i in sorted(held)]


def _fingerprint(samples: list[Sample]) -> str:
    digest = hashlib.sha256()
    for sample in samples:
        digest.update(ascii(sample.page.name).encode() + b"".join(f.corners.tobytes() for f in sample.page.frames))
    return digest.hexdigest()[:16]


def _fit(
    fabric: Fabric, learner: Learner, options: TrainOptions, training: list[Sample], validation: list[Sample]
) -> float:
    out = Path(options.out)
    cache = Path(options.cache) if options.cache else out / "cache"
    network = fabric.setup_module(learner.network.to(memory_format=torch.channels_last))
    halved = _has_bfloat16(fabric.device.type == "cuda")
    optimisers = Optimisers(learner.network, options.learning_rate, options.matrix_learning_rate, halved)
    record = _resume(out / "resume.pt", learner, optimisers)
    steps = _Steps(learner.batches(training, cache), options.batch_size, options.seed)
    loader = DataLoader(steps, None, sampler=range(record.step, options.steps), num_workers=options.workers)
    seen: dict[str, list[float]] = defaultdict(list)
    with progress("Training", options.steps, record.step) as advance:
        for batch in loader:
            if isinstance(batch, KomawariError):
                raise batch
            torch.manual_seed(options.seed << 32 | record.step)  # dropout, too, must be the same after a resume
            network.train(record.step < FIXED_NORMS_FROM * options.steps)
            losses = learner.losses(network, fabric.to_device(batch))
            network.zero_grad()
            fabric.backward(torch.stack(list(losses.values())).sum())
            norm = torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            require(bool(norm.isfinite()), f"training diverged at step {record.step}; lower the learning rates")
            optimisers.step(rate_at(record.step, options.steps))
            record.step += 1
            for name, loss in losses.items():
                seen[name].append(loss.item())
            advance(1)

            last = record.step == options.steps
            validating = last or record.step % options.validate_every == 0
            if validating or record.step % options.save_every == 0:
                record.rows.append({"step": record.step} | {n: round(float(np.mean(v)), 5) for n, v in seen.items()})
                seen.clear()
                if validating:
                    network.eval()
                    _validate(learner, validation, cache, record, out)
                _save(out, learner, optimisers, record)
    return record.best


def _validate(learner: Learner, validation: list[Sample], cache: Path, record: _Record, out: Path) -> None:
    figure = record.rows[-1]["validation"] = round(learner.validate(validation, cache), 5)
    notify(f"step {record.step}: validation {figure:.3f}")
    if figure >= record.best:
        record.best = figure
        learner.save(out / "best")


def _save(out: Path, learner: Learner, optimisers: Optimisers, record: _Record) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, list(dict.fromkeys([*record.rows[0], "validation"])))
    writer.writeheader()
    writer.writerows(record.rows)
    write_bytes(out / "curves.csv", table.getvalue().encode())
    file = io.BytesIO()
    torch.save({"network": learner.network.state_dict(), "optimisers": optimisers.state_dict(), **asdict(record)}, file)
    write_bytes(out / "resume.pt", file.getvalue())


def _resume(path: Path, learner: Learner, optimisers: Optimisers) -> _Record:
    if not path.exists():
        return _Record()
    try:
        state: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
        learner.network.load_state_dict(state.pop("network"))
        optimisers.load_state_dict(state.pop("optimisers"))
    except (RuntimeError, KeyError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise KomawariError(f"{path}: is damaged; delete it to start this run again") from error
    notify(f"resuming from step {state['step']}")
    return _Record(**state)
