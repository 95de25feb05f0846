"""The short cuts in reading an image give what the long way does."""

import io
import struct
import zlib

import numpy as np
import pytest
from helpers import encoded
from PIL import Image, ImageFile

from comicpage.errors import KomawariError
from comicpage.io import images
from comicpage.io.images import opened, read_rgb, upright_size

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (23, 10, 4), np.uint8))
(TURNED := Image.Exif())[0x112] = 6
EXIF = TURNED.tobytes()


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"])
def test_bands_join_up(mode, monkeypatch):
    monkeypatch.setattr(images, "BAND_PIXELS", 50)
    image = NOISE.convert(mode)
    whole = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    assert np.array_equal(read_rgb(image), whole)


def test_deep_grey_has_one_white_for_all_its_bands(monkeypatch):
    monkeypatch.setattr(images, "BAND_PIXELS", 1)
    assert read_rgb(Image.fromarray(np.array([[1], [255], [65535]], np.int32)))[:, 0, 0].tolist() == [0, 1, 255]


def png_ending_in(kind, content):
    file = encoded(NOISE)
    chunk = struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
    return file[:-12] + chunk + file[-12:]


def size_of(file):
    with opened(io.BytesIO(file)) as image:
        return upright_size(image)


@pytest.mark.parametrize(
    "chunk",
    [
        (b"eXIf", EXIF[6:]),
        (b"tEXt", b"exif\0" + EXIF),
        (b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(b"\nexif\n0\n" + EXIF.hex().encode())),
        (b"iTXt", b'XML:com.adobe.xmp\0\0\0\0\0<x tiff:Orientation="6"/>'),
    ],
)
def test_a_pngs_orientation_may_follow_its_pixels(chunk):
    assert size_of(png_ending_in(*chunk)) == read_rgb(png_ending_in(*chunk)).shape[1::-1] == (23, 10)


def test_a_plain_png_is_measured_without_decoding_it_but_a_cut_one_is_refused(monkeypatch):
    with pytest.raises(KomawariError, match="truncated"):
        size_of(encoded(NOISE)[:-200])
    file = png_ending_in(b"tEXt", b"date:create\0today")
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    monkeypatch.delattr(Image.Image, "load")
    assert size_of(file) == (10, 23)
