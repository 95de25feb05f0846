"""The names of pages: their order, and the files that they may become."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import PurePath, PurePosixPath
from typing import Any

from natsort import natsort_keygen, ns

LONGEST_PART = 200  # bytes; file systems stop at 255

_natural = natsort_keygen(alg=ns.IGNORECASE)


def natural_key(path: PurePath) -> list[tuple[Any, str]]:
    """Sorts 2 before 10, folder by folder, whatever the letter case."""
    return [(_natural(part), part) for part in (*path.parent.parts, path.stem)] + [((), path.name)]


def is_stray(part: str) -> bool:
    """Whether a file or folder is one that an operating system left."""
    return part.startswith(".") or part == "__MACOSX"


def relative_name(name: str) -> str:
    """A name with no root, drive or step upwards."""
    parts = re.split(r"[/\\]", re.sub(r"^[A-Za-z]:(?=[/\\])", "", name))
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def made_unique(names: Iterable[str], key: Callable[[str], str] = str) -> list[str]:
    """A repeated `a.png` becomes `a (2).png`. Names are the same if their keys are."""
    names = list(names)
    taken, unique = set(map(key, names)), []
    numbers: Counter[str] = Counter()
    for name in names:
        path, first = PurePosixPath(name), key(name)
        repeated = first in numbers
        numbers[first] = max(numbers[first], 1)
        while repeated and key(name) in taken:
            numbers[first] += 1
            name = str(path.parent / f"{path.stem} ({numbers[first]}){path.suffix}")
        taken.add(key(name))
        unique.append(name)
    return unique


def file_names(names: Iterable[str], key: Callable[[str], str] = str.casefold) -> list[str]:
    """Relative paths that stay inside any folder, and stay apart on any file system."""

    def plain(part: str) -> str:
        part = re.sub(r'[<>:"|?*\x00-\x1f\ud800-\udfff]|^\.|[. ]$', "_", part)
        return part.encode()[-LONGEST_PART:].decode(errors="ignore")

    return made_unique(("/".join(map(plain, (relative_name(name) or "page").split("/"))) for name in names), key)
