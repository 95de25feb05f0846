"""Another tool's predictions: a file, a folder with a file for each book, or a folder of YOLO text files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from comicpage.datasets.labelled import check_size
from comicpage.errors import require
from comicpage.formats.reading import Labels, find_labels, in_reading_order, read_label_file
from comicpage.io.files import read_json
from comicpage.page import CATEGORIES, Page
from comicpage.runtime.progress import notify
from komawari.bench.matching import PageIndex
from komawari.bench.numbered import NumberedReader, Predictions, is_coco_results, yolo_files
from komawari.bench.sets import LabelledSet
from komawari.models.table import checkpoint_in

SUFFIXES = (".json", ".xml", ".yaml")


def is_predictions(name: str) -> bool:
    path = Path(name)
    return path.suffix.lower() in SUFFIXES or (path.is_dir() and not checkpoint_in(path))


def read_predictions(path: Path, truth: LabelledSet, whole: bool) -> dict[Path, Page]:
    """By the path of each sample that the tool has a prediction for. All claim what any of them claims.

    Args:
        whole: The samples are all the pages that are scored, so a prediction for any other is a mistake.
    """
    require(path.exists(), f"{path}: no such file of predictions")
    samples, found, strangers = truth.samples, {}, []
    for predictions, numbered in _sources(path, truth):
        for place, page in predictions.pages.items():
            image = samples[place].path
            require(image not in found, f"{predictions.source}: holds a second prediction for {image}")
            found[image] = page
        if predictions.strangers and whole:
            cause = f"{len(predictions.strangers)} of its images, such as {predictions.strangers[0]}, are not in"
            # Without sizes to compare, nothing else would show that the rest are of another set too.
            require(not numbered, f"{predictions.source}: {cause} {truth.file.path}")
            strangers.append(f"{predictions.source}: {cause} {truth.file.path}, and are left out")
    require(bool(found), f"{path}: holds no prediction for any of these pages, such as {samples[0].path.name}")
    claimed = tuple(category for category in CATEGORIES if any(category in _claims(page) for page in found.values()))
    labelled = [category for category in CATEGORIES if any(category in sample.page.labelled for sample in samples)]
    require(
        not set(claimed).isdisjoint(labelled),
        f"{path}: predicts {', '.join(claimed) or 'nothing'}, but {truth.file.path} labels {', '.join(labelled)}",
    )
    for notice in strangers:
        notify(notice)
    return {image: replace(page, labelled=claimed) for image, page in found.items()}


def above(page: Page, min_score: float) -> Page:
    """Its detections from that score up, in reading order."""
    frames = [frame for frame in page.frames if frame.score >= min_score]
    return in_reading_order(replace(page, frames=frames, boxes=[box for box in page.boxes if box.score >= min_score]))


def _claims(page: Page) -> set[str]:
    return {*page.labelled, *(["frame"] if page.frames else []), *(box.category for box in page.boxes)}


def _sources(path: Path, truth: LabelledSet) -> Iterator[tuple[Predictions, bool]]:
    """What each file holds, and whether it gives its classes by number."""
    index, classes = PageIndex(truth.samples), truth.file.classes
    reader, files = NumberedReader(truth, index), [path]
    if path.is_dir():
        if sets := list(find_labels(path, classes=classes)):
            yield from ((_matched(labels, labels.home.name, index), False) for labels in sets)
            return
        files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in SUFFIXES)
        texts = yolo_files(path, {sample.path.stem for sample in truth.samples})
        if texts and not any(file.stem in index.books for file in files):
            yield reader.yolo_folder(path, texts), True
            return
    for file in [file for file in files if file.stem in index.books] or files:
        if file.suffix.lower() == ".json" and is_coco_results(content := read_json(file)):
            yield reader.coco_results(file, content), True
        else:
            yield _matched(read_label_file(file, classes), file.stem, index), False


def _matched(labels: Labels, book: str, index: PageIndex) -> Predictions:
    found = Predictions(source := labels.source)
    for page in labels.pages:
        if (place := index.named(page.name, book, source)) is None:
            found.strangers.append(page.name)
            continue
        sample = index.samples[place]
        require(place not in found.pages, f"{source}: holds a second prediction for {sample.path}")
        check_size(sample.page, (page.width, page.height), f"{source}: {page.name}")
        found.pages[place] = page
    for omission in labels.omissions:
        notify(str(omission))
    return found
