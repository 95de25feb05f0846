"""What a run over a library is asked to do."""

import os
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from comicpage.errors import require
from comicpage.formats.registry import Format, Output
from comicpage.io.files import digest_of, path_from
from komawari.models.table import DEFAULT, MODELS, Checkpoint, PathLike, checkpoint_path
from komawari.pipeline.outputs import OutputOptions
from komawari.pipeline.page_finder import FindOptions

SUMMARY = "summary"


def suffix_of(row: Format) -> str:
    return f".{row.name}" if row.output is Output.FOLDER else row.suffixes[0]


@dataclass(frozen=True)
class LibraryOptions:
    """The flags of `library` that bear on a book's result.

    Attributes:
        outputs: Stands for every book's, but for its paths.
        beside: Each result is a sidecar beside its book, and OUT holds only the records and the summary.
    """

    books: Path
    out: Path
    find: FindOptions
    outputs: OutputOptions
    direction: str | None = None
    strip: bool | None = None
    beside: bool = False

    @property
    def summary(self) -> Path:
        return self.out / f"{SUMMARY}.json"

    @property
    def suffix(self) -> str:
        suffix, device = suffix_of(self.outputs.destination.format), self.outputs.destination.screen
        return device.ending(suffix) if device else suffix

    def absolute(self) -> "LibraryOptions":
        """For Ray's workers, which may start in any folder."""

        def model(name: PathLike | None) -> PathLike | None:
            return Path(name).absolute() if name and name not in MODELS else name

        find = replace(self.find, model=model(self.find.model), detector=model(self.find.detector))
        find = replace(find, recogniser=find.recogniser and find.recogniser.absolute())
        overlay, crops = (folder and folder.absolute() for folder in (self.outputs.overlay, self.outputs.crops))
        outputs = replace(self.outputs, overlay=overlay, crops=crops)
        return replace(self, books=self.books.absolute(), out=self.out.absolute(), find=find, outputs=outputs)

    def result_path(self, result: str) -> Path:
        """From its path in OUT. That of a sidecar leads out of it."""
        return Path(os.path.normpath(self.out.resolve() / result)) if self.beside else self.out / result

    def outputs_of(self, result: str, stem: str) -> OutputOptions:
        """One book's: its result's path in OUT, and the same less its suffix."""
        overlay, crops = (folder and folder / stem for folder in (self.outputs.overlay, self.outputs.crops))
        destination = replace(self.outputs.destination, path=self.result_path(result))
        if self.beside:  # among the books, only what is as we wrote it is ever replaced
            destination.force = False
        return replace(self.outputs, destination=destination, overlay=overlay, crops=crops)

    def check_outside(self, path: Path) -> None:
        """Refuse to write into the library, but for an OUT that lies in it."""
        target, library, out = path.resolve(), self.books.resolve(), self.out.resolve()
        inside = target.is_relative_to(library) and not (out.is_relative_to(library) and target.is_relative_to(out))
        require(not inside, f"{path}: lies among the books of {library}, which are never changed; choose another place")

    def settings(self) -> dict[str, Any]:
        """All that a result depends on besides its book: the options, the code's version, and every network."""
        find, outputs, screen = self.find, self.outputs, self.outputs.destination.screen
        # The default model also tells a book's direction, and finds the texts that another cannot.
        models = [Checkpoint.read(path).files for path in find.checkpoints()] + [[checkpoint_path(DEFAULT)]]
        models.append(sorted(Path(str(files("comicnet"))).rglob("*.onnx")))
        return asdict(replace(find, model=None, detector=None, categories=sorted(set(find.categories or ())))) | {
            "version": version("komawari"),
            "weights": [list(map(digest_of, paths)) for paths in models],
            "ocr": version("rapidocr") if find.read_text and find_spec("rapidocr") else None,  # it holds its models
            "language": outputs.destination.language,
            "recogniser": find.recogniser and digest_of(find.recogniser),
            "flags": [outputs.destination.format.name, screen and screen.name, self.direction, self.strip],
            "pictures": [path and path_from(self.out, path) for path in (outputs.overlay, outputs.crops)],
            "grow": outputs.grow,
        }
