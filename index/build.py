"""Builds or extends the index of an art folder."""

import hashlib
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from loky import BrokenProcessPool, ProcessPoolExecutor

from comicpage.errors import KomawariError, first_line
from comicpage.io.files import check_version, read_json, replacing, working_in, write_json
from comicpage.io.images import list_images, read_rgb
from comicpage.runtime.progress import notify, progress
from komawari.index.people import people_probability
from komawari.index.store import FORMAT_VERSION, NeighbourTable, read_arrays, write_arrays

NEIGHBOURS = 96
BATCH_SIZE = 16


@dataclass
class IndexReport:
    images: int
    embedded: int  # by this run
    skipped: int


def build_index(art: Path, out: Path, architecture: str, repository: str) -> IndexReport:
    paths = list_images(art)
    with working_in(out):
        _claim(out, architecture, repository)
        known = _stored_vectors(out)
        digests = {path: digest for path in paths if (digest := _digest(path))}
        new = {digest: path for path, digest in digests.items() if digest not in known}

        from komawari.index.clip import Clip

        clip = Clip(architecture, repository)
        embedded, waiting = 0, list(new.items())
        with progress("Embedding", len(waiting)) as advance:
            for start in range(0, len(waiting), BATCH_SIZE):
                batch = {}
                for digest, path in waiting[start : start + BATCH_SIZE]:
                    try:
                        batch[digest] = clip.prepare(read_rgb(path))
                    except KomawariError as error:
                        notify(f"skipped {error}")
                if batch:
                    vectors = clip.embed(list(batch.values())).astype(np.float16)
                    part = out / "embeddings" / f"{uuid.uuid4().hex}.npz"
                    write_arrays(part, {"digests": list(batch), "vectors": vectors})
                    known.update(zip(batch, vectors, strict=True))
                embedded += len(batch)
                advance(len(waiting[start : start + BATCH_SIZE]))

        usable = [path for path in paths if digests.get(path) in known]
        if not usable:
            raise KomawariError(f"{art}: none of its images can be read")
        vectors = np.stack([known[digests[path]] for path in usable], dtype=np.float32)
        people = people_probability(vectors, clip.embed_texts)
        names = np.array([path.relative_to(art).as_posix() for path in usable])
        skipped = np.array([p.relative_to(art).as_posix() for p in paths if digests.get(p) not in known], dtype=str)
        neighbours = _search_in_own_process(vectors, out)
        NeighbourTable(architecture, str(art.resolve()), names, skipped, neighbours, people).save(out)
    return IndexReport(len(usable), embedded, len(skipped))


def _claim(out: Path, architecture: str, repository: str) -> None:
    """Record the model, since vectors of two models cannot be compared."""
    path = out / "index.json"
    if not path.exists():
        write_json(path, {"format_version": FORMAT_VERSION, "model": architecture, "weights": repository})
    record = read_json(path)
    if not isinstance(record, dict) or "weights" not in record:
        raise KomawariError(f"{path}: not a Komawari index; choose another out=")
    check_version(path, record.get("format_version"), FORMAT_VERSION)
    if (record["model"], record["weights"]) != (architecture, repository):
        raise KomawariError(f"{out}: was indexed with {record['model']}, not {architecture}; choose another out=")


def _stored_vectors(out: Path) -> dict[str, np.ndarray]:
    parts = (read_arrays(path) for path in sorted(out.glob("embeddings/*.npz")))
    return {str(d): vector for part in parts for d, vector in zip(part["digests"], part["vectors"], strict=True)}


def _digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        notify(f"skipped {path}: {first_line(error)}")
        return None


def _search_in_own_process(vectors: np.ndarray, out: Path) -> np.ndarray:
    """faiss and torch each bring an OpenMP runtime, and two in one process crash on macOS.

    Unlike multiprocessing's, loky's worker does not import the caller's main script, which may import torch.
    """
    try:
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(_search, vectors, out).result()
    except BrokenProcessPool as error:
        raise KomawariError(f"{out}: the search was killed, perhaps for memory; the embeddings are kept") from error


def _search(vectors: np.ndarray, out: Path) -> np.ndarray:
    import faiss

    from komawari.index.search import build_search, nearest_others

    search = build_search(vectors)
    with replacing(out / "vectors.faiss") as scratch:
        scratch.write_bytes(faiss.serialize_index(search).data)
    return nearest_others(search, vectors, NEIGHBOURS)
