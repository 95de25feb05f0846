"""A book: the images of its pages, in order and not yet read."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np
from PIL import Image

from comicpage.books.entries import Entry
from comicpage.books.metadata import Metadata
from comicpage.devices import Device
from comicpage.errors import KomawariError, first_line
from comicpage.io.images import COMPLETED, LONGEST_JPEG, encoded, opened, orientation_of, upright_rgb, upright_size
from comicpage.io.names import NAME_ENCODINGS, ZIP_ENCODING, file_names, relative_name
from comicpage.page import Page
from comicpage.runtime.progress import notify

PORTABLE = {"JPEG": ".jpg", "PNG": ".png"}


@dataclass(eq=False)
class PageImage:
    """A page's image, not yet read. Reading it raises `KomawariError` if it is damaged.

    Attributes:
        name: Its path inside its folder or archive.
        where: Its whole path, for messages.
        rendered: It is drawn from a PDF, at a size of our choosing.
        record: Its date and comment, if it lies in a ZIP.
    """

    name: str
    where: str
    source: Path | Callable[[], bytes]
    direction: str = "ltr"
    rendered: bool = False
    record: zipfile.ZipInfo | None = None
    _warned: bool = field(default=False, init=False)

    def content(self) -> bytes:
        """The file's bytes, unchanged."""
        try:
            return self.source.read_bytes() if isinstance(self.source, Path) else self.source()
        except OSError as error:
            raise KomawariError(f"{self.where}: cannot read: {first_line(error)}") from error

    def pixels(self) -> np.ndarray:
        """(height, width, 3) RGB, upright."""
        with self._opened() as image:
            if COMPLETED in image.info and not self._warned:
                self._warned = True
                notify(f"{self.where}: lacks its last bytes, but shows whole")
            return upright_rgb(image)

    def size(self) -> tuple[int, int]:
        """Width and height in pixels, upright."""
        with self._opened() as image:
            return upright_size(image)

    def portable(self) -> tuple[bytes, str]:
        """Bytes that every reader shows as we see them, and their suffix. A plain JPEG or PNG stays as it is."""
        content = self.content()
        with opened(io.BytesIO(content), self.where) as image:
            plain = image.mode in ("1", "L", "P", "RGB") and not image.has_transparency_data
            if plain and image.format in PORTABLE and orientation_of(image) == 1:
                return image.info.get(COMPLETED, content), PORTABLE[image.format]
            kind = (
                "JPEG" if image.format in ("JPEG", "MPO", "WEBP", "AVIF") and max(image.size) < LONGEST_JPEG else "PNG"
            )
            return encoded(upright_rgb(image), kind), PORTABLE[kind]

    def _opened(self) -> AbstractContextManager[Image.Image]:
        return opened(self.source if isinstance(self.source, Path) else io.BytesIO(self.content()), self.where)


@dataclass(eq=False)
class Volume:
    """Pages that share their metadata and their direction: one input, or an archive or a described folder inside it.

    Attributes:
        separate: It is a book of its own, which is joined to others only on request.
        forced: The user has given its direction.
        settled: `settle_direction` has decided on it.
    """

    where: str
    metadata: Metadata = field(default_factory=Metadata)
    images: list[PageImage] = field(default_factory=list)
    comic_info: Entry | None = None
    acbf: Entry | None = None
    separate: bool = True
    forced: bool = False
    settled: bool = False

    def turn(self, direction: str) -> None:
        for image in self.images:
            image.direction = direction


@dataclass
class Book:
    """The pages of one or more inputs.

    Attributes:
        title: The name of its file or folder.
        files: All that it is read from, which no output may replace.
        volumes: The outermost comes first.
        others: Its files that are no pages.
        is_archive: It is one archive, so a copy of it keeps its names and its other files.
        comment: That archive's comment, in which some taggers keep their metadata.
        splits: "train", "val" or "test", by page name, where a data set says.
        device: The one that it is being written for.
    """

    title: str
    images: list[PageImage]
    files: list[Path] = field(default_factory=list)
    volumes: list[Volume] = field(default_factory=list)
    others: list[Entry] = field(default_factory=list)
    is_archive: bool = False
    comment: bytes = b""
    splits: dict[str, str] = field(default_factory=dict)
    device: Device | None = None
    language: str = ""  # the user's, which goes before what the book states

    @property
    def main_volume(self) -> Volume:
        """The one that describes the whole: the only one with pages, or else the outermost."""
        filled = [volume for volume in self.volumes if volume.images]
        return filled[0] if len(filled) == 1 else next(iter(self.volumes), Volume(self.title))

    @property
    def metadata(self) -> Metadata:
        around = self.volumes[0].metadata if self.volumes else Metadata()
        stated = self.main_volume.metadata.over(around).over(Metadata(self.title.strip() or "Untitled"))
        return Metadata(language=self.language).over(stated)

    def separate_books(self) -> list[str]:
        """Where each of the books lies that this one is made of."""
        return [volume.where for volume in self.volumes if volume.separate and volume.images]

    def with_labels(self, pages: list[Page]) -> dict[PageImage, Page | None]:
        """Every image with its labels, in their order. An image that has none follows its neighbour in the book."""
        labels = {self.image(page.name): page for page in pages}
        followers: dict[PageImage | None, list[PageImage]] = defaultdict(list)
        last = None
        for image in self.images:
            last = image if image in labels else last
            followers[last].append(image)
        return {image: labels.get(image) for leader in (None, *labels) for image in followers[leader]}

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
        for image in self.images:
            for name in _other_names(image.name):
                lookups[0].setdefault(name, [image])
        return lookups


def _keys(name: str) -> tuple[str, ...]:
    loose = PurePosixPath(re.sub(r"(?<![0-9])0+(?=[0-9])", "", file_names([normalize("NFC", name)])[0].casefold()))
    return name, str(loose), str(loose.parent / loose.stem)


def _other_names(name: str) -> list[str]:
    """What labels call a page if their tool took its archive's names for CP437, or read only a TIFF's first page."""
    garbled = (relative_name(name.encode(encoding, "replace").decode(ZIP_ENCODING)) for encoding in NAME_ENCODINGS)
    return [*(() if name.isascii() else garbled), re.sub(r"(?i)(\.tiff?)/0001\.png$", r"\1", name)]
