"""The index's recall and speed on made-up vectors, or how alike it makes the scenes of a page.

python benchmarks/neighbours.py search [VECTORS]
python benchmarks/neighbours.py likeness INDEX
"""

import sys
import time
from pathlib import Path

import faiss
import numpy as np

from komawari.index.picker import NeighbourPicker
from komawari.index.search import build_search
from komawari.index.store import NeighbourTable
from procgen.art import ArtPicker, RandomPicker
from procgen.rng import Rng

DIMENSIONS, QUERIES, NEAREST = 512, 500, 10
PAGES, SCENES = 2000, 6


def made_up(count: int) -> np.ndarray:
    """Overlapping clusters of about 200 in a 48-dimensional subspace, plus noise: real embeddings are lumpy too."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((count // 200, 48), np.float32)
    latent = centres[rng.integers(len(centres), size=count)] + 0.8 * rng.standard_normal((count, 48), np.float32)
    vectors = latent @ rng.standard_normal((48, DIMENSIONS), np.float32)
    for part in np.array_split(vectors, 20):
        part += 2 * rng.standard_normal(part.shape, np.float32)
    faiss.normalize_L2(vectors)
    return vectors


def search(count: int) -> None:
    vectors = made_up(count)
    start = time.process_time()
    index = build_search(vectors)
    print(f"{type(index).__name__} of {count:,} vectors built in {time.process_time() - start:.0f} CPU-seconds")
    start = time.process_time()
    _, found = index.search(vectors[:QUERIES], NEAREST + 1)
    middle = time.process_time()
    _, exact = faiss.knn(vectors[:QUERIES], vectors, NEAREST + 1, faiss.METRIC_INNER_PRODUCT)
    end = time.process_time()
    recall = np.mean([np.isin(wanted[1:], got).mean() for wanted, got in zip(exact, found, strict=True)])
    ours, theirs = (1000 * seconds / QUERIES for seconds in (middle - start, end - middle))
    print(f"recall@{NEAREST} {recall:.3f}; {ours:.2f} CPU-ms a query against {theirs:.2f} for exact search")


def likeness(folder: Path) -> None:
    table = NeighbourTable.load(folder)
    names = table.names.tolist()
    vectors = dict(zip(names, faiss.read_index(str(folder / "vectors.faiss")).reconstruct_n(), strict=True))
    pickers: dict[str, ArtPicker] = {"without": RandomPicker(names), "with": NeighbourPicker(folder, table, names)}
    for label, picker in pickers.items():
        pages = np.array([[vectors[scene.name] for scene in picker.pick(Rng(n), SCENES)] for n in range(PAGES)])
        cosines = (pages @ pages.transpose(0, 2, 1))[:, ~np.eye(SCENES, dtype=bool)]
        print(f"{label} the index: mean cosine {cosines.mean():.3f} between a page's scenes, under {table.model}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["search", *count]:
            search(int(count[0]) if count else 1_000_000)
        case ["likeness", folder]:
            likeness(Path(folder))
        case _:
            sys.exit(__doc__)
