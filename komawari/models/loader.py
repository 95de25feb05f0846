"""The one loader, which assembles a model, a detector and OCR."""

from collections.abc import Sequence
from pathlib import Path

from comicnet.ocr import TextReader
from comicnet.predictor import Predictor
from comicpage.errors import require
from comicpage.page import CATEGORIES
from comicpage.runtime.threads import once
from komawari.models.combined import CombinedPredictor
from komawari.models.ocr import OcrPredictor
from komawari.models.table import DEFAULT, Checkpoint, PathLike, checkpoint_path


class Loader:
    """Reads each checkpoint once, however it is combined with others. Threads may share it."""

    def __init__(self) -> None:
        self._read, self._text_reader = once(lambda path: Checkpoint.read(path).predictor()), once(TextReader)

    def checkpoint(self, model: PathLike | None) -> Predictor:
        """One model on its own."""
        return self._read(checkpoint_path(model or DEFAULT))

    def load(
        self,
        model: PathLike | None = None,
        categories: Sequence[str] | None = None,
        detector: PathLike | None = None,
        read_text: bool = False,
        recogniser: PathLike | None = None,
    ) -> Predictor:
        """`komawari.load` describes the arguments."""
        read_text = read_text or bool(recogniser)
        wanted = self.categories(model, categories, read_text)
        chosen = tuple(category for category in CATEGORIES if category in wanted)
        predictor = self._with_detector(self.checkpoint(model), chosen, detector)
        if not read_text:
            return predictor
        return OcrPredictor(predictor, self._text_reader(Path(recogniser) if recogniser else None))

    def categories(self, model: PathLike | None, named: Sequence[str] | None, read_text: bool) -> set[str]:
        """Those that are named, or else the model's own; and texts, if they are to be read."""
        named = [named] if isinstance(named, str) else named
        check_categories(named)
        return {*(named or self.checkpoint(model).categories), *["text"] * read_text}

    def check_detector(self, detector: PathLike | None) -> None:
        """For a server, which would otherwise learn of a useless detector only from a request."""
        if detector:
            require(len(self.checkpoint(detector).known_categories) > 1, f"{detector}: finds only frames")

    def _with_detector(self, model: Predictor, categories: tuple[str, ...], detector: PathLike | None) -> Predictor:
        """Finds just these categories: in one pass if the model knows them all, and else with a detector's help."""
        for_boxes = tuple(category for category in categories if category != "frame")
        if set(for_boxes) <= set(model.categories if detector else model.known_categories):
            model = model.for_categories(categories)
            return model if model.categories == categories else CombinedPredictor(model, model, categories)
        boxes = self.checkpoint(detector)
        missing = [category for category in for_boxes if category not in boxes.known_categories]
        require(not missing, f"{detector or DEFAULT}: does not find {' or '.join(missing)}; name another detector")
        return CombinedPredictor(model, boxes.for_categories(for_boxes), categories)


def load(model: PathLike | None = None, categories: Sequence[str] | None = None) -> Predictor:
    """A bare predictor, with all that `komawari.load`'s wrapper hides."""
    return Loader().load(model, categories)


def check_categories(named: Sequence[str] | None) -> None:
    if named is not None:
        require(
            set() < set(named) <= set(CATEGORIES),
            f"categories must be among {', '.join(CATEGORIES)}, not {','.join(named)!r}",
        )
