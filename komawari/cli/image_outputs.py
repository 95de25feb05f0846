"""The overlays and crops that `detect`, `convert` and `demo` write for each page."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from comicpage.books.loader import OVERLAY_ENDING
from comicpage.draw.crops import write_crops
from comicpage.draw.overlay import draw_overlay
from comicpage.errors import require
from comicpage.io.files import protect
from comicpage.io.images import write_image
from comicpage.io.names import file_names
from comicpage.page import Page


class ImageOutputs:
    def __init__(self, names: list[str], overlays: Path | None, crops: Path | None = None, grow: bool = False) -> None:
        require(bool(crops) or not grow, "--grow changes the crops; add --crops DIR")
        self.overlays, self.crops, self.grow = overlays, crops, grow
        self.files = dict(zip(names, file_names(names), strict=True)) if overlays or crops else {}

    def check(self, inputs: Iterable[Path], files: list[Path]) -> None:
        """Refuse to replace any of the `files` that are read, or to leave crops where they would pass for pages."""
        if self.overlays:
            protect(files, map(self.overlay_path, self.files))
        if self.crops:
            for folder in filter(Path.is_dir, inputs):
                inside = self.crops.resolve().is_relative_to(folder.resolve())
                require(not inside, f"{self.crops}: lies inside {folder}, where crops would be taken for pages")
            protect(files, (old for file in self.files.values() for old in (self.crops / file).glob("*.png")))

    def overlay_path(self, name: str) -> Path:
        return Path(self.overlays or "", f"{self.files[name]}{OVERLAY_ENDING}")

    def write(self, pixels: np.ndarray, page: Page) -> None:
        if self.overlays:
            write_image(self.overlay_path(page.name), draw_overlay(pixels, page))
        if self.crops:
            write_crops(self.crops / self.files[page.name], pixels, page, self.grow)
