"""The characters that can appear: cut-outs from a folder, and puppets."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageOps

from comicpage.errors import KomawariError
from comicpage.geometry import box_corners
from comicpage.io.files import read_json
from comicpage.io.images import opened, upright_size
from comicpage.page import Bounds
from procgen.art import names_in
from procgen.figures.puppets import Puppet, draw_puppet
from procgen.plan import Figure
from procgen.render.primitives import Window
from procgen.rng import Rng

PUPPET_SHARE = 0.42  # beside cut-outs, whose close-ups are blurred
LONGEST_SIDE = 768


@dataclass(frozen=True)
class Proportions:
    """A character's proportions, in face heights from the middle of the face."""

    extent: Bounds
    half_face: float
    full_length: bool  # otherwise it ends in a cut, which the frame must hide
    face_pixels: float  # the detail that there is to enlarge


class CharacterPool:
    def __init__(self, folder: Path | None = None, split: str = "all") -> None:
        self.folder, self.split = folder, split
        self.faces: dict[str, Bounds] = {}
        self.builds: dict[str, Proportions] = {}
        if folder:
            names = names_in(folder, split)
            faces = read_json(folder / "faces.json")
            for name in names:
                self._add(folder, name, faces.get(name) if isinstance(faces, dict) else None)
        self.names = list(self.faces)

    def _add(self, folder: Path, name: str, face: object) -> None:
        with opened(folder / name) as image:
            width, height = upright_size(image)
        match face:
            case [int() | float(), int() | float(), int() | float(), int() | float()]:
                x0, y0, x1, y1 = face
            case _:
                raise KomawariError(f'{folder / "faces.json"}: needs a face box, "{name}": [x0, y0, x1, y1]')
        x, y, size = (x0 + x1) / 2, (y0 + y1) / 2, y1 - y0
        if not (x0 < x1 and y0 < y1 and 0 < x < width and 0 < y < height):
            raise KomawariError(f"{folder / 'faces.json'}: the box of {name} is not inside its {width}x{height} image")
        self.faces[name] = (x0, y0, x1, y1)
        extent = (-x / size, -y / size, (width - x) / size, (height - y) / size)
        self.builds[name] = Proportions(extent, (x1 - x0) / 2 / size, extent[3] > 6.5 and height > 1.7 * width, size)

    def choose(self, rng: Rng, stick: bool) -> str:
        if self.names and not stick and not rng.chance(PUPPET_SHARE):
            return rng.choice(self.names)
        return self.puppet(rng, stick)

    def puppet(self, rng: Rng, stick: bool = False) -> str:
        number = 2 * rng.randrange(500_000) + self.split.startswith("test")
        return f"{'stick' if stick else 'puppet'}-{number}"

    def build(self, character: str) -> Proportions:
        if character in self.builds:
            return self.builds[character]
        puppet = Puppet.named(character)
        return Proportions(puppet.extent, puppet.half_width, True, np.inf)

    def draw(self, figure: Figure, within: Window) -> tuple[Window, np.ndarray, np.ndarray | None] | None:
        """The figure's window on the page, its premultiplied RGBA there, and the corners of its face if that shows."""
        build = self.build(figure.character)
        linear = cv2.getRotationMatrix2D((0, 0), figure.tilt, figure.face_height)[:, :2]
        linear = linear * (-figure.stretch if figure.mirrored else figure.stretch, 1)
        window = Window.around(box_corners(build.extent) @ linear.T + figure.face, within)
        if window.empty:
            return None
        offset = figure.face - window.origin
        face: Bounds | None = (-build.half_face, -0.5, build.half_face, 0.5)
        if self.folder and figure.character in self.builds:
            source = _load_cut_out(self.folder / figure.character)
            left, top, _, bottom = build.extent
            while source.shape[0] > 1.8 * (bottom - top) * figure.face_height and min(source.shape[:2]) > 4:
                source = cv2.pyrDown(source)
            step = (bottom - top) / source.shape[0]
            first_pixel = linear @ (left + step / 2, top + step / 2) + offset - 0.5
            pixels = cv2.warpAffine(
                source, np.column_stack([linear * step, first_pixel]), (window.width, window.height)
            )
        else:
            pixels = np.zeros((window.height, window.width, 4), np.uint8)
            puppet, matrix = Puppet.named(figure.character), np.column_stack([linear, offset])
            face = draw_puppet(pixels, puppet, figure.pose, matrix, not figure.from_behind, figure.pen)
        return window, pixels, box_corners(face) @ linear.T + figure.face if face else None


@lru_cache(maxsize=288)
def _load_cut_out(path: Path) -> np.ndarray:
    with opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        upright = (image if image.mode == "RGBA" else image.convert("RGBA")).convert("RGBa")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(upright)
