"""What the examples share: reading COCO, training for a given CPU time, and writing COCO results.

Nothing here imports Komawari. A detector of your own is a subclass of `Detector`, handed to `main`.
"""

import argparse
import json
import math
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
from PIL import Image, ImageOps
from torch import Tensor, nn
from torchvision.transforms import v2

CATEGORIES = ("frame", "text", "face", "body")  # Komawari's COCO files number them from 1, as `labels` does here
BACKBONE = "resnet18.a1_in1k"
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
LEAST_SCORE, MOST_BOXES = 0.001, 300  # average precision gains from faint boxes too
SAVE_EVERY = 60  # CPU seconds
CPU_INFO = Path("/proc/cpuinfo")
BFLOAT16 = CPU_INFO.exists() and "avx512_bf16" in CPU_INFO.read_text()  # emulated, it is slower than float32

Objects = dict[str, Tensor]  # of one image: `boxes` (n, 4) as x0, y0, x1, y1 in pixels, `labels`, and if found `scores`


@dataclass
class Page:
    path: Path
    image_id: int
    size: tuple[int, int]
    objects: Objects

    def image(self) -> Image.Image:
        return ImageOps.exif_transpose(Image.open(self.path)).convert("RGB")

    def input_size(self, pixels: int) -> tuple[int, int]:
        """Its shape at that area, in multiples of 32."""
        scale = math.sqrt(pixels / math.prod(self.size))
        return 32 * max(2, round(self.size[0] * scale / 32)), 32 * max(2, round(self.size[1] * scale / 32))


