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
from comicpage.io.images import list_images, opened, orientation_of, upright_rgb
from comicpage.runtime.progress import notify
from procgen.rng import Rng

TEST_SHARE = 0.15
SPLITS = {  # each takes the works whose hash, from 0 to 1, lies in its range
    "all": (0, 1),
    "train": (TEST_SHARE, 1),
    "test": (0, TEST_SHARE),
    "test-1": (0, TEST_SHARE / 2),
    "test-2": (TEST_SHARE / 2, TEST_SHARE),
}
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
    low, high = SPLITS[split]
    return low <= hashlib.sha256(work_of(name).encode(errors="replace")).digest()[0] / 256 < high


def names_in(folder: Path, split: str) -> list[str]:
    names = [path.relative_to(folder).as_posix() for path in list_images(folder)]
    if not (chosen := [name for name in names if in_split(name, split)]):
        raise KomawariError(f"{folder}: none of its works falls in split={split}; add works, or do without a split")
    return chosen


@lru_cache(maxsize=64)
def load_scene(path: Path, colourless: bool = False) -> np.ndarray | None:
    """None for a file that cannot be read, which is named: one bad file should not end a long run.

    A JPEG that is grey, or will be printed `colourless`, comes in one channel, which is quicker.
    """
    try:
        with opened(path) as image:
            image.draft("L" if colourless else None, None)
            plain = image.format == "JPEG" and image.mode == "L" and orientation_of(image) == 1
            pixels = np.asarray(image) if plain else upright_rgb(image)
    except KomawariError as error:
        notify(f"skipped {error}")
        return None
    shrink = LONGEST_SIDE / max(pixels.shape)
    if shrink < 1:
        size = [max(1, round(side * shrink)) for side in pixels.shape[1::-1]]
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return pixels


@dataclass
class Crop:
    """How a part of an image fills a frame."""

    whole: tuple[int, int]  # the image's width and height
    part: tuple[int, int, int, int]  # x, y, width and height in it
    size: tuple[int, int]  # of the result
    mirrored: bool
    transposed: bool = False

    def of(self, pixels: np.ndarray) -> np.ndarray:
        x, y, width, height = self.part
        part, size = pixels[y : y + height, x : x + width], self.size[:: -1 if self.transposed else 1]
        part = cv2.resize(cv2.pyrDown(part) if width > 1.7 * size[0] else part, size)
        part = cv2.transpose(part) if self.transposed else part
        return cv2.flip(part, 1) if self.mirrored else part

    def place(self, boxes: np.ndarray) -> np.ndarray:
        """Boxes (n, 4) as shares of the image -> in pixels of the result."""
        ends = (boxes.reshape(-1, 2, 2) * self.whole - self.part[:2]) / self.part[2:]
        ends = ends[..., ::-1] if self.transposed else ends
        return (np.sort(ends * (-1, 1) + (1, 0) if self.mirrored else ends, axis=1) * self.size).reshape(-1, 4)


def crop_panel(whole: tuple[int, int], inside: np.ndarray, rng: Rng, width: int, height: int) -> Crop:
    """Most of the rectangle `inside` (2, 2) at the given size, stretched a little so that less has to be cut off.

    It keeps the top, where captions are.
    """
    room = inside[1] - inside[0]
    stretch = np.clip(width / height * room[1] / room[0], 0.75, 1.33)
    shape = np.array([width / stretch, height])
    size = np.maximum(shape * min(room / shape) * rng.choice((1, 1, rng.uniform(0.85, 1))), 1)
    x, y = inside[0] + (room - size).clip(0) * (rng.random(), rng.choice((0, 0, rng.random())))
    return Crop(whole, (int(x), int(y), int(size[0]), int(size[1])), (width, height), False)


def crop_scene(whole: tuple[int, int], rng: Rng, width: int, height: int, entire: bool) -> Crop:
    """A random part at the given size. It keeps off the edges, where scenes have printed borders."""
    transposed = not entire and rng.chance(0.12)  # horizons become upright lines
    room, shape = np.array(whole) * 0.9, np.array([height, width] if transposed else [width, height])
    scale = min(room / shape)
    if not entire:
        scale = max(scale / rng.choice((1, 1, rng.scale(1, 2.2))), min(scale, 0.8))  # enlarged art is blurred
    size = np.maximum(shape * scale, 1)
    x, y = room / 18 + np.maximum(room - size, 0) * (rng.betavariate(2, 2), rng.betavariate(2, 2))
    return Crop(whole, (int(x), int(y), int(size[0]), int(size[1])), (width, height), rng.chance(0.5), transposed)
