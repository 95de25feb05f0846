"""Pages drawn with Pillow alone, so that the models meet something that our generator did not make."""

import contextlib
import io
import json
import random
import shutil
import subprocess
import sys
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np
import psutil
from PIL import Image, ImageDraw

from comicnet.checkpoints import read_safetensors_description
from comicpage import Frame, Page
from comicpage.formats.results import from_json
from comicpage.geometry import box_corners
from comicpage.metrics.frames import score_page
from komawari.models.table import learner_for

FIVE = [(50, 60, 420, 400), (438, 60, 750, 400), (50, 424, 750, 720), (50, 744, 330, 1080), (348, 744, 750, 1080)]

QUICK_JAVA = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")  # a short run never repays the optimising compiler
# The quickest run there is. `ssd` writes no ONNX, SGD orthogonalises nothing, and Hydra composes one style, not all.
LEAST_TRAINING = (
    "train", "model=ssd", "model.pixels=16384", "model.pretrained=false", "steps=1", "batch_size=1", "optimiser=sgd",
    "style=strip", "device=cpu",
)  # fmt: skip


def box(*bounds):
    return Frame(box_corners(bounds))


def draw_person(draw, x, y, size, colour, pen=2):
    draw.rounded_rectangle(
        (x - 0.8 * size, y + 0.5 * size, x + 0.8 * size, y + 2.6 * size), size / 2, colour, "black", pen
    )
    draw.ellipse((x - 0.6 * size, y - 0.7 * size, x + 0.6 * size, y + 0.7 * size), "bisque", "black", pen)
    for side in (-0.25, 0.25):
        draw.circle((x + side * size, y - 0.1 * size), 0.07 * size, "black")


def draw_balloon(draw, x, y, size=60):
    draw.ellipse((x - 1.3 * size, y - 0.8 * size, x + 1.3 * size, y + 0.8 * size), "white", "black", 2)
    draw.text((x, y), "WHAT A\nFINE DAY!", "black", anchor="mm", align="center", font_size=size / 3)


def draw_page(boxes=FIVE, size=(800, 1140), paper="white", pen=3, sparse=False):
    rng = random.Random(0)
    image = Image.new("RGB", size, paper)
    for x0, y0, x1, y1 in boxes:
        width, height = x1 - x0, y1 - y0
        art = Image.new("RGB", (width, height), "white" if sparse else tuple(rng.randint(150, 235) for _ in "rgb"))
        draw = ImageDraw.Draw(art)
        unit = min(width, height)
        if not sparse:
            draw.ellipse((-0.3 * width, 0.65 * height, 1.1 * width, 1.8 * height), "olivedrab", "black", 2)
            draw_balloon(draw, 0.6 * width, 0.2 * height, unit / 6)
        colour = "white" if sparse else tuple(rng.randint(30, 220) for _ in "rgb")
        draw_person(
            draw, width * rng.uniform(0.3, 0.6), 0.55 * height, unit / (9 if sparse else 6), colour, max(1, pen - 1)
        )
        draw.rectangle((0, 0, width - 1, height - 1), None, "black", pen)
        image.paste(art, (x0, y0))
    return image


def assert_frames(found, boxes, least=0.93):
    score = score_page(Page(found.width, found.height, [box(*bounds) for bounds in boxes]), found)
    assert score.found == len(boxes)
    assert score.ious.min() >= least, score.ious
    assert score.in_order


def assert_epub_valid(path):
    checker = Path(shutil.which("epubcheck")).resolve()
    check = subprocess.run(
        [*["java", *QUICK_JAVA, "-jar"] * (checker.suffix == ".jar"), checker, path], capture_output=True
    )
    assert check.returncode == 0 and b"0 warnings" in check.stdout, check


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def command(*arguments):
    return [sys.executable, "-P", "-m", "komawari", *map(str, arguments)]


def wait_for(ready, process):
    while not ready():
        assert process.poll() is None, "it ended too soon"
        time.sleep(0.01)


def kill_when(ready, *arguments):
    """Start a command, and kill it without warning once `ready()`."""
    with subprocess.Popen(command(*arguments)) as process:
        try:
            wait_for(ready, process)
        finally:
            process.kill()


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def write_zip(path, entries, method=zipfile.ZIP_DEFLATED):
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(path, "w", method) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return path


def write_folder(path, entries):
    for name, content in entries:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def pages_in(output):
    return from_json(json.loads(output), Path())


def complaints(errors):
    """The lines of standard error that name a failure, and are no mere notice."""
    return [line for line in errors.splitlines() if line.startswith("komawari: ")]


def tile(level, kind="PNG", **options):
    """A tiny page of one grey level, by which it is known again."""
    return encoded(Image.new("L", (24, 32), level), kind, **options)


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    return write_zip(io.BytesIO(), entries, method).getvalue()


def names_in(output):
    return [page["name"] for page in json.loads(output)["pages"]]


def listening_while(*arguments):
    """Run a command to a good end, and return the addresses on which it or its children listened."""
    addresses = set()
    with psutil.Popen(command(*arguments)) as run:
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                connections = [c for process in (run, *run.children(recursive=True)) for c in process.net_connections()]
                addresses |= {c.laddr.ip.removeprefix("::ffff:") for c in connections if c.status == psutil.CONN_LISTEN}
            time.sleep(0.3)
    assert run.returncode == 0
    return addresses


def torch_predictor(checkpoint):
    """`fast` run by torch. `komawari.load` would export it to ONNX first."""
    learner = learner_for({"name": "fast"} | read_safetensors_description(checkpoint)[1])
    learner.start_from(checkpoint)
    learner.network.eval()
    return learner.torch_predictor()


def draw_heap():
    """A page of frames thrown on top of each other, which nobody could be sure of."""
    corners = np.random.default_rng(2).integers(0, (500, 800), (14, 2)).tolist()
    return draw_page([(x, y, x + 300, y + 300) for x, y in corners])
