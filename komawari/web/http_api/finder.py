"""The models behind the HTTP API. A request names one by a name from a list, never by a path."""

from collections.abc import Sequence

from comicnet.ocr import TextReader
from comicnet.predictor import Predictor
from comicpage.errors import require
from komawari.models.loader import check_categories, finding, load
from komawari.models.ocr import OcrPredictor
from komawari.models.table import DEFAULT, MODELS, PathLike
from komawari.web.lazy import once

COMBINATIONS = 8  # that are kept: each that joins two models holds a detector of its own


class Finder:
    """Loads the server's own model at once, and any other when it is first asked for.

    Args:
        model, detector: As for `komawari.load`. They hold wherever a request names none.
    """

    def __init__(self, model: PathLike | None, detector: PathLike | None) -> None:
        self._model, self._detector = model or DEFAULT, detector
        self._load, self._reader, self._combine = once(load), once(TextReader), once(self._new, COMBINATIONS)
        self.model()
        if detector:
            require(len(load(detector).known_categories) > 1, f"{detector}: finds only frames")

    def model(self, name: str | None = None) -> Predictor:
        return self._load(_listed(name, "model") or self._model)

    def predictor(
        self, model: str | None, detector: str | None, categories: Sequence[str] | None, read_text: bool
    ) -> Predictor:
        if categories is not None:
            check_categories(categories)
        wanted = frozenset([*(categories or self.model(model).categories), *["text"] * read_text])
        predictor = self._combine(model, wanted, _listed(detector, "detector"))
        return OcrPredictor(predictor, self._reader()) if read_text else predictor

    def _new(self, model: str | None, categories: frozenset[str], detector: str | None) -> Predictor:
        return finding(self.model(model), list(categories), detector or self._detector)


def _listed(name: str | None, option: str) -> str | None:
    require(name is None or name in MODELS, f"{option} must be one of {', '.join(MODELS)}")
    return name
