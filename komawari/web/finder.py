"""The models behind the HTTP API. A request names one by a name from a list, never by a path."""

import threading
from functools import cache, lru_cache

from comicnet.ocr import TextReader
from comicnet.predictor import Predictor
from comicpage.errors import require
from komawari.models import MODELS, check_categories, finding, load
from komawari.ocr import OcrPredictor

COMBINATIONS = 8  # that are kept: each that joins two models holds a detector of its own


class Finder:
    """Loads the server's own model at once, and any other when it is first asked for.

    Args:
        model, detector: As for `komawari.load`. They hold wherever a request names none.
    """

    def __init__(self, model: str | None, detector: str | None) -> None:
        self._model, self._detector = model, detector
        self._lock = threading.Lock()
        self._load, self._reader, self._combine = cache(load), cache(TextReader), lru_cache(COMBINATIONS)(self._new)
        self.predictor()
        if detector:
            require(len(load(detector).known_categories) > 1, f"{detector}: finds only frames")

    def predictor(
        self,
        model: str | None = None,
        detector: str | None = None,
        categories: frozenset[str] | None = None,
        read_text: bool = False,
    ) -> Predictor:
        for option, name in (("model", model), ("detector", detector)):
            require(name is None or name in MODELS, f"{option} must be one of {', '.join(MODELS)}")
        if categories is not None:
            check_categories(sorted(categories))
        with self._lock:
            return self._combine(model or self._model, detector or self._detector, categories, read_text)

    def _new(
        self, model: str | None, detector: str | None, categories: frozenset[str] | None, read_text: bool
    ) -> Predictor:
        loaded = self._load(model)
        predictor = finding(loaded, [*(categories or loaded.categories), *["text"] * read_text], detector)
        return OcrPredictor(predictor, self._reader()) if read_text else predictor
