"""Counts of what generated pages hold. Each shard keeps its own, so that a resumed run can still add them up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from comicpage.io.files import check_version, json_bytes, read_as, read_json
from procgen.encoding import EncodedPage

FORMAT_VERSION = 1


@dataclass
class Tally:
    styles: Counter[str] = field(default_factory=Counter)  # pages
    labels: Counter[str] = field(default_factory=Counter)  # by category, and balloons
    art: set[str] = field(default_factory=set)  # as in EncodedPage

    def add(self, encoded: EncodedPage) -> None:
        page = encoded.page
        self.styles[encoded.style] += 1
        self.labels.update(["frame"] * len(page.frames) + [box.category for box in page.boxes])
        self.labels["text in a balloon"] += sum(box.balloon is not None for box in page.boxes)
        self.art |= encoded.art

    def save(self, path: Path, size: int) -> None:
        """`size` is the shard's, in bytes."""
        record = {"bytes": size, "styles": self.styles, "labels": self.labels, "art": sorted(self.art)}
        path.write_bytes(json_bytes({"format_version": FORMAT_VERSION} | record))

    @classmethod
    def sum_of(cls, paths: Iterable[Path]) -> "Tally":
        total = cls()
        for path in paths:
            with read_as("a shard's tally", path):
                record = read_json(path)
                check_version(path, record["format_version"], FORMAT_VERSION)
                total.styles.update(record["styles"])
                total.labels.update(record["labels"])
                total.art.update(record["art"])
        return total
