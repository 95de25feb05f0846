import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import kill_when
from loky import ProcessPoolExecutor
from PIL import Image

from komawari.cli.main import main
from komawari.generating import load_generator
from komawari.index.store import NeighbourTable
from procgen.art import in_split
from procgen.render.backdrops import draw_place
from procgen.rng import Rng

QUICK = ("index", "clip=quick")
NOTE_IMPORTS = """
import os, sys

def note(event, arguments):
    if event == "import" and arguments[0] in ("torch", "faiss"):
        open(f"{os.getpid()}.{arguments[0]}", "w").close()

sys.addaudithook(note)
"""


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """Two families of pictures, drawn places and noise, with an index of them."""
    root = tmp_path_factory.mktemp("indexed")
    (root / "art").mkdir()
    for number in range(24):
        Image.fromarray(draw_place(Rng(number), 224, 224)).save(root / "art" / f"place{number}_1.png")
        noise = np.random.default_rng(number).integers(0, 256, (64, 64, 3), np.uint8)
        Image.fromarray(noise).save(root / "art" / f"noise{number}_1.png")
    arguments = (*QUICK, f"art={root / 'art'}", f"out={root / 'index'}")
    kill_when(lambda: any(root.glob("index/embeddings/*.npz")), *arguments)
    saved = set(root.glob("index/embeddings/*.npz"))
    assert main(list(arguments)) == 0
    assert saved < set(root.glob("index/embeddings/*.npz")) and len(list(root.glob("index/embeddings/*.npz"))) == 3
    return root


def test_a_page_is_filled_with_one_image_and_its_nearest_neighbours(indexed):
    table = NeighbourTable.load(indexed / "index")
    picker = load_generator(f"index={indexed / 'index'}").picker
    for seed in range(10):
        first, *others = (scene.name for scene in picker.pick(Rng(seed), 6))
        assert others == table.names[table.neighbours[table.names.tolist().index(first), :5]].tolist()
        assert first not in others and {name[:5] for name in others} == {first[:5]}


def test_neighbours_stay_inside_the_split(indexed):
    picker = load_generator(f"index={indexed / 'index'}", "split=test").picker
    assert all(in_split(scene.name, "test") for seed in range(10) for scene in picker.pick(Rng(seed), 12))


def test_a_second_run_embeds_only_new_files_and_names_broken_ones(cli, refusal, indexed, tmp_path):
    shutil.copytree(indexed, tmp_path, dirs_exist_ok=True)
    pixels, _ = load_generator("style=western", "style.western.splash=1", "style.western.figures=[0,1]").page(2)
    Image.fromarray(pixels).save(tmp_path / "art" / "person.JPG")
    (tmp_path / "art" / "broken.png").write_bytes(b"not a picture")
    assert "run `komawari index`" in refusal("generate", "out=out", "art=art", "index=index")
    status, _, errors = cli(*QUICK, "art=art", "out=index")
    assert status == 0
    assert "skipped art/broken.png" in errors and "49 images, 1 newly embedded, 1 skipped" in errors
    table = NeighbourTable.load(tmp_path / "index")
    people = dict(zip(table.names, table.people, strict=True))
    assert people["person.JPG"] > max(0.3, np.median(table.people))
    assert cli("generate", "out=out", "art=art", "index=index", "count=2")[0] == 0


def test_the_index_records_its_model_and_refuses_another(refusal, indexed):
    assert json.loads((indexed / "index" / "index.json").read_text())["model"] == "ViT-B-32-quickgelu"
    assert "was indexed with ViT-B-32" in refusal("index", f"art={indexed / 'art'}", f"out={indexed / 'index'}")


def test_faiss_and_torch_are_never_in_one_process(indexed, tmp_path):
    shutil.copytree(indexed, tmp_path, dirs_exist_ok=True)
    (tmp_path / "hook").mkdir()
    (tmp_path / "hook" / "sitecustomize.py").write_text(NOTE_IMPORTS)
    script = "import torch\nfrom komawari.cli.main import main\nif __name__ == '__main__': raise SystemExit(main())"
    (tmp_path / "script.py").write_text(script)  # multiprocessing would import it again in the worker
    command = [sys.executable, "script.py", *QUICK, "art=art", "out=index"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "hook")}, check=True)
    with_torch, with_faiss = ({path.stem for path in tmp_path.glob(f"*.{name}")} for name in ("torch", "faiss"))
    assert with_torch and with_faiss and not with_torch & with_faiss


def test_a_large_collection_gets_an_approximate_index_that_finds_nearly_the_same():
    def neighbours(vectors, exact_up_to):
        from komawari.index import search

        search.EXACT_UP_TO = exact_up_to
        index = search.build_search(vectors)
        return type(index).__name__, search.nearest_others(index, vectors, 10)

    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(80, 32))[rng.integers(80, size=8000)] + 0.6 * rng.normal(size=(8000, 32))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    with ProcessPoolExecutor(1) as pool:  # this process holds torch
        (_, exact), (kind, found) = pool.map(neighbours, [vectors] * 2, [8000, 1000])
    assert exact[0].tolist() == np.argsort(-vectors @ vectors[0])[1:11].tolist()
    assert "IVF" in kind
    assert np.mean([len(set(a) & set(b)) for a, b in zip(exact, found, strict=True)]) > 9
