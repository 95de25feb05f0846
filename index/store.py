"""The files of an index. Reading them needs neither faiss nor torch."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from comicpage.errors import KomawariError, first_line
from comicpage.io.files import check_version, replacing

FORMAT_VERSION = 1
TABLE = "neighbours.npz"


def write_arrays(path: Path, arrays: dict) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, format_version=FORMAT_VERSION, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        version = arrays.pop("format_version").item()
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise KomawariError(f"{path}: damaged ({first_line(error)}); delete it and run `komawari index`") from error
    check_version(path, version, FORMAT_VERSION)
    return arrays


@dataclass
class NeighbourTable:
    model: str
    art: str  # the folder that was indexed
    names: np.ndarray  # (n,) paths inside it
    skipped: np.ndarray  # the paths that could not be read
    neighbours: np.ndarray  # (n, k) rows of `names`, nearest first, padded with -1
    people: np.ndarray  # (n,) the chance that the image shows a character

    def save(self, folder: Path) -> None:
        write_arrays(folder / TABLE, {field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, folder: Path) -> "NeighbourTable":
        if not (folder / TABLE).is_file():
            raise KomawariError(f"{folder}: holds no finished index; run `komawari index art=DIR out={folder}`")
        arrays = read_arrays(folder / TABLE)
        return cls(str(arrays.pop("model")), str(arrays.pop("art")), **arrays)
