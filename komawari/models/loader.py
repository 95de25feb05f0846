"""The one loader, which assembles a model, a detector and OCR."""

from collections.abc import Sequence
from pathlib import Path

from comicnet.ocr import TextReader
from comicnet.predictor import Predictor
from comicpage.errors import require
from comicpage.page import CATEGORIES
from komawari.models.combined import CombinedPredictor
from komawari.models.ocr import OcrPredictor
from komawari.models.table import DEFAULT, Checkpoint, PathLike, checkpoint_path


def load(
    model: PathLike | None = None,
    categories: Sequence[str] | None = None,
    detector: PathLike | None = None,
    read_text: bool = False,
) -> Predictor:
    """The bare predictor behind `komawari.load`, which describes the arguments."""
    wanted = [categories] if isinstance(categories, str) else categories
    if wanted is not None:
        check_categories(wanted)
    predictor = _load(checkpoint_path(model or DEFAULT))
    if read_text:
        reader = TextReader()
        return OcrPredictor(finding(predictor, [*(wanted or predictor.categories), "text"], detector), reader)
    return predictor if wanted is None else finding(predictor, wanted, detector)


def check_categories(wanted: Sequence[str]) -> None:
    require(
        set() < set(wanted) <= set(CATEGORIES),
        f"categories must be among {', '.join(CATEGORIES)}, not {','.join(wanted)!r}",
    )


def finding(predictor: Predictor, wanted: Sequence[str], detector: PathLike | None = None) -> Predictor:
    """A model that finds just these categories: in one pass if it knows them all, and else with a detector's help."""
    chosen = tuple(category for category in CATEGORIES if category in wanted)
    for_boxes = tuple(category for category in chosen if category != "frame")
    if set(for_boxes) <= set(predictor.categories if detector else predictor.known_categories):
        predictor = predictor.for_categories(chosen)
        return predictor if predictor.categories == chosen else CombinedPredictor(predictor, predictor, chosen)
    boxes = _load(checkpoint_path(detector or DEFAULT))
    missing = [category for category in for_boxes if category not in boxes.known_categories]
    require(not missing, f"{detector or DEFAULT}: does not find {' or '.join(missing)}; name another detector")
    return CombinedPredictor(predictor, boxes.for_categories(for_boxes), chosen)


def _load(path: Path) -> Predictor:
    return Checkpoint.read(path).predictor()
