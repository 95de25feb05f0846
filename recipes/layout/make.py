"""Trains the layout head on what a `fast` network makes of labelled pages that it has not learnt from.

python -m recipes.layout.make CHECKPOINT OUT LABELLED...

It writes OUT/layout.onnx, and OUT/fast.onnx, which is the network with that head.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from comicnet.fast.export import network_to_onnx
from comicnet.layout.export import to_onnx
from comicnet.runtime import open_session
from comicpage.datasets.labelled import Sample, read_labelled
from comicpage.io.files import write_bytes
from comicpage.runtime.progress import progress
from komawari.models.table import Checkpoint, trainable_checkpoint
from recipes.layout.examples import Examples
from recipes.layout.orders import order_examples
from recipes.layout.train import train_head

VIEWS = 2  # of each page


def make_head(checkpoint: Path, sets: list[Path], out: Path, tiny: bool = False) -> None:
    learner, samples = Checkpoint.read(checkpoint).learner(), [s for root in sets for s in read_labelled(root)]
    samples = [samples[number] for number in np.random.default_rng(0).permutation(len(samples))]
    network = network_to_onnx(learner.network, learner.calibration(sample.pixels() for sample in samples))
    views = [view_examples(network.SerializeToString(), learner.config.pixels, samples, n) for n in range(VIEWS)]
    orders = list(order_examples([sample.page for sample in samples], np.random.default_rng(0)))
    learner.head = out / "layout.onnx"
    write_bytes(learner.head, to_onnx(train_head(views, orders, 0 if tiny else 1)))
    learner.export(out / "fast.onnx", pages=(sample.pixels() for sample in samples))


def view_examples(network: bytes, area: int, samples: list[Sample], seed: int) -> Examples:
    """From one random view of each page."""
    session, examples, rng = open_session(network), Examples(), np.random.default_rng(seed)
    torch.manual_seed(seed)
    with progress("Making examples", len(samples)) as advance:
        for sample in samples:
            examples.add(sample, lambda pages: session.run(None, {"pages": pages}), area, rng)
            advance(1)
    return examples


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    torch.set_num_threads(1)  # its tensors are small
    make_head(trainable_checkpoint(sys.argv[1]), list(map(Path, sys.argv[3:])), Path(sys.argv[2]))