class Detector(nn.Module):
    """Images are (batch, 3, height, width), from 0 to 1."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.resnet = timm.create_model(BACKBONE, pretrained=pretrained, features_only=True, out_indices=(2, 3, 4))

    def adapt_to(self, pages: list[Page], pixels: int) -> None:
        """Called once, before the first step."""

    def loss(self, images: Tensor, truth: list[Objects]) -> Tensor:
        raise NotImplementedError

    def detect(self, image: Tensor) -> Objects:
        raise NotImplementedError


def mixed_precision() -> torch.autocast:
    """For convolutions only: bfloat16 cannot tell pixel 300 from 301."""
    return torch.autocast("cpu", torch.bfloat16, BFLOAT16)


def read_pages(root: Path) -> list[Page]:
    """Every folder below `root` that has `annotations.json` and `images/`."""
    pages = []
    for file in sorted(root.rglob("annotations.json")):
        coco, rows = json.loads(file.read_bytes()), defaultdict(list)
        names = {category["id"]: category["name"] for category in coco["categories"]}
        for record in coco["annotations"]:
            if (name := names[record["category_id"]]) in CATEGORIES and not record.get("iscrowd"):
                x, y, width, height = record["bbox"]
                rows[record["image_id"]].append((x, y, x + width, y + height, CATEGORIES.index(name) + 1))
        for image in coco["images"]:
            own = torch.tensor(rows[image["id"]], dtype=torch.float).reshape(-1, 5)
            path, size = file.parent / "images" / image["file_name"], (image["width"], image["height"])
            pages.append(Page(path, image["id"], size, {"boxes": own[:, :4], "labels": own[:, 4].long()}))
    if not pages:
        sys.exit(f"{root}: holds no annotations.json with pages; `komawari generate` makes some")
    return pages


def augmented(page: Page, size: tuple[int, int]) -> tuple[Tensor, Objects]:
    """A random crop at that size, perhaps mirrored, in other colours."""
    whole = torch.tensor(page.size)
    kept = whole * (1 - 0.3 * torch.rand(1) * torch.rand(2))
    start = (whole - kept) * torch.rand(2)
    x0, y0, x1, y1 = torch.cat([start, (start + kept).minimum(whole)]).tolist()
    image = page.image().resize(size, Image.Resampling.BILINEAR, (x0, y0, x1, y1))
    corners = (page.objects["boxes"].reshape(-1, 2, 2) - start) / kept
    boxes = corners.clamp(0, 1)
    shown = boxes.diff(dim=1).prod(2)[:, 0] > 0.3 * corners.diff(dim=1).prod(2)[:, 0]
    if torch.rand(1) < 0.5:
        image, boxes[..., 0] = ImageOps.mirror(image), 1 - boxes[..., 0].flip(1)
    image = v2.RandomGrayscale(0.2)(v2.ColorJitter(0.3, 0.3, 0.3)(image))
    boxes = (boxes * torch.tensor(size)).flatten(1)
    return v2.functional.pil_to_tensor(image) / 255, {"boxes": boxes[shown], "labels": page.objects["labels"][shown]}


def batch_of(pages: list[Page], count: int, pixels: int) -> tuple[Tensor, list[Objects]]:
    """`pages` are sorted by shape, so that neighbours can share one size."""
    middle, reach = random.randrange(len(pages)), max(count, len(pages) // 40)
    chosen = random.choices(pages[max(0, middle - reach) : middle + reach], k=count)
    images, truth = zip(*(augmented(page, pages[middle].input_size(pixels)) for page in chosen), strict=True)
    return torch.stack(images).contiguous(memory_format=torch.channels_last), list(truth)


def train(kind: type[Detector], data: Path, out: Path, **options: Any) -> None:
    pages = sorted(read_pages(data), key=lambda page: page.size[0] / page.size[1])
    options |= {"detector": kind.__name__, "pages": len(pages)}
    fresh = {"options": options, "step": 0, "seconds": 0.0}
    state: dict[str, Any] = torch.load(out, weights_only=True) if out.exists() else fresh
    if state["options"] != options:
        sys.exit(f"{out}: holds another run, of {state['options']}; choose another file")
    torch.manual_seed(options["seed"])
    detector = kind(options["pretrained"] and not state["step"])
    detector.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(detector.parameters(), weight_decay=0.05, fused=True)
    if state["step"]:
        detector.load_state_dict(state["detector"])
        optimiser.load_state_dict(state["optimiser"])
        print(f"resuming from step {state['step']}")
    else:
        detector.adapt_to(pages, options["pixels"])
    budget, saved, losses = 60 * options["minutes"], state["seconds"], []
    started = time.process_time() - state["seconds"]
    while (share := state["seconds"] / budget) < 1:
        random.seed(f"{options['seed']} {state['step']}")
        torch.manual_seed(random.getrandbits(32))
        optimiser.param_groups[0]["lr"] = options["learning_rate"] * min(1, (share + 1e-3) / 0.03, (1 - share) / 0.6)
        for layer in detector.modules():  # a batch has pages of one shape, so the end is trained as it will be run
            layer.training = share < 0.9 or not isinstance(layer, nn.BatchNorm2d)
        loss = detector.loss(*batch_of(pages, options["batch_size"], options["pixels"]))
        optimiser.zero_grad()
        loss.backward()
        if not nn.utils.clip_grad_norm_(detector.parameters(), 5).isfinite():
            sys.exit(f"training diverged at step {state['step']}; lower --learning-rate")
        optimiser.step()
        losses.append(loss.item())
        state |= {"step": state["step"] + 1, "seconds": time.process_time() - started}
        if state["seconds"] >= min(saved + SAVE_EVERY, budget):
            state |= {"detector": detector.state_dict(), "optimiser": optimiser.state_dict()}
            write_whole(out, partial(torch.save, state))
            print(f"step {state['step']}, {state['seconds'] / 60:.1f} minutes: loss {sum(losses) / len(losses):.3f}")
            saved, losses = state["seconds"], []


@torch.no_grad()
def predict(kind: type[Detector], checkpoint: Path, data: Path, out: Path) -> None:
    if out.suffix != ".json" or out.name == "annotations.json":
        sys.exit(f"{out}: name a .json file, other than a set's annotations.json")
    state, detector, records = torch.load(checkpoint, weights_only=True), kind(False).eval(), []
    if state["options"]["detector"] != kind.__name__:
        sys.exit(f"{checkpoint}: holds a {state['options']['detector']}, not a {kind.__name__}")
    detector.load_state_dict(state["detector"])
    for page in read_pages(data):
        size = page.input_size(state["options"]["pixels"])
        found = detector.detect(v2.functional.pil_to_tensor(page.image().resize(size, Image.Resampling.BILINEAR)) / 255)
        corners = (found["boxes"].reshape(-1, 2, 2) / torch.tensor(size)).clamp(0, 1) * torch.tensor(page.size)
        boxes = torch.cat([corners[:, 0], corners[:, 1] - corners[:, 0]], 1).double().round(decimals=2)
        image = {"image_id": page.image_id, "file_name": page.path.relative_to(data).as_posix()}
        records += [
            image | {"category_id": label, "bbox": box, "score": round(score, 5)}
            for box, label, score in zip(
                boxes.tolist(), *(found[key].tolist() for key in ("labels", "scores")), strict=True
            )
        ]
    write_whole(out, lambda scratch: scratch.write_text(json.dumps(records)))


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """A run that is killed leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write(scratch := path.with_name(f".{path.name}.partial"))
    scratch.replace(path)


def positive(kind: type) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (value := kind(text)) > 0:
            raise argparse.ArgumentTypeError("must be above 0")
        return value

    return number


def main(kind: type[Detector], arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=kind.__doc__)
    commands = parser.add_subparsers(required=True)
    training = commands.add_parser("train", help="train on labelled pages; the same command resumes")
    training.add_argument("data", type=Path)
    training.add_argument("out", type=Path, help="the checkpoint")
    training.add_argument("--minutes", type=positive(float), default=40, help="of CPU time, summed over threads")
    training.add_argument("--pixels", type=positive(int), default=160_000, help="the area at which a page is seen")
    training.add_argument("--batch-size", type=positive(int), default=4)
    training.add_argument("--learning-rate", type=positive(float), default=1e-3)
    training.add_argument("--seed", type=int, default=0)
    training.add_argument("--no-pretrained", dest="pretrained", action="store_false", help="download no weights")
    training.set_defaults(command=train)
    predicting = commands.add_parser("predict", help="write COCO results for labelled pages")
    for name in ("checkpoint", "data", "out"):
        predicting.add_argument(name, type=Path)
    predicting.set_defaults(command=predict)
    options = vars(parser.parse_args(arguments))
    try:
        options.pop("command")(kind, **options)
    except OSError as error:
        sys.exit(str(error))
