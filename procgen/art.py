"""The scenes that fill frames, and the way that a page's scenes are picked."""

import hashlib
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Protocol

import cv2
import numpy as np

from comicpage.errors import KomawariError
from comicpage.io.images import list_images, read_rgb
from comicpage.progress import notify
from procgen.rng import Rng

SPLITS = ("all", "train", "test")
TEST_SHARE = 0.15
LONGEST_SIDE = 1280


@dataclass(frozen=True)
class Scene:
    name: str  # its path inside the art folder
    peopled: bool = True  # unless someone has looked


class ArtPicker(Protocol):
    def pick(self, rng: Rng, count: int) -> list[Scene]: ...


@dataclass
class RandomPicker:
    names: list[str]

    def pick(self, rng: Rng, count: int) -> list[Scene]:
        return [Scene(name) for name in rng.choices(self.names, k=count)]


def work_of(name: str) -> str:
    """The work that a file belongs to: its name less the closing number, or its folder where nothing else is left."""
    path = PurePosixPath(name)
    stem = re.sub(r"[ _\-(]*[0-9]+\)?$", "", path.stem)
    return (path.parent / stem).as_posix().lower()


def in_split(name: str, split: str) -> bool:
    """Decided by the work's name alone, so scenes and cut-outs agree, and new files move no old one."""
    held_out = hashlib.sha256(work_of(name).encode(errors="replace")).digest()[0] < 256 * TEST_SHARE
    return split == "all" or held_out == (split == "test")


def names_in(folder: Path, split: str) -> list[str]:
    names = [path.relative_to(folder).as_posix() for path in list_images(folder)]
    if not (chosen := [name for name in names if in_split(name, split)]):
        raise KomawariError(f"{folder}: none of its works falls in split={split}; add works or use split=all")
    return chosen


@lru_cache(maxsize=64)
def load_scene(path: Path) -> np.ndarray | None:
    """None for a file that cannot be read, which is named: one bad file should not end a long run."""
    try:
        pixels = read_rgb(path)
    except KomawariError as error:
        notify(f"skipped {error}")
        return None
    shrink = LONGEST_SIDE / max(pixels.shape)
    if shrink < 1:
        size = [max(1, round(side * shrink)) for side in pixels.shape[1::-1]]
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return pixels


def crop_scene(pixels: np.ndarray, rng: Rng, width: int, height: int, whole: bool) -> np.ndarray:
    """A random part at the given size. It keeps off the edges, where scenes have printed borders."""
    if not whole and rng.chance(0.12):  # horizons become upright lines
        pixels = cv2.transpose(pixels)
    room = np.array(pixels.shape[1::-1]) * 0.9
    scale = min(room / (width, height))
    if not whole:
        scale = max(scale / rng.choice((1, 1, rng.scale(1, 2.2))), min(scale, 0.8))  # enlarged art is blurred
    size = np.maximum(np.array([width, height]) * scale, 1)
    x, y = (room / 18 + np.maximum(room - size, 0) * (rng.betavariate(2, 2), rng.betavariate(2, 2))).astype(int)
    part = pixels[y : y + int(size[1]), x : x + int(size[0])]
    if scale > 1.7:
        part = cv2.pyrDown(part)
    part = cv2.resize(part, (width, height))
    return cv2.flip(part, 1) if rng.chance(0.5) else part
