"""Maps the class names of other people's labels to our categories."""

from collections import Counter
from collections.abc import Iterable, Mapping

from comicpage.errors import KomawariError, require
from comicpage.page import CATEGORIES

Classes = Mapping[str, str]  # their names, in lower case, to one of CATEGORIES or NONE

NONE = "none"
SYNONYMS = {"panel": "frame", "panels": "frame", "frames": "frame", "texts": "text", "faces": "face", "bodies": "body"}


def parse_classes(text: str | None) -> dict[str, str]:
    """Parse the user's `theirs=ours,...`. A class that is mapped to `none` is left out without a word.

    Example:
        >>> parse_classes("Koma=frame, balloon=none")
        {'koma': 'frame', 'balloon': 'none'}
    """
    classes: dict[str, str] = {}
    for pair in filter(str.strip, (text or "").split(",")):
        theirs, _, ours = (part.strip().lower() for part in pair.rpartition("="))
        ours = SYNONYMS.get(ours, ours)
        require(
            bool(theirs) and ours in (*CATEGORIES, NONE),
            f"classes: {pair.strip()!r} is not THEIRS=OURS, with OURS one of {', '.join(CATEGORIES)} or {NONE}",
        )
        require(classes.setdefault(theirs, ours) == ours, f"classes: {theirs!r} is mapped twice")
    return classes


class ClassMap:
    """Gives the labels of one file their categories, and counts those that get none."""

    def __init__(self, classes: Classes | None = None) -> None:
        self._known = {category: category for category in CATEGORIES} | SYNONYMS | dict(classes or {})
        self._left_out: Counter[str] = Counter()

    def knows(self, name: str) -> bool:
        return name.strip().lower() in self._known

    def categories(self, names: Iterable[str]) -> tuple[str, ...]:
        """Those of our categories that some of the names stand for."""
        mapped = {self._known.get(name.strip().lower()) for name in names}
        return tuple(category for category in CATEGORIES if category in mapped)

    def required(self, names: list[str]) -> tuple[str, ...]:
        """As `categories`, with a ValueError if there are none."""
        if categories := self.categories(names):
            return categories
        theirs = f"none of its classes ({', '.join(names)})" if names else "it has no class that"
        raise ValueError(f"{theirs} is {', '.join(CATEGORIES)} or panel; map them with --classes THEIRS=frame,...")

    def take(self, name: str) -> str | None:
        """The category of one label, or None if it is left out."""
        if not self.knows(name):
            self._left_out[name] += 1
        return next(iter(self.categories([name])), None)

    def omissions(self, where: object) -> list[KomawariError]:
        """One error that names the classes that were left out, if any were."""
        if not self._left_out:
            return []
        counts = ", ".join(f"{count} of class {name!r}" for name, count in self._left_out.items())
        return [
            KomawariError(f"{where}: left out labels: {counts}; map each with --classes THEIRS=OURS or THEIRS={NONE}")
        ]
