"""The names of pages: their order, and the files that they may become."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import PurePath, PurePosixPath
from typing import Any

from natsort import natsort_keygen, ns

LONGEST_PART = 200  # bytes; file systems stop at 255
ZIP_ENCODING = "cp437"  # which takes any bytes
NAME_ENCODINGS = ["utf-8", "cp932", "euc_jp", "gb18030", "cp950", "cp949", "cp874", "cp866", "cp1251", ZIP_ENCODING]
FOREIGN_WORD = re.compile(rb"[A-Za-z]*[\x80-\xff][\x40-\xff]*")
GARBLED = re.compile(r"[\ufffd\ue000-\uefff]")  # undefined, or for private use; macOS uses the range above
CHAPTER = re.compile(r"第 ?\d+ ?[話话巻卷集章回]")  # often all that is not ASCII, and too short for statistics
STRAYS = {
    "__macosx", ".ds_store", ".appledouble", ".spotlight-v100", ".fseventsd", ".temporaryitems",
    "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information", "lost+found", "@eadir", ".@__thumb",
    ".thumbnails", ".thumbnail", ".thumbs", ".thumb", ".cache", ".tmp", ".comments", ".picasaoriginals", ".dtrash",
    ".caltrash", ".yacreaderlibrary", ".stversions", ".stfolder", ".sync", ".dropbox.cache", ".snapshot", ".snapshots",
    ".git", ".hg", ".svn", ".venv", ".ipynb_checkpoints", ".hydra", ".lock",
}  # fmt: skip

_natural = natsort_keygen(alg=ns.IGNORECASE)


def natural_key(path: PurePath) -> list[tuple[Any, str]]:
    """Sorts 2 before 10, folder by folder, whatever the letter case."""
    return [(_natural(part), part) for part in (*path.parent.parts, path.stem)] + [((), path.name)]


def is_stray(part: str) -> bool:
    """Whether a system or a program left this file or folder. A leading dot does not say so: titles have those too."""
    name = part.lower()
    return (
        name in STRAYS
        or name.startswith(("._", ".trash", ".komawari"))
        or (name[:1] == "." and name.endswith(".partial"))
    )


def decode_names(names: Sequence[str | bytes]) -> list[str]:
    """The names in an archive. Those that state no encoding are bytes, and share one of `NAME_ENCODINGS`."""
    encoding = _guess_encoding([name for name in names if isinstance(name, bytes) and not name.isascii()])
    return [name.decode(encoding, "replace") if isinstance(name, bytes) else name for name in names]


def _guess_encoding(names: list[bytes]) -> str:
    if not names:
        return "ascii"
    import chardet

    readings = {encoding: b"/".join(names).decode(encoding, "replace") for encoding in NAME_ENCODINGS}
    clean = [encoding for encoding, text in readings.items() if not GARBLED.search(text)] or NAME_ENCODINGS
    likely = [encoding for encoding in clean if CHAPTER.search(readings[encoding])] or clean
    # Each word once, since a title that is repeated in every name misleads the statistics.
    words = b" ".join(dict.fromkeys(word for name in names for word in FOREIGN_WORD.findall(name)))
    return chardet.detect(words, include_encodings=likely, no_match_encoding=likely[-1])["encoding"] or likely[-1]


def relative_name(name: str) -> str:
    """A name with no root, drive or step upwards."""
    parts = re.split(r"[/\\]", re.sub(r"^[A-Za-z]:(?=[/\\])", "", name))
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def tails_of(name: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`: what may be left of another machine's path on this one."""
    parts = relative_name(name).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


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


def from_common_folder(paths: Sequence[PurePath]) -> list[PurePosixPath]:
    """Absolute paths, less the folders that all share. On several Windows drives, each starts with its drive's name."""
    parts = [(*re.findall(r"[^\\/:?]+", path.drive), *path.parts[1:]) for path in paths]
    alike = (len({type(paths[0])(name) for name in names}) == 1 for names in zip(*parts, strict=False))
    shared = sum(takewhile(bool, alike))
    return [PurePosixPath(*own[shared:]) for own in parts]
