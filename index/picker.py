"""Picks a page's art through an index: one random image and its nearest neighbours."""

import hashlib
from pathlib import Path

import numpy as np

from comicpage.errors import KomawariError
from komawari.index.store import NeighbourTable
from procgen.art import Scene
from procgen.rng import Rng

NO_PEOPLE_WEIGHT = 4  # places without people are scarce in illustrations, and common behind the figures of comics
PEOPLE_THRESHOLD = 0.3  # low, because a missed person is taught as background, and a false alarm costs little


class NeighbourPicker:
    def __init__(self, folder: Path, table: NeighbourTable, names: list[str]) -> None:
        """`names` are the images that may be used: those of one split."""
        if unknown := set(names).difference(table.names.tolist(), table.skipped.tolist()):
            raise KomawariError(f"{folder}: lacks {min(unknown)}; run `komawari index` on this art folder again")
        self.table = table
        self.allowed = np.isin(table.names, names)
        self.rows = np.repeat(
            np.arange(len(table.names)), self.allowed * np.where(table.people < PEOPLE_THRESHOLD, NO_PEOPLE_WEIGHT, 1)
        )
        if not len(self.rows):
            raise KomawariError(f"{folder}: holds no readable image of this split")

    def pick(self, rng: Rng, count: int) -> list[Scene]:
        first = self.rows[rng.randrange(len(self.rows))]
        near = self.table.neighbours[first]
        rows = np.resize([first, *near[(near >= 0) & self.allowed[near]]], count)
        return [Scene(str(self.table.names[row]), bool(self.table.people[row] >= PEOPLE_THRESHOLD)) for row in rows]

    def fingerprint(self) -> str:
        return hashlib.sha256(
            self.table.neighbours.tobytes() + (self.table.people >= PEOPLE_THRESHOLD).tobytes()
        ).hexdigest()
