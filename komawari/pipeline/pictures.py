"""The overlays and crops that `detect`, `convert` and `demo` write for each page."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from comicpage.books.kinds import OVERLAY_ENDING
from comicpage.draw.crops import write_crops
from comicpage.draw.overlay import draw_overlay, thumbnail
from comicpage.errors import KomawariError, require
from comicpage.io.files import protect, remove_scratch
from comicpage.io.images import LONGEST_JPEG, write_image
from comicpage.io.names import file_names
from comicpage.strips.images import StripImages
from komawari.pipeline.book_pages import PageResult


class Pictures:
    """Where the pictures of the pages called `names` go. With `force`, they replace files that are not ours."""

    def __init__(
        self,
        names: list[str],
        overlays: Path | None,
        crops: Path | None = None,
        grow: bool = False,
        force: bool = False,
    ) -> None:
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

    def write(self, found: PageResult, strips: StripImages) -> list[KomawariError]:
        """Returns why any of a page's pictures were not written."""
        return [*self._overlay(found), *self._crops(found, strips)]

    def _overlay(self, found: PageResult) -> Iterator[KomawariError]:
        if self.overlays:
            pixels = found.pixels()
            shown = thumbnail(pixels, LONGEST_JPEG, LONGEST_JPEG) if max(pixels.shape) > LONGEST_JPEG else pixels
            try:
                write_image(self.overlay_path(found.page.name), draw_overlay(shown, found.page), self.force)
            except KomawariError as error:
                yield error

    def _crops(self, found: PageResult, strips: StripImages) -> list[KomawariError]:
        """A frame that slices cut is one crop, of the slice on which it starts."""
        if not self.crops:
            return []
        uncut = found.with_texts.uncut
        pixels, page = (strips.pixels(uncut), uncut.page) if uncut else (found.pixels(), found.with_texts)
        return write_crops(self.crops / self.files[found.page.name], pixels, page, self.grow, self.force)
