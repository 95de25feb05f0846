"""Makes the fixtures in 0.1.0/ with that release's own command. They are committed, and never made again.

    python tests/release/make_fixtures.py PATH/TO/RELEASED/komawari OUT

Two things are edited afterwards. The index records its art folder's absolute path, which becomes `art`. And each
resume.pt is tens of megabytes of noise, so its large tensors are zeroed: its keys, shapes, small tensors, optimiser
groups and step stay as the release wrote them, and it compresses to tens of kilobytes.
"""

import json
import shutil
import subprocess
import sys
import time
import urllib.request
import zipfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image

GENERATE = "generate out=pages count=4 shard_size=2 style=manga style.manga.width=[260,260] quality=50"
INDEX = "index art=art out=index clip=quick"
MODELS = {
    "fast": "model.pixels=4096 model.pretrained=false",
    "ssd": "model.pixels=40000 model.pretrained=false",
    "sam": "model.width=64 model.height=64",
}
LARGEST_KEPT = 32  # elements of a tensor


def train_command(model):
    return f"train model={model} {MODELS[model]} data=pages out=run steps=12 save_every=6 batch_size=1 device=cpu"


def correct_first_page(komawari, out):
    """Through the requests that the web page makes: drop a frame, move a corner, add a face, mark it checked."""
    with subprocess.Popen([komawari, "serve", "book.cbz", "--port", "0"], cwd=out, stdout=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().decode().strip()
            ask = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            labels = f"{address}api/{json.load(ask(f'{address}api/book'))['id']}/pages/0/labels"
            body = json.load(ask(labels))
            body["page"]["frames"].pop()
            body["page"]["frames"][0]["corners"][2][1] -= 7
            face = {"category": "face", "bounds": [150, 40, 180, 70], "score": 1}
            body["page"] |= {"boxes": [face], "labelled": ["frame", "face"], "checked": True}
            headers = {"Content-Type": "application/json"}
            ask(urllib.request.Request(labels, json.dumps(body).encode(), headers, method="PUT"))
        finally:
            server.terminate()


def zero_large_tensors(value):
    if isinstance(value, torch.Tensor) and value.numel() > LARGEST_KEPT:
        value.zero_()
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            zero_large_tensors(item)


def stop_half_way(komawari, out, model):
    run = out / "run"
    with subprocess.Popen([komawari, *train_command(model).split()], cwd=out) as training:
        while not (run / "resume.pt").exists():
            assert training.poll() is None
            time.sleep(0.002)
        training.kill()
    state = torch.load(run / "resume.pt", weights_only=True)
    assert state["step"] == 6
    zero_large_tensors(state)
    torch.save(state, run / "resume.pt")
    with zipfile.ZipFile(out / f"run-{model}.zip", "w", zipfile.ZIP_LZMA) as archive:
        for name in ("run.json", "config.yaml", "curves.csv", "resume.pt"):
            archive.write(run / name, f"run/{name}")
    shutil.rmtree(run)


def main(komawari, out):
    def run(command):
        subprocess.run([komawari, *command.split()], cwd=out, check=True)

    (out / "art").mkdir(parents=True)
    (out / "expected").mkdir()
    run(GENERATE)
    images = sorted(out.glob("pages/*/images/*"))
    with zipfile.ZipFile(out / "book.cbz", "w") as book:
        for image in images[:2]:
            book.write(image, image.name)
    run("detect book.cbz --direction rtl --categories frame,text,face,body -o results.json")
    run("detect book.cbz --direction rtl --categories frame,text -o guided.cbz")
    correct_first_page(komawari, out)
    for stored in ("guided.cbz", "book.cbz.labels", "pages"):
        run(f"convert {stored} -o expected/{stored}.json")

    for number, image in enumerate(images):
        Image.open(image).resize((64, 64)).save(out / "art" / f"scene{number}_1.jpg")
    run(INDEX)
    table = dict(np.load(out / "index" / "neighbours.npz"))
    np.savez(out / "index" / "neighbours.npz", **table | {"art": "art"})

    for model in MODELS:
        stop_half_way(komawari, out, model)
    for lock in list(out.rglob(".lock")):
        lock.unlink()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
