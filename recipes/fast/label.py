"""Gives real pages and art their text, faces and bodies. The teachers are slow, so what they find is kept."""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from comicpage.datasets.labelled import Sample
from comicpage.formats.coco import from_coco, to_coco
from comicpage.io.files import json_bytes, write_bytes, write_json
from comicpage.io.images import read_rgb
from comicpage.page import Page
from comicpage.runtime.progress import progress
from procgen.art import names_in
from recipes.fast.merging import Findings, labelled
from recipes.fast.teachers import Teachers


@dataclass
class Labeller:
    teacher: str  # a `fast` model
    kept: Path  # a folder of labels, with no pictures and no frames. An image that it lacks is labelled, and added
    owl: bool = True

    @cached_property
    def _teachers(self) -> Teachers:
        return Teachers(self.teacher)

    def pages(self, samples: list[Sample], out: Path) -> None:
        """Write a labelled folder for each book, with its own frames and the teachers' boxes."""
        named = {f"{sample.folder.name}/{sample.page.name}": sample for sample in samples}
        boxed = self._labels("pages", list(named), lambda name: self._page(named[name]))
        books = defaultdict(list)
        for sample, page in zip(samples, boxed, strict=True):
            own = {"name": sample.page.name, "frames": sample.page.frames, "labelled": ("frame", *page.labelled)}
            books[sample.folder.name].append(replace(page, **own))  # type: ignore[arg-type]
            write_bytes(out / sample.folder.name / "images" / sample.page.name, sample.content())
        for book, pages in books.items():
            write_json(out / book / "annotations.json", to_coco(pages, scores=False))

    def art(self, folder: Path, out: Path) -> None:
        """Write a COCO file for the generator's `people`."""
        pages = self._labels("art", names_in(folder, "all"), lambda name: self._scene(read_rgb(folder / name)))
        write_json(out, to_coco(pages, scores=False))

    def _labels(self, kind: str, names: list[str], label: Callable[[str], Page]) -> list[Page]:
        path = self.kept / f"{kind}.json.gz"
        pages = from_coco(json.loads(gzip.decompress(path.read_bytes())), path) if path.exists() else []
        known = {page.name: page for page in pages}
        if missing := [name for name in names if name not in known]:
            with progress(f"Labelling the {kind}", len(missing)) as advance:
                for name in missing:
                    known[name] = replace(label(name), name=name)
                    advance(1)
            write_bytes(path, gzip.compress(json_bytes(to_coco(known.values(), scores=False)), mtime=0))
        return [known[name] for name in names]

    def _page(self, sample: Sample) -> Page:
        teachers, pixels, area = self._teachers, sample.pixels(), sample.page.width * sample.page.height
        found = Findings(
            teachers.lines(pixels, int(np.clip(area, 300_000, 900_000))),
            teachers.look(pixels, min(160_000, area), mirror=False),
            teachers.look(pixels, min(400_000, 2 * area), mirror=True),
            teachers.people(pixels) if self.owl else None,
        )
        return labelled(sample.page, found)

    def _scene(self, pixels: np.ndarray) -> Page:
        """Seen at about the size of a frame. OWL-ViT is left out, since the teacher has learnt these scenes from it."""
        teachers = self._teachers
        looks = teachers.look(pixels, 40_000, mirror=False), teachers.look(pixels, 90_000, mirror=True)
        return labelled(Page(pixels.shape[1], pixels.shape[0]), Findings(teachers.lines(pixels, 150_000), *looks))
