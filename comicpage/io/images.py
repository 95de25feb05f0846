"""Finding image files, and turning any of them into upright 8-bit RGB."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from comicpage.errors import KomawariError, first_line, require
from comicpage.io import jpeg, png
from comicpage.io.files import check_replaceable, write_bytes
from comicpage.io.folders import visible_files
from comicpage.runtime.threads import SharedContext

ImageLike = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Image.Image | np.ndarray

SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".webp", ".avif", ".jxl", ".jp2", ".j2k", ".j2c", ".jpf", ".jpx",
    ".tif", ".tiff", ".gif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm",
}  # fmt: skip
# Naming the decoders keeps a disguised file from reaching others, such as Ghostscript.
DECODERS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "JPEG2000", "PPM")
JPEG_XL_STARTS = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
NO_IMAGES = "holds no images (JPEG, PNG, WebP, AVIF, JPEG XL, JPEG 2000, TIFF, GIF, BMP or PNM)"
LARGEST_IMAGE = 178_000_000  # pixels
LONGEST_JPEG = 65_000  # pixels a side
BAND_PIXELS = 100_000
COMPLETED = "completed"  # in the `info` of a JPEG that lacks its last bytes: the file with them
SUBFILE_TYPE, REDUCED = 254, 1  # how a TIFF marks a thumbnail
SOFTWARE, CHECKSUM = "Komawari", ExifTags.Base.ImageUniqueID


@SharedContext
@contextmanager
def _quiet_pillow() -> Iterator[None]:
    """Pillow warns of large pages and odd EXIF that it reads well."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES


