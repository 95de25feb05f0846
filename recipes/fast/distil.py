"""Teaches MobileNetV4 to stand in for the trunk of a trained `fast`, whose later layers are kept as they are.

The trunk is read only through six 1x1 convolutions. The student gets its own, and learns to match their outputs on
crops of pages.
"""

from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from comicnet.checkpoints import save_weights
from comicnet.fast.config import NAME
from comicnet.fast.learner import FastLearner
from comicnet.fast.network import FrameNet
from comicnet.tiling import tile_size
from comicnet.transforms import random_view
from comicpage.datasets.labelled import Sample, read_labelled
from comicpage.runtime.memory import keep_freed_memory
from comicpage.runtime.progress import notify
from komawari.models.table import Checkpoint, trainable_checkpoint
from komawari.training.echo import Echo
from komawari.training.optimisers import muon_and_adamw
from komawari.training.record import RunState

# Each layer that reads the trunk: which of its three outputs, and the layer's weight in the loss.
READERS = {
    "from_4": (0, 0.6),
    "from_8": (1, 1),
    "context.0": (2, 1),
    "boxes.from_4": (0, 0.1),
    "boxes.across.0": (1, 0.7),
    "boxes.trunk.0": (2, 1),
}
CROP, CROPS = 192, 10  # pixels a side, and crops in a batch
ECHO = Echo(3)  # the teacher costs as much as a step
LEARNING_RATE, SAVE_EVERY = 4e-3, 100


def readings(network: FrameNet, pages: Tensor) -> dict[str, Tensor]:
    features = network.trunk(pages)
    return {name: network.get_submodule(name)(features[level]) for name, (level, _) in READERS.items()}


def crop_of(sample: Sample, area: int, rng: np.random.Generator) -> np.ndarray:
    size = np.maximum(tile_size(round(area * rng.uniform(0.75, 1.6)), sample.page.width, sample.page.height), CROP)
    pixels, _ = random_view(sample.pixels(), sample.page, (int(size[0]), int(size[1])), rng, upside_down=0)
    x, y = rng.integers(-CROP // 4, size - CROP * 3 // 4).clip(0, size - CROP)  # or margins would be rare
    return pixels[y : y + CROP, x : x + CROP]


def student_of(teacher: FastLearner) -> FastLearner:
    student = FastLearner(replace(teacher.config, trunk="mobilenetv4"))
    student.network.trunk.load_imagenet()
    own = tuple(f"{name}." for name in ("trunk", *READERS))
    kept = {name: weight for name, weight in teacher.network.state_dict().items() if not name.startswith(own)}
    student.network.load_state_dict(kept, strict=False)
    for name, weight in student.network.named_parameters():
        weight.requires_grad_(name not in kept)
    for name in READERS:  # so that each starts at the teacher's scale
        for part, share in ((f"{name}.1.weight", 0.5), (f"{name}.1.bias", 1)):
            student.network.get_parameter(part).data = share * teacher.network.get_parameter(part).data
    return student


def distil(model: str, out: Path, steps: int, sets: list[Path]) -> None:
    """Write OUT/best.safetensors. Each labelled set gives an equal share of the crops. The same call resumes."""
    torch.manual_seed(0)
    keep_freed_memory()
    pools = list(map(read_labelled, sets))
    teacher = Checkpoint.read(trainable_checkpoint(model)).learner()
    student = student_of(teacher)
    teacher.network.eval().to(memory_format=torch.channels_last)
    student.network.to(memory_format=torch.channels_last)
    optimisers = muon_and_adamw(student.network, LEARNING_RATE, LEARNING_RATE)
    record, errors = RunState.resume(out, student, optimisers), defaultdict(list)

    @torch.no_grad()
    def lesson(draw: int) -> tuple[Tensor, dict[str, Tensor]]:
        rng = np.random.default_rng(draw)
        samples = [pool[rng.integers(len(pool))] for pool in (pools * CROPS)[:CROPS]]
        crops = np.stack([crop_of(sample, teacher.config.pixels, rng) for sample in samples])
        pages = torch.from_numpy(crops).permute(0, 3, 1, 2).float()
        return pages, readings(teacher.network, pages)

    for (pages, wanted), _ in ECHO.play(map(lesson, ECHO.draws(record.step, steps)), record.step, steps):
        found = readings(student.network, pages)
        losses = {
            name: (found[name] - want).square().mean() / want.var((0, 2, 3)).mean() for name, want in wanted.items()
        }
        student.network.zero_grad()
        torch.stack([READERS[name][1] * loss for name, loss in losses.items()]).sum().backward()
        optimisers.step(record.step, steps)
        record.step += 1
        for name, loss in losses.items():
            errors[name].append(loss.item())
        if record.step % SAVE_EVERY == 0 or record.step == steps:
            record.rows.append({"step": record.step} | {n: round(float(np.mean(errors.pop(n))), 4) for n in READERS})
            record.save(out, student, optimisers)
            notify(str(record.rows[-1]))
    save_weights(out / "best.safetensors", student.network, NAME, asdict(student.config))
