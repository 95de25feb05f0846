"""Finding image files, and turning any of them into upright 8-bit RGB."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from comicpage.errors import KomawariError, first_line
from comicpage.io.files import write_bytes
from comicpage.io.names import is_stray, natural_key

ImageLike = str | os.PathLike[str] | Image.Image | np.ndarray

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".gif", ".bmp"}
# Naming the decoders keeps a disguised file from reaching others, such as Ghostscript.
DECODERS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP")
NO_IMAGES = "holds no images (JPEG, PNG, WebP, AVIF, TIFF, GIF or BMP)"
LARGEST_IMAGE = 178_000_000


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES


def visible_files(folder: Path) -> list[Path]:
    """The files at any depth, in natural order folder by folder, without hidden and `__MACOSX` ones."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_stray(name)]
        found += [Path(parent, name) for name in names if not is_stray(name)]
    return sorted(found, key=natural_key)


def list_images(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise KomawariError(f"{folder}: no such folder")
    if not (found := list(filter(is_image, visible_files(folder)))):
        raise KomawariError(f"{folder}: {NO_IMAGES}")
    return found


@contextmanager
def opened(source: Path | BinaryIO, where: str | None = None) -> Iterator[Image.Image]:
    """Open an image file. A failure to decode it inside the block names the file."""
    where = where or str(source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of large pages and odd EXIF that it reads well
            with Image.open(source, formats=DECODERS) as image:
                if image.width * image.height > LARGEST_IMAGE:
                    raise Image.DecompressionBombError
                yield image
    except FileNotFoundError as error:
        raise KomawariError(f"{where}: no such file; check the path") from error
    except Image.DecompressionBombError as error:
        raise KomawariError(f"{where}: is above the limit of 178 megapixels; scale it down") from error
    except UnidentifiedImageError as error:
        raise KomawariError(f"{where}: not an image, or damaged; save it again as JPEG or PNG") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise KomawariError(f"{where}: cannot read the image ({first_line(error)}); check or replace it") from error


def read_rgb(source: ImageLike) -> np.ndarray:
    """Return (height, width, 3) uint8 pixels: upright, and on white where the image is transparent."""
    if isinstance(source, np.ndarray):
        return _array_rgb(source)
    if isinstance(source, Image.Image):
        return _flatten(ImageOps.exif_transpose(source))
    with opened(Path(source)) as image:
        return upright_rgb(image)


def upright_rgb(image: Image.Image) -> np.ndarray:
    """As `read_rgb`, for an image that may be changed."""
    ImageOps.exif_transpose(image, in_place=True)
    return _flatten(image)


def orientation_of(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def upright_size(image: Image.Image) -> tuple[int, int]:
    turned = orientation_of(image) in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow has turned a TIFF's size
    return (image.height, image.width) if turned else image.size


def encoded(pixels: np.ndarray, kind: str) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=92, compress_level=3)
    return file.getvalue()


def write_image(path: Path, pixels: np.ndarray) -> None:
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in DECODERS:
        raise KomawariError(f"{path}: name the picture .jpg or .png")
    write_bytes(path, encoded(pixels, kind))


def _flatten(image: Image.Image) -> np.ndarray:
    if image.mode[0] in "IF":  # Pillow's own conversion clips deep grey, whose white is not recorded
        levels = np.asarray(image, np.float32)
        white = 65535 if image.mode.startswith("I;16") or levels.max() > 255 else 255 if levels.max() > 1 else 1
        image = Image.fromarray(np.rint(levels * (255 / white)).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _array_rgb(array: np.ndarray) -> np.ndarray:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise KomawariError(f"an image array must be (height, width) or (height, width, 3 or 4), not {array.shape}")
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind in "fb" and array.min() >= 0 and array.max() <= 1:
        array = np.rint(array * 255.0).astype(np.uint8)
    elif array.dtype != np.uint8:
        raise KomawariError(
            f"pixels must be uint8, uint16 or floats from 0 to 1, not {array.dtype} up to {array.max()}"
        )
    return np.ascontiguousarray(array) if array.shape[2:] == (3,) else _flatten(Image.fromarray(array))
