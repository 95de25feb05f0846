"""The people in scenes and panels, where a COCO file has boxes for them."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from comicpage.errors import require
from comicpage.formats.coco import from_coco
from comicpage.geometry import box_areas
from comicpage.io.files import read_json
from comicpage.page import Bounds
from procgen.art import Crop
from procgen.render.canvas import UNBOXED_PEOPLE

LEAST_SHOWN = {"face": 0.55, "body": 0.35}  # of a box; what shows less is neither labelled nor background
NOTICED_FROM = 0.1
MOST_COVERED = 0.3  # of a box, by what is drawn into the art


@dataclass
class Person:
    """A face, a body or a doubtful region in the art of a frame."""

    category: str
    bounds: Bounds  # in the frame's window
    least_area: float  # that must show for it to get a box

    def under(self, before: np.ndarray, after: np.ndarray) -> "Person":
        """After something has been drawn into the art."""
        x0, y0, x1, y1 = map(int, self.bounds)
        changed = before[y0:y1:2, x0:x1:2] != after[y0:y1:2, x0:x1:2]
        return replace(self, category=UNBOXED_PEOPLE) if changed.sum() > MOST_COVERED * changed.size else self


@dataclass
class ArtPeople:
    # By an image's name in its folder: each box's category, and the boxes (n, 4) as shares of the image.
    boxes: dict[str, tuple[list[str], np.ndarray]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "ArtPeople":
        people = cls()
        for page in from_coco(read_json(path), path):
            require(set(LEAST_SHOWN) <= set(page.labelled), f"{path}: {page.name} must label both face and body")
            require(page.name not in people.boxes, f"{path}: two images are called {page.name}; rename one")
            found = [(box.category, box.bounds) for box in page.boxes if box.category in LEAST_SHOWN]
            found += [(UNBOXED_PEOPLE, bounds) for bounds in page.ignore]
            shares = np.reshape([bounds for _, bounds in found], (-1, 4)) / ((page.width, page.height) * 2)
            people.boxes[page.name] = [category for category, _ in found], shares
        return people

    def within(self, name: str, crop: Crop) -> list[Person] | None:
        """Those that a crop shows. None if nobody has looked at this image."""
        if name not in self.boxes:
            return None
        categories, shares = self.boxes[name]
        whole = crop.place(shares)
        parts = whole.clip(0, crop.size * 2).round()
        return [
            Person(UNBOXED_PEOPLE if crop.transposed else category, tuple(part), LEAST_SHOWN.get(category, 0) * area)
            for category, part, area, shown in zip(
                categories, parts.tolist(), box_areas(whole), box_areas(parts), strict=True
            )
            if shown > NOTICED_FROM * area
        ]
