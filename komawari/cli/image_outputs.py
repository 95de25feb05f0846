"""The overlays and crops that `detect`, `convert` and `demo` write for each page."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from comicpage.books.kinds import OVERLAY_ENDING
from comicpage.draw.crops import write_crops
from comicpage.draw.overlay import draw_overlay, thumbnail
from comicpage.errors import KomawariError, require
from comicpage.formats.writing import Destination
from comicpage.io.files import protect, remove_scratch
from comicpage.io.images import LONGEST_JPEG, write_image
from comicpage.io.names import file_names
from comicpage.page import Page
from comicpage.progress import Report
from komawari.books import Found


class ImageOutputs:
    """Where the pictures of the pages called `names` go. With `force`, they replace files that are not ours."""

    def __init__(
        self,
        names: list[str],
        overlays: Path | None,
        crops: Path | None = None,
        grow: bool = False,
        force: bool = False,
    ) -> None:
        require(bool(crops) or not grow, "--grow changes the crops; add --crops DIR")
        self.overlays, self.crops, self.grow, self.force = overlays, crops, grow, force
        self.files = dict(zip(names, file_names(names), strict=True)) if overlays or crops else {}

    def check(self, inputs: Iterable[Path], files: list[Path]) -> None:
        """Refuse to replace any of the `files` that are read, or to leave crops where they would pass for pages."""
        if self.overlays:
            protect(files, map(self.overlay_path, self.files))
            remove_scratch(map(self.overlay_path, self.files))
        if self.crops:
            for folder in filter(Path.is_dir, inputs):
                inside = self.crops.resolve().is_relative_to(folder.resolve())
                require(not inside, f"{self.crops}: lies inside {folder}, where crops would be taken for pages")
            protect(files, (old for file in self.files.values() for old in (self.crops / file).glob("*.png")))

    def overlay_path(self, name: str) -> Path:
        return Path(self.overlays or "", f"{self.files[name]}{OVERLAY_ENDING}")

    def write_all(self, pages: Iterable[Found], destination: Destination, report: Report) -> list[Page]:
        """Write each page's pictures as it comes, and return the pages as the destination needs them."""
        kept = []
        for found in pages:
            pixels = found.pixels()
            for error in (*self._overlay(pixels, found.page), *self._crops(pixels, found.viewed)):
                report.error(error)
            kept.append(found.viewed if destination.needs_views else found.page)
        return kept

    def _overlay(self, pixels: np.ndarray, page: Page) -> Iterator[KomawariError]:
        if self.overlays:
            shown = thumbnail(pixels, LONGEST_JPEG, LONGEST_JPEG) if max(pixels.shape) > LONGEST_JPEG else pixels
            try:
                write_image(self.overlay_path(page.name), draw_overlay(shown, page), self.force)
            except KomawariError as error:
                yield error

    def _crops(self, pixels: np.ndarray, page: Page) -> list[KomawariError]:
        if not self.crops:
            return []
        return write_crops(self.crops / self.files[page.name], pixels, page, self.grow, self.force)
