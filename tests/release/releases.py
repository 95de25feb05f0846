"""The releases, and the commands with which each wrote the fixtures in the folder of its name."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).parent
SMALL = "style=manga style.manga.width=[260,260] quality=50"
INDEX = "index art=art out=index clip=quick"
LIBRARY = "library shelf library --categories frame,text --workers 1"
BENCH = "bench data=pages models=[results.json] out=bench"
PROBES = HERE / "probes"  # the pages on which each release's checkpoints were run
CHECKPOINTS = {  # and what each was asked for, as far as the release had it
    "fast.onnx": "frame,text,face,body",
    "fast.safetensors": "frame,text,face,body",
    "ssd.safetensors": "frame,text,face,body",
    "sam.safetensors": "frame",
}
MODELS = {
    "fast": "model=fast model.pixels=4096 model.pretrained=false data=pages",
    "ssd": "model=ssd model.pixels=40000 model.pretrained=false data=pages",
    "sam": "model=sam model.width=64 model.height=64 data=pages",
}
STREAM = f"model.pixels=4096 model.pretrained=false data=generated {SMALL} validation_pages=2 average=0.9 echo=2"


@dataclass(frozen=True)
class Release:
    name: str
    commit: str
    steps: int  # of each training run, which was stopped half way
    runs: dict[str, str]
    sets: dict[str, str] = field(default_factory=dict)  # options of `generate`, by its `out`
    outputs: dict[str, str] = field(default_factory=dict)  # commands, by the file or folder that they wrote

    @property
    def folder(self):
        return HERE / self.name

    def train(self, run):
        steps = f"steps={self.steps} save_every={self.steps // 2}"
        return f"train {self.runs[run]} out=run {steps} batch_size=1 device=cpu"

    def generate(self, out):
        return f"generate out={out} {self.sets[out]}"

    def weights(self, name):
        """A shipped checkpoint's bytes. They are too large to keep twice, so they come from git."""
        command = ["git", "-C", HERE, "show", f"{self.commit}:komawari/weights/{name}"]
        return subprocess.run(command, capture_output=True, check=True).stdout


ALL = "detect book.cbz --direction rtl --categories frame,text,face,body"
FIRST = Release(
    "0.1.0",
    "20ad298",
    12,
    MODELS,
    {"pages": f"count=4 shard_size=2 {SMALL}"},
    {
        "results.json": f"{ALL} -o results.json",
        "guided.cbz": "detect book.cbz --direction rtl --categories frame,text -o guided.cbz",
    },
)
SECOND = Release(
    "0.2.0",
    "28f4391",
    4,
    MODELS | {"sweep": f"-m seed=3 {STREAM}"},
    FIRST.sets
    | {
        "tars": f"count=2 shard_size=1 format=webdataset art=art panels=art style.manga.real_art=0.5 {SMALL}",
        "parts": f"count=1 validation_count=1 test_count=1 format=parquet {SMALL}",
    },
    FIRST.outputs
    | {
        "words.json": "detect lettered.jpg --read-text -o words.json",
        "words.txt": "convert words.json -o words.txt",
        "strip.json": "detect slices --strip --categories frame,text -o strip.json",
        "coco.json": "convert results.json --format coco -o coco.json",
        "kumiko.json": "convert results.json --format kumiko -o kumiko.json",
        "manga109.xml": "convert results.json -o manga109.xml",
        "book.epub": "convert results.json --images book.cbz -o book.epub",
        "screen.pdf": "convert results.json --images book.cbz --screen 100x140 -o screen.pdf",
        "screen.cbz": "convert results.json --images book.cbz --screen 100x140 -o screen.cbz",
        "pictures.json": "convert book.cbz.labels -o pictures.json --overlay overlays --crops crops",
        "sheet.jpg": "sheet parts/test --plain -o sheet.jpg",
    }
    | {
        kind: f"convert book.cbz.labels --format {kind} -o {kind}"
        for kind in ("labelled", "yolo", "yolo-segment", "manga109-set")
    },
)
RELEASES = (FIRST, SECOND)
