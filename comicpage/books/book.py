"""A book: the images of its pages, in order and not yet read."""

import io
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from comicpage.errors import KomawariError, first_line
from comicpage.io.images import encoded, opened, orientation_of, upright_rgb, upright_size
from comicpage.io.names import file_names

PORTABLE = {"JPEG": ".jpg", "PNG": ".png"}


@dataclass
class PageImage:
    name: str  # its path inside its folder or archive
    where: str  # for messages
    source: Path | Callable[[], bytes]
    direction: str = "ltr"

    def content(self) -> bytes:
        """The file's bytes, unchanged."""
        try:
            return self.source.read_bytes() if isinstance(self.source, Path) else self.source()
        except OSError as error:
            raise KomawariError(f"{self.where}: cannot read: {first_line(error)}") from error

    def pixels(self) -> np.ndarray:
        with self._opened() as image:
            return upright_rgb(image)

    def size(self) -> tuple[int, int]:
        with self._opened() as image:
            return upright_size(image)

    def portable(self) -> tuple[bytes, str]:
        """Bytes that every reader shows as we see them, and their suffix. A plain JPEG or PNG stays as it is."""
        content = self.content()
        with opened(io.BytesIO(content), self.where) as image:
            plain = image.mode in ("1", "L", "P", "RGB") and not image.has_transparency_data
            if plain and image.format in PORTABLE and orientation_of(image) == 1:
                return content, PORTABLE[image.format]
            kind = "JPEG" if image.format in ("JPEG", "MPO", "WEBP", "AVIF") and max(image.size) < 65_000 else "PNG"
            return encoded(upright_rgb(image), kind), PORTABLE[kind]

    def _opened(self) -> AbstractContextManager[Image.Image]:
        return opened(self.source if isinstance(self.source, Path) else io.BytesIO(self.content()), self.where)


@dataclass
class Book:
    title: str
    images: list[PageImage]
    files: list[Path] = field(default_factory=list)  # all that it is read from, which no output may replace
    comic_info: bytes | None = None
    acbf: tuple[str, Callable[[], bytes]] | None = None  # where its frames lie, and how to read them

    def find(self, name: str) -> PageImage | None:
        """The image that a label names. Letter case, padding zeros and the suffix may differ, if only one fits."""
        for lookup, key in zip(self._lookups, _keys(name), strict=True):
            if key in lookup:
                return lookup[key][0] if len(lookup[key]) == 1 else None
        return None

    def image(self, name: str) -> PageImage:
        if found := self.find(name):
            return found
        raise KomawariError(f"{name}: is not among the images of {self.title}; name the right ones with --images")

    @cached_property
    def _lookups(self) -> list[dict[str, list[PageImage]]]:
        lookups: list[dict[str, list[PageImage]]] = [defaultdict(list) for _ in _keys("")]
        for image in self.images:
            for lookup, key in zip(lookups, _keys(image.name), strict=True):
                lookup[key].append(image)
        return lookups


def _keys(name: str) -> tuple[str, ...]:
    loose = PurePosixPath(re.sub(r"(?<![0-9])0+(?=[0-9])", "", file_names([name])[0].casefold()))
    return name, str(loose), str(loose.parent / loose.stem)
