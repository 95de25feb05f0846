"""Makes the shipped `fast`: OUT/fast.safetensors, and OUT/fast.onnx in INT8. The same command resumes.

python -m recipes.fast.make TEACHER SCENES CHARACTERS PAGES OUT

recipes/README.md names the inputs.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from comicpage.datasets.labelled import read_labelled
from comicpage.io.files import write_bytes
from komawari.cli.main import main as komawari
from recipes.fast.distil import distil
from recipes.fast.label import Labeller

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
        _run("generate", *art, f"out={out / 'plain'}", f"count={4 if self.tiny else 1200}", "seed=7")
        distil(self.teacher, latest := out / "distilled", 2 if self.tiny else 3400, [out / "plain", out / "real"])
        size = "steps=2 batch_size=1 workers=0 validation_pages=2" if self.tiny else "validation_pages=24"
        for stage, (sees_real, options) in STAGES.items():
            real = [f"real={out / 'real'}", f"people={out / 'art.json'}"] * sees_real
            settings = dict(option.split("=") for option in f"{EVERY_STAGE} {options} {size}".split())
            _run("train", f"init={latest}", f"out={out / stage}", *art, *real, *map("=".join, settings.items()))
            latest = out / stage
        for suffix in (".safetensors", ".onnx"):
            write_bytes(out / f"fast{suffix}", (latest / f"best{suffix}").read_bytes())


def _run(*arguments: str) -> None:
    if status := komawari(list(arguments)):
        raise SystemExit(status)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("teacher")
    for name in ("scenes", "characters", "pages", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--labels", type=Path, default=Recipe.labels, help="where the teachers' labels are kept")
    parser.add_argument("--tiny", action="store_true", help="take a few steps of each stage, to try the recipe out")
    Recipe(**vars(parser.parse_args())).make()
