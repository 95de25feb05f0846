"""Makes the shipped OUT/fast.safetensors, OUT/layout.onnx, and OUT/fast.onnx of both. The same command resumes.

python -m recipes.fast.make TEACHER SCENES CHARACTERS PAGES OUT

recipes/README.md names the inputs.
"""

import argparse
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from comicnet.checkpoints import save_weights
from comicnet.fast.config import NAME
from comicpage.datasets.labelled import read_labelled
from comicpage.io.files import write_bytes
from komawari.cli.main import main as komawari
from komawari.models.table import Checkpoint
from recipes.fast.distil import distil
from recipes.fast.label import Labeller
from recipes.layout.make import make_head

LABELS = Path(__file__).with_name("labels")
HELD_OUT = ("dark_mysteries", "outer_space_01", "wow_comics_02")  # books of PAGES, on which recipes are compared
EVERY_STAGE = "preset=standard data=generated model.box_head=centres fixed_norms_from=0 validate_every=1000000"
# Each goes on from the end of the one before: whether it sees the real pages, and its options.
STAGES = {
    "heads": (False, "seed=61 steps=260 batch_size=6 replay=0 learning_rate=2e-3 matrix_learning_rate=8e-4"),
    "whole": (
        True,
        "seed=62 steps=3000 batch_size=6 replay=0.34 learning_rate=1e-3 matrix_learning_rate=7e-4 average=0.995 "
        "reprints=0.28 workers=1",
    ),
    "long": (
        True,
        "seed=63 steps=9600 batch_size=8 replay=0.4 learning_rate=1.2e-3 matrix_learning_rate=9e-4 average=0.997 "
        "reprints=0.25 style.manga.weight=4.8 workers=1",
    ),
}
# The layout head learns from pages that the network has not seen: whether they hold real ones, and their options.
HEAD_PAGES = {
    "unseen": (False, "seed=71 count=2500 style.manga.weight=4.8 split=test"),
    "mixed": (True, "seed=72 count=3500 style.manga.weight=4.8 split=all reprints=0.3"),
}


@dataclass
class Recipe:
    teacher: str
    scenes: Path
    characters: Path
    pages: Path
    out: Path
    labels: Path = LABELS
    tiny: bool = False  # a few steps of each stage, and no OWL-ViT: for trying the recipe out

    def make(self) -> None:
        out, labeller = self.out, Labeller(self.teacher, self.labels, owl=not self.tiny)
        labeller.pages([s for s in read_labelled(self.pages) if s.folder.name not in HELD_OUT], out / "real")
        labeller.art(self.scenes, out / "art.json")
        art = [f"art={self.scenes}", f"characters={self.characters}", "split=train"]
        real, people = f"real={out / 'real'}", f"people={out / 'art.json'}"
        _run("generate", *art, f"out={out / 'plain'}", f"count={4 if self.tiny else 1200}", "seed=7")
        distil(self.teacher, latest := out / "distilled", 2 if self.tiny else 3400, [out / "plain", out / "real"])
        size = "steps=2 batch_size=1 workers=0 validation_pages=1" if self.tiny else "validation_pages=24"
        for stage, (sees_real, options) in STAGES.items():
            settings = f"{EVERY_STAGE} {options} {size}".split()
            _run("train", f"init={latest}", f"out={out / stage}", *art, *[real, people] * sees_real, *settings)
            latest = end_of(out / stage)
        write_bytes(out / "fast.safetensors", latest.read_bytes())
        for name, (sees_real, options) in HEAD_PAGES.items():
            settings = options.split() + ["count=4", "split=all"] * self.tiny
            _run("generate", *art, people, *[real] * sees_real, f"out={out / name}", *settings)
        make_head(out / "fast.safetensors", [out / name for name in HEAD_PAGES], out, self.tiny)


def end_of(run: Path) -> Path:
    """Write a run's last moving average as a checkpoint. Its `best` may be its start, by the luck of a few pages."""
    learner, state = (
        Checkpoint.read(run / "best.safetensors").learner(),
        torch.load(run / "resume.pt", "cpu", weights_only=True),
    )
    learner.network.load_state_dict(state["network"] | state["average"])
    save_weights(end := run / "end.safetensors", learner.network, NAME, asdict(learner.config))
    return end


def _run(command: str, *options: str) -> None:
    """Of two options with one name, the later holds."""
    if status := komawari([command, *{option.partition("=")[0]: option for option in options}.values()]):
        raise SystemExit(status)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("teacher")
    for name in ("scenes", "characters", "pages", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--labels", type=Path, default=Recipe.labels, help="where the teachers' labels are kept")
    parser.add_argument("--tiny", action="store_true", help="take a few steps of each stage, to try the recipe out")
    Recipe(**vars(parser.parse_args())).make()