def list_images(folder: Path) -> list[Path]:
    """The image files at any depth, in natural order. A folder that has none is refused."""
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
        with (
            _quiet_pillow,
            source.open("rb") if isinstance(source, Path) else nullcontext(source) as file,
            _open(file, where) as image,
        ):
            yield image
    except FileNotFoundError as error:
        raise KomawariError(f"{where}: no such file; check the path") from error
    except Image.DecompressionBombError as error:
        raise KomawariError(f"{where}: is above the limit of 178 megapixels; scale it down") from error
    except UnidentifiedImageError as error:
        raise KomawariError(
            f"{where}: is damaged, or no image of a kind that Komawari reads; save it again as JPEG or PNG"
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise KomawariError(f"{where}: cannot read the image ({first_line(error)}); check or replace it") from error


def _open(file: BinaryIO, where: str) -> Image.Image:
    start = file.read(8)
    image = Image.open(file, formats=_jpeg_xl(where) if start.startswith(JPEG_XL_STARTS) else DECODERS)
    if image.width * image.height > LARGEST_IMAGE:
        raise Image.DecompressionBombError
    if start.startswith(jpeg.START) and file.seek(-2, io.SEEK_END) and file.read() != jpeg.END:
        file.seek(0)
        if whole := jpeg.completed(file.read()):
            image = Image.open(io.BytesIO(whole), formats=DECODERS)
            image.info[COMPLETED] = whole
    return image


def _jpeg_xl(where: str) -> tuple[str]:
    try:
        import pylibjxl
    except ImportError as error:
        raise KomawariError(f"{where}: is JPEG XL, which needs a decoder: pip install pylibjxl") from error
    pylibjxl.register_pillow()
    return ("JXL",)


def read_rgb(source: ImageLike) -> np.ndarray:
    """Return (height, width, 3) uint8 pixels: upright, and on white where the image is transparent."""
    if isinstance(source, np.ndarray):
        return _array_rgb(source)
    if isinstance(source, Image.Image):
        return _flatten(source if source.format == "JXL" else ImageOps.exif_transpose(source))
    with _opened_file(source) as image:
        return upright_rgb(image)


def read_page(source: ImageLike) -> np.ndarray:
    """As `read_rgb`, but a file of several pages is refused."""
    if isinstance(source, np.ndarray | Image.Image):
        return read_rgb(source)
    with _opened_file(source) as image:
        seek_only_page(image, source if isinstance(source, str | os.PathLike) else "the image")
        return upright_rgb(image)


def tiff_pages(image: Image.Image) -> list[int]:
    """The numbers of a TIFF's images, less its thumbnails. Any other kind of file has none."""
    sheets = enumerate(ImageSequence.Iterator(image) if image.format == "TIFF" else ())
    return [number for number, sheet in sheets if not sheet.getexif().get(SUBFILE_TYPE, 0) & REDUCED]


def seek_only_page(image: Image.Image, where: object) -> None:
    pages = tiff_pages(image)
    require(len(pages) < 2, f"{where}: is a TIFF of {len(pages)} pages; give one at a time, or read it as a book")
    if image.format == "TIFF":
        image.seek(0)


def _opened_file(source: object) -> AbstractContextManager[Image.Image]:
    if isinstance(source, str | os.PathLike):
        return opened(Path(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return opened(io.BytesIO(source), "the image")
    require(
        hasattr(source, "read") and not isinstance(source, io.TextIOBase),
        f"an image is a path, bytes, a file open in binary mode, a PIL image or an array, not {type(source).__name__}",
    )
    file: Any = source
    where = file.name if isinstance(getattr(file, "name", None), str) else "the image"
    try:  # from where it stands, and into memory, since a pipe or a response cannot seek
        return opened(io.BytesIO(file.read()), where)
    except (OSError, ValueError) as error:
        raise KomawariError(f"{where}: cannot read: {first_line(error)}") from error


def upright_rgb(image: Image.Image) -> np.ndarray:
    """As `read_rgb`, for an image that may be changed."""
    if image.format != "JXL":  # its decoder has turned it already
        ImageOps.exif_transpose(image, in_place=True)
    return _flatten(image)


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied; 1 for none."""
    unread = getattr(image, "fp", None)
    if image.format == "JXL" or (image.format == "PNG" and unread and png.lacks_exif(unread)):
        return 1
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def upright_size(image: Image.Image) -> tuple[int, int]:
    """Width and height in pixels after the EXIF rotation, from the header alone."""
    turned = orientation_of(image) in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow has turned a TIFF's size
    return (image.height, image.width) if turned else image.size


def encoded(pixels: np.ndarray, kind: str, **options: object) -> bytes:
    """An image file of a kind that Pillow names, such as "JPEG"."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=92, compress_level=3, **options)
    return file.getvalue()


def write_image(path: Path, pixels: np.ndarray, force: bool = False) -> None:
    """Write a picture in the format of its suffix, signed in its EXIF. Only `force` replaces any other file."""
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in DECODERS:
        raise KomawariError(f"{path}: name the picture .jpg or .png")
    if not force:
        check_replaceable(path, is_our_image)
    signature = Image.Exif()
    stored = Image.fromarray(pixels) if kind == "PNG" else Image.open(io.BytesIO(encoded(pixels, kind)))
    signature.update(_signature(path) | {CHECKSUM: _checksum(stored)})
    write_bytes(path, encoded(pixels, kind, exif=signature.tobytes()))


def is_our_image(path: Path) -> bool:
    """Whether `write_image` wrote this file under this name, and its pixels are still the same.

    The checksum lies in the picture, since a receipt would add a hidden folder to each folder of crops.
    """
    with suppress(KomawariError), opened(path) as image:
        exif = dict(image.getexif())
        return _signature(path).items() <= exif.items() and exif.get(CHECKSUM) in (None, _checksum(image))
    return False


def _checksum(image: Image.Image) -> str:
    return hashlib.sha256(image.tobytes()).hexdigest()[:32]


def _signature(path: Path) -> dict[int, str]:
    return {ExifTags.Base.Software: SOFTWARE, ExifTags.Base.DocumentName: ascii(path.name)}


def _flatten(image: Image.Image) -> np.ndarray:
    """In bands that fit the processor's cache. Converting a whole scan at once takes longer than decoding it."""
    white = _white_level(image) if image.mode[0] in "IF" else None
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(1, BAND_PIXELS // max(1, image.width))
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        if white:  # Pillow's own conversion clips deep grey
            band = Image.fromarray(np.rint(np.asarray(band, np.float32) * (255 / white)).clip(0, 255).astype(np.uint8))
        if band.has_transparency_data:
            band = Image.alpha_composite(Image.new("RGBA", band.size, "white"), band.convert("RGBA"))
        if band.mode in ("1", "L"):
            cv2.cvtColor(np.asarray(band.convert("L")), cv2.COLOR_GRAY2RGB, pixels[top : top + rows])
        else:
            pixels[top : top + rows] = np.asarray(band if band.mode == "RGB" else band.convert("RGB"))
    pixels.flags.writeable = False
    return pixels


def _white_level(image: Image.Image) -> int:
    """Of deep grey, where it is not recorded."""
    brightest = 65535 if image.mode.startswith("I;16") else np.max(image.getextrema())
    return 65535 if brightest > 255 else 255 if brightest > 1 else 1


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
