"""Another tool's predictions, from a file or from a folder with a file for each book."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from comicpage.datasets.labelled import Sample, check_size
from comicpage.errors import require
from comicpage.formats.coco import from_coco
from comicpage.formats.reading import LABELS, find_labels, in_reading_order, read_label_file
from comicpage.io.files import read_json
from comicpage.page import CATEGORIES, Page
from komawari.models.table import checkpoint_in

SUFFIXES = (".json", ".xml", ".yaml")


def is_predictions(name: str) -> bool:
    path = Path(name)
    return path.suffix.lower() in SUFFIXES or (path.is_dir() and not checkpoint_in(path))


def read_predictions(path: Path, samples: list[Sample]) -> list[Page]:
    """One for each sample; an empty one where the tool has nothing. All claim what any page in the files claims."""
    require(path.exists(), f"{path}: no such file of predictions")
    by_name = defaultdict(list)
    for number, sample in enumerate(samples):
        by_name[sample.path.name].append(number)
    books = {sample.folder.name for sample in samples}
    found: dict[int, Page] = {}
    for source, book, pages in _sources(path, samples):
        for page in pages:
            parts = PurePosixPath(page.name).parts
            fitting = [
                n for n in by_name[parts[-1] if parts else ""] if book not in books or samples[n].folder.name == book
            ]
            fits = [_shared_end(parts, samples[number].path.absolute().parts) for number in fitting]
            best = [number for number, fit in zip(fitting, fits, strict=True) if fit == max(fits)]
            require(len(best) < 2, f"{source}: {page.name} fits several pages; name the file after its book")
            for number in best:
                require(number not in found, f"{source}: holds a second prediction for {samples[number].path}")
                check_size(samples[number].page, (page.width, page.height), f"{source}: {page.name}")
                found[number] = in_reading_order(page)
    require(bool(found), f"{path}: holds no prediction for any of these pages")
    claimed = tuple(category for category in CATEGORIES if any(category in _claims(page) for page in found.values()))
    pages = [found.get(number) or Page(sample.page.width, sample.page.height) for number, sample in enumerate(samples)]
    return [replace(page, labelled=claimed) for page in pages]


def _claims(page: Page) -> set[str]:
    return {*page.labelled, *(["frame"] if page.frames else []), *(box.category for box in page.boxes)}


def _shared_end(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    return max(length for length in range(1, len(first) + 1) if first[-length:] == second[-length:])


def _sources(path: Path, samples: list[Sample]) -> Iterator[tuple[Path, str, list[Page]]]:
    """Each file, the name of its book, and its pages."""
    folders = {sample.folder.name: sample.folder for sample in samples}
    if sets := list(find_labels(path)) if path.is_dir() else []:
        yield from ((labels.source, labels.home.name, labels.pages) for labels in sets)
        return
    files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in SUFFIXES) if path.is_dir() else [path]
    for file in [file for file in files if file.stem in folders] or files:
        content = read_json(file) if file.suffix.lower() == ".json" else None
        if isinstance(content, list) and all(isinstance(record, dict) and "image_id" in record for record in content):
            # COCO's bare results know their pages only by the ids in the true labels.
            require(file.stem in folders or len(folders) == 1, f"{file}: has only image ids; name it after its book")
            folder = folders.get(file.stem, samples[0].folder)
            pages = from_coco(read_json(folder / LABELS) | {"annotations": content}, file)
            yield file, folder.name, [replace(page, labelled=()) for page in pages]  # they claim only what they hold
        else:
            yield file, file.stem, read_label_file(file).pages
