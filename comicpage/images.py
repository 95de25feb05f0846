"""Finding image files, and turning any of them into upright 8-bit RGB."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from natsort import natsort_keygen, ns
from PIL import Image, ImageOps, UnidentifiedImageError

from comicpage.errors import KomawariError, first_line
from comicpage.files import replacing

ImageLike = str | os.PathLike[str] | Image.Image | np.ndarray

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".gif", ".bmp"}
# Naming the decoders keeps a disguised file from reaching others, such as Ghostscript.
DECODERS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP")

_natural = natsort_keygen(alg=ns.IGNORECASE)


def list_images(folder: Path) -> list[Path]:
    """The images at any depth, in natural order folder by folder, without hidden and `__MACOSX` files."""
    if not folder.is_dir():
        raise KomawariError(f"{folder}: no such folder")
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        found += [Path(parent, n) for n in names if not n.startswith(".") and Path(n).suffix.lower() in SUFFIXES]
    if not found:
        raise KomawariError(f"{folder}: holds no images (JPEG, PNG, WebP, AVIF, TIFF, GIF or BMP)")
    return sorted(
        found, key=lambda path: [(_natural(part), part) for part in path.with_suffix("").parts] + [((), path.name)]
    )


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Open an image file. A failure to decode it inside the block names the file."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of large pages and odd EXIF that it reads well
            with Image.open(path, formats=DECODERS) as image:
                yield image
    except FileNotFoundError as error:
        raise KomawariError(f"{path}: no such file; check the path") from error
    except Image.DecompressionBombError as error:
        raise KomawariError(f"{path}: is above the limit of 178 megapixels; scale it down") from error
    except UnidentifiedImageError as error:
        raise KomawariError(f"{path}: not an image, or damaged; save it again as JPEG or PNG") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise KomawariError(f"{path}: cannot read the image ({first_line(error)}); check or replace it") from error


def read_rgb(source: ImageLike) -> np.ndarray:
    """Return (height, width, 3) uint8 pixels: upright, and on white where the image is transparent."""
    if isinstance(source, np.ndarray):
        return _array_rgb(source)
    if isinstance(source, Image.Image):
        return _flatten(ImageOps.exif_transpose(source))
    with opened(Path(source)) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return _flatten(image)


def write_image(path: Path, pixels: np.ndarray) -> None:
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in DECODERS:
        raise KomawariError(f"{path}: name the picture .jpg or .png")
    with replacing(path) as scratch:
        Image.fromarray(pixels).save(scratch, kind, quality=90)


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
