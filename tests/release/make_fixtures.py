"""Makes the newest release's fixtures with that release's own command. They are committed, and never made again.

    python tests/release/make_fixtures.py PATH/TO/RELEASED/komawari

Some are edited afterwards. The absolute paths in the index and in the library's errors become relative. And resume.pt,
sam's cached features and its export are megabytes of noise, so their large tensors are zeroed: keys, shapes, graphs,
small tensors, optimiser groups and steps stay as the release wrote them, and each compresses to kilobytes.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from pathlib import Path

import numpy as np
import onnx
import torch
from PIL import Image
from releases import BENCH, CHECKPOINTS, INDEX, LIBRARY, PROBES, RELEASES
from safetensors.numpy import load_file, save_file

RELEASE = RELEASES[-1]
OUT = RELEASE.folder
LARGEST_KEPT = 32  # elements of a tensor
NOT_LABELS = (
    "results.json",
    "words.json",
    "strip.json",
    "pictures.json",
    ".txt",
    ".epub",
    ".pdf",
    ".jpg",
    "screen.cbz",
)


def run(command):
    subprocess.run([sys.argv[1], *command.split()], cwd=OUT, check=True)


def make_inputs():
    run(RELEASE.generate("pages"))
    images = sorted(OUT.glob("pages/*/images/*"))
    with zipfile.ZipFile(OUT / "book.cbz", "w") as book:
        for image in images[2:]:
            book.write(image, image.name)
    for folder in ("art", "slices", "shelf/series", "expected"):
        (OUT / folder).mkdir(parents=True)
    credits = ["file,author,licence"]
    for number, image in enumerate(images):
        Image.open(image).resize((64, 64)).save(OUT / "art" / f"scene{number}_1.jpg")
        credits.append(f"scene{number}_1.jpg,Komawari,CC0")
    (OUT / "art" / "credits.csv").write_text("\n".join(credits) + "\n")
    with Image.open(PROBES / "drawn.png") as drawn:
        drawn.crop((0, 400, 800, 740)).convert("L").save(OUT / "lettered.jpg", quality=50)
        for number, rows in enumerate(np.array_split(np.asarray(drawn.reduce(3)), 2)):
            Image.fromarray(rows).save(OUT / "slices" / f"{number}.jpg", quality=50)
    shutil.copy(OUT / "book.cbz", OUT / "shelf" / "series" / "one.cbz")
    (OUT / "shelf" / "broken.cbz").write_bytes(b"no archive")


def correct_first_page():
    """By the web page's requests: turn the book, drop a frame, move a corner, add a face, mark the page checked."""
    command = [sys.argv[1], "serve", "book.cbz", "--port", "0"]
    with subprocess.Popen(command, cwd=OUT, stdout=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().decode().strip()
            ask = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            book = f"{address}api/{json.load(ask(f'{address}api/book'))['id']}"

            def put(path, body):
                headers = {"Content-Type": "application/json"}
                ask(urllib.request.Request(f"{book}/{path}", json.dumps(body).encode(), headers, method="PUT"))

            put("direction", {"direction": "rtl"})
            body = json.load(ask(f"{book}/pages/0/labels"))
            body["page"]["frames"].pop()
            body["page"]["frames"][0]["corners"][2][1] -= 7
            face = {"category": "face", "bounds": [150, 40, 180, 70], "score": 1}
            body["page"] |= {"boxes": [face], "labelled": ["frame", "face"], "checked": True}
            put("pages/0/labels", body)
        finally:
            server.terminate()


def write_outputs():
    for out in RELEASE.sets.keys() - {"pages"}:
        run(RELEASE.generate(out))
    for command in RELEASE.outputs.values():
        run(command)
    for stored in ("book.cbz.labels", *RELEASE.sets, *RELEASE.outputs):
        if not stored.endswith(NOT_LABELS):
            run(f"convert {stored} -o expected/{stored}.json")
    assert subprocess.call([sys.argv[1], *LIBRARY.split()], cwd=OUT) == 1  # for the broken book
    for path in (path for path in (OUT / "library").rglob("*") if path.is_file()):
        path.write_bytes(path.read_bytes().replace(f"{OUT.resolve()}/".encode(), b""))
    run(BENCH)
    (OUT / "bench" / "report.html").unlink()  # nothing reads it


def make_index():
    run(INDEX)
    table = dict(np.load(OUT / "index" / "neighbours.npz"))
    np.savez(OUT / "index" / "neighbours.npz", **table | {"art": "art"})


def run_checkpoints():
    with tempfile.TemporaryDirectory() as folder:
        for name, categories in CHECKPOINTS.items():
            (path := Path(folder, name)).write_bytes(RELEASE.weights(name))
            run(f"detect {PROBES} --model {path} --categories {categories} --direction ltr -o expected/{name}.json")


def zero_large_tensors(value):
    if isinstance(value, torch.Tensor) and value.numel() > LARGEST_KEPT:
        value.zero_()
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            zero_large_tensors(item)


def pack(folder, name, *patterns):
    with zipfile.ZipFile(OUT / name, "w", zipfile.ZIP_LZMA) as archive:
        for path in sorted(path for pattern in patterns for path in folder.rglob(pattern)):
            archive.write(path, path.relative_to(OUT))
    shutil.rmtree(folder)


def stop_half_way(name):
    folder = OUT / "run"
    with subprocess.Popen([sys.argv[1], *RELEASE.train(name).split()], cwd=OUT) as training:
        while not (path := next(folder.glob("**/resume.pt"), None)):
            assert training.poll() is None
            time.sleep(0.005)
        training.kill()
    state = torch.load(path, weights_only=True)
    assert state["step"] == RELEASE.steps // 2
    zero_large_tensors(state)
    torch.save(state, path)
    for cached in folder.glob("cache/*/*.safetensors"):
        save_file({key: np.zeros_like(array) for key, array in load_file(cached).items()}, cached)
    pack(folder, f"run-{name}.zip", "run.json", "config.yaml", "curves.csv", "resume.pt", "cache/*/*")


def export_models():
    run("export --model fast -o export-fast")
    assert (OUT / "export-fast" / "model.onnx").read_bytes() == RELEASE.weights("fast.onnx")
    (OUT / "export-fast" / "model.onnx").unlink()
    run("export --model sam -o export-sam")
    for name in ("encoder.onnx", "decoder.onnx"):
        model = onnx.load(path := OUT / "export-sam" / name)
        for tensor in model.graph.initializer:
            if np.prod(tensor.dims) > LARGEST_KEPT:
                zeros = np.zeros_like(onnx.numpy_helper.to_array(tensor))
                tensor.CopyFrom(onnx.numpy_helper.from_array(zeros, tensor.name))
        onnx.save(model, path)
    pack(OUT / "export-sam", "export-sam.zip", "encoder.onnx", "decoder.onnx")


def main():
    OUT.mkdir()
    make_inputs()
    correct_first_page()
    write_outputs()
    run_checkpoints()
    make_index()
    for name in RELEASE.runs:
        stop_half_way(name)
    export_models()
    for lock in list(OUT.rglob(".lock")):
        lock.unlink()


if __name__ == "__main__":
    main()
