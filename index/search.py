"""Chooses a faiss index by the size of the collection."""

import math

import faiss
import numpy as np

EXACT_UP_TO = 50_000
PROBES = 16


def build_search(vectors: np.ndarray) -> faiss.Index:
    """Exact search while it is quick; past that, inverted lists of 8-bit vectors, a quarter of the memory."""
    count, dimensions = vectors.shape
    search: faiss.Index
    if count <= EXACT_UP_TO:
        search = faiss.IndexFlatIP(dimensions)
    else:
        lists = 2 * math.isqrt(count)
        search = faiss.index_factory(dimensions, f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
        search.train(vectors[np.random.default_rng(0).permutation(count)[: 50 * lists]])
        faiss.extract_index_ivf(search).nprobe = PROBES
    search.add(vectors)
    return search


def nearest_others(search: faiss.Index, vectors: np.ndarray, count: int) -> np.ndarray:
    """For each stored vector, the rows of its nearest others, nearest first; -1 where there are too few."""
    _, rows = search.search(vectors, count + 1)
    itself_last = np.argsort(rows == np.arange(len(rows))[:, None], axis=1, kind="stable")
    return np.take_along_axis(rows, itself_last, axis=1)[:, :count].astype(np.int32)
