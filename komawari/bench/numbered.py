"""Predictions that give classes by number and no image sizes: COCO results, and YOLO text files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from comicpage.errors import KomawariError, require
from comicpage.formats.classes import ClassMap
from comicpage.formats.coco import add_annotation, in_order
from comicpage.formats.yolo import ROW, add_row, read_rows
from comicpage.io.files import read_as, read_text, starts_with
from comicpage.io.folders import visible_files
from comicpage.metrics.boxes import boxes_of
from comicpage.page import CATEGORIES, Page
from comicpage.runtime.progress import notify
from komawari.bench.matching import PageIndex, boxes_met
from komawari.bench.sets import LabelledSet

CLASS_LIST = "classes.txt"  # among YOLO files: a name on each line
MOST_OUTSIDE = 0.1  # the share of boxes whose centres may lie off their pages
SURE = 0.5  # a score. A barely trained detector's faint boxes lie on everything

Numbering = dict[int, str]  # class names


@dataclass
class Predictions:
    """What one file, or one folder of YOLO files, holds."""

    source: Path
    pages: dict[int, Page] = field(default_factory=dict)  # by their places among the samples
    strangers: list[str] = field(default_factory=list)  # the images that are not among them


def is_coco_results(content: Any) -> bool:
    return isinstance(content, list) and all(isinstance(r, dict) and "category_id" in r for r in content)


def yolo_files(folder: Path, stems: Container[str]) -> list[Path]:
    """The text files that hold rows, or should, since they are named after a page."""
    texts = (file for file in visible_files(folder) if file.suffix.lower() == ".txt")
    return [file for file in texts if file.stem in stems or starts_with(file, ROW)]


def _bounds(page: Page, categories: Iterable[str] = CATEGORIES, least: float = 0) -> np.ndarray:
    """(n, 4), of its detections from that score up."""
    return np.concatenate([bounds[scores >= least] for bounds, scores in (boxes_of(page, c) for c in categories)])


class NumberedReader:
    def __init__(self, truth: LabelledSet, index: PageIndex) -> None:
        self.truth, self.index, self.samples = truth, index, truth.samples
        self.mapped = {int(name) for name in truth.file.classes or {} if name.isdecimal()}
        pages = [sample.page for sample in self.samples]
        self.present = [c for c in CATEGORIES if any(c in p.labelled or len(boxes_of(p, c)[0]) for p in pages)]

    def coco_results(self, file: Path, records: list[dict[str, Any]]) -> Predictions:
        by_name: dict[str, list[dict[str, Any]]] = defaultdict(list)
        by_id: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        rows: dict[int, list[tuple[int, Any]]] = defaultdict(list)
        found = Predictions(file)
        with read_as("a file of COCO results", file):
            for record in in_order(records):
                (by_name[name] if (name := record.get("file_name")) else by_id[record["image_id"]]).append(record)
            images = [(name, self.index.named(name, file.stem, file), own) for name, own in by_name.items()]
            images += [(f"image_id {i!r}", place, by_id[i]) for i, place in self._numbered_pages(file, by_id).items()]
            for image, place, own in images:
                if place is None:
                    found.strangers.append(image)
                else:
                    rows[place] += [(int(record["category_id"]), record) for record in own]
            self._fill(found, rows, add_annotation, self._coco_numberings)
        ordered = any(record.get("order") is not None for record in records)
        return replace(found, pages={place: replace(page, ordered=ordered) for place, page in found.pages.items()})

    def yolo_folder(self, folder: Path, files: list[Path]) -> Predictions:
        found, rows = Predictions(folder), {}
        for file in files:
            if (place := self.index.named(file.absolute().as_posix(), folder.name, folder)) is None:
                found.strangers.append(file.name)
            else:
                require(place not in rows, f"{file}: is a second prediction for {self.samples[place].path}")
                rows[place] = [(row.number, row) for row in read_rows(file)]
        lists = (home / CLASS_LIST for home in (files[0].parent, folder))
        names = next((read_text(path).strip().splitlines() for path in lists if path.is_file()), None)
        self._fill(found, rows, add_row, lambda place: [dict(enumerate(names or self._names(place)))])
        return found

    def _numbered_pages(self, file: Path, by_id: dict[Any, list[dict[str, Any]]]) -> dict[Any, int | None]:
        """COCO means the ids in the true labels, and YOLO the files' stems. Where both fit, the boxes decide."""
        book, books = file.stem, self.index.books
        by_stem = {key: self.index.with_stem(key, book) for key in by_id}
        if by_id and book not in books and len(books) > 1:  # each has ids of its own, so only stems can tell
            known = None not in by_stem.values() and self._met(by_stem, by_id) >= len(by_id)
            require(known, f"{file}: has only image ids; add file_name, or name it after its book")
            return by_stem
        ids = {
            self.truth.book_of(sample).ids.get(sample.page.name): place
            for place, sample in enumerate(self.samples)
            if book not in books or sample.folder.name == book
        }
        by_label = {key: ids.get(key) for key in by_id}
        fitting = [places for places in (by_label, by_stem) if None not in places.values()] or [by_label, by_stem]
        return max(fitting, key=lambda places: self._met(places, by_id))

    def _met(self, places: dict[Any, int | None], by_id: dict[Any, list[dict[str, Any]]]) -> int:
        met = 0
        for key, place in places.items():
            if place is not None:
                boxes = np.reshape([record["bbox"] for record in by_id[key] if record.get("bbox")], (-1, 2, 2))
                met += boxes_met(_bounds(self.samples[place].page), boxes.cumsum(1).reshape(-1, 4))
        return met

    def _names(self, place: int) -> list[str]:
        """The set's classes in order. Of our own categories, those that `convert --format yolo` would list."""
        book = self.truth.book_of(self.samples[place])
        names = [name for _, name in sorted(book.classes.items())]
        return self.present if not names or (book.ids and tuple(names) == CATEGORIES) else names

    def _coco_numberings(self, place: int) -> list[Numbering]:
        """COCO's own ids come first. Ultralytics counts a set's classes from 1, and its older releases from 0."""
        book, names = self.truth.book_of(self.samples[place]), self._names(place)
        return [*([book.classes] if book.ids else []), dict(enumerate(names, 1)), dict(enumerate(names))]

    def _fill(
        self,
        found: Predictions,
        rows: dict[int, list[tuple[int, Any]]],
        add: Callable[[Page, str, Any], None],
        numberings: Callable[[int], list[Numbering]],
    ) -> None:
        """`rows` are each page's detections, after their class numbers. `add` puts one on a page."""
        numbers = {number for own in rows.values() for number, _ in own} - self.mapped
        classes = ClassMap(self.truth.file.classes)
        for place, own in rows.items():
            options = numberings(place)
            names = next((option for option in options if numbers <= option.keys()), options[0])
            listed = ", ".join(f"{number} {name}" for number, name in names.items())
            if unknown := numbers - names.keys():
                raise KomawariError(
                    f"{found.source}: has class {min(unknown)}, but the set's classes are {listed}; "
                    "map its numbers with classes=NUMBER=frame,NUMBER=none,..."
                )
            true = self.samples[place].page
            page = Page(true.width, true.height, direction=true.direction, name=true.name, labelled=(), ordered=False)
            for number, row in own:
                if category := classes.take(str(number) if number in self.mapped else names[number]):
                    add(page, category, row)
            found.pages[place] = page
        for omission in classes.omissions(found.source):
            notify(str(omission))
        self._check_scale(found)
        self._check_pages(found)
        if numbers:
            self._check_classes(found)

    @staticmethod
    def _check_scale(found: Predictions) -> None:
        pages = [(page, boxes_of(page, category)[0]) for page in found.pages.values() for category in CATEGORIES]
        if not sum(len(bounds) for _, bounds in pages):
            return
        centres = np.concatenate([(b[:, :2] + b[:, 2:]) / 2 / (page.width, page.height) for page, b in pages])
        outside = (np.abs(centres - 0.5) > 0.5).any(1)
        advice = "a bbox is x, y, width and height in pixels of the set's own image"
        require(outside.mean() <= MOST_OUTSIDE, f"{found.source}: {outside.sum()} boxes lie off their pages; {advice}")
        require(max(b.max(initial=0) for _, b in pages) > 2, f"{found.source}: its boxes are under a pixel; {advice}")

    def _check_pages(self, found: Predictions) -> None:
        """Two sets often have the same file names. But a poor detector looks alike, and must still get its score."""
        true = [_bounds(self.samples[place].page) for place in found.pages]
        own = [_bounds(page, least=SURE) for page in found.pages.values()]
        right, by_chance = (sum(map(boxes_met, true, pages)) for pages in (own, own[1:] + own[:1]))
        if sum(len(bounds) > 0 for bounds in own) > 2 and right <= 2 * by_chance:
            notify(f"{found.source}: its boxes fit other pages about as well as their own; is it for another set?")

    def _check_classes(self, found: Predictions) -> None:
        """Refuse a class whose sure boxes find most things of another category, and next to none of its own."""
        met: Counter[tuple[str, str]] = Counter()
        true: Counter[str] = Counter()
        for place, page in found.pages.items():
            sure = {own: _bounds(page, [own], SURE) for own in CATEGORIES}
            for other in CATEGORIES:
                true[other] += len(bounds := boxes_of(self.samples[place].page, other)[0])
                met.update({(own, other): boxes_met(bounds, sure[own]) for own in CATEGORIES})
        for (own, other), count in met.items():
            require(
                count <= max(true[other] / 2, 10 * met[own, own], met[other, other], 1),
                f"{found.source}: the class that the set calls {own} lies on its {other} labels, so the two number "
                f"their classes differently; map its numbers with classes=NUMBER={other},...",
            )
