"""What was written under an output's name, and from what. A later run tells by it whether replacing loses anything.

Each output has a small file of its own in a hidden folder beside it, so runs in parallel need no lock.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from comicpage.errors import KomawariError, require
from comicpage.io.files import digest_of, is_cut_short, path_from, read_json, write_json
from comicpage.io.images import is_image
from comicpage.io.output_folder import MANIFEST

RECEIPTS, FORMAT_VERSION = ".komawari-outputs", 1
ADVICE = "choose another name, or add --force"


@dataclass
class Receipt:
    """All its paths are real ones, with no link in them.

    Attributes:
        digests: Of a file's content, and of what that replaced, since a run may be killed between the two writes.
            A data set's folder has none: its manifest lists its files.
        sources: The sizes of the files whose pages it holds copies of.
    """

    output: Path
    digests: list[str]
    sources: dict[Path, int]

    def fits(self) -> bool:
        """Whether the output is still what was written."""
        return (self.output / MANIFEST).is_file() if self.output.is_dir() else digest_of(self.output) in self.digests


def write_receipt(output: Path, content: Path | None, sources: Iterable[Path]) -> None:
    """To be called just before the file `content` takes the output's place. A folder has no such file."""
    output = output.resolve()
    digests = [digest_of(content)] if content else []
    if (old := read_receipt(output)) and (replaced := digest_of(output)) in old.digests:
        digests.append(replaced)
    sizes = {path_from(output.parent, file): size for file, size in _sizes(sources).items()}
    path = _path(output)
    # Its folder may be someone else's, as in /tmp. Without a receipt, the next run only needs --force.
    with suppress(KomawariError, OSError):
        if path.resolve() == path:  # a link must not lead to another file
            write_json(path, {"format_version": FORMAT_VERSION, "name": output.name, "sha256": digests, "from": sizes})


def read_receipt(output: Path) -> Receipt | None:
    return _read(_path(output.resolve()))


def receipts_in(folder: Path) -> Iterator[Receipt]:
    return filter(None, map(_read, sorted(folder.resolve().glob(f"{RECEIPTS}/[!.]*"))))


def check_unchanged(file: Path) -> None:
    """Refuse a file that holds anything but what we wrote."""
    if file.is_file() and file.stat().st_size:
        if not (receipt := read_receipt(file)):
            raise KomawariError(f"{file}: already exists, and by its records Komawari did not write it; {ADVICE}")
        require(receipt.fits() or is_cut_short(file), f"{file}: was changed since Komawari wrote it; {ADVICE}")


def check_not_last_copy(output: Path, sources: Iterable[Path]) -> None:
    """Refuse to replace the copy of a book that is gone, unless `sources` are that book in another place.

    A loose image that is gone from among others was taken out on purpose.
    """
    if not (output.exists() and (receipt := read_receipt(output))):
        return
    gone = [file for file in receipt.sources if not file.exists()]
    lost = gone if len(gone) == len(receipt.sources) else [file for file in gone if not is_image(file)]
    sizes = set(_sizes(sources).values())
    if missing := next((file for file in lost if receipt.sources[file] not in sizes), None):
        raise KomawariError(f"{output}: may be the last copy of {missing}, which is gone; {ADVICE}")


def _sizes(files: Iterable[Path]) -> dict[Path, int]:
    return {file.resolve(): file.stat().st_size for file in files if file.is_file()}


def _path(output: Path) -> Path:
    return output.parent / RECEIPTS / hashlib.sha256(os.fsencode(output.name)).hexdigest()[:32]


def _read(path: Path) -> Receipt | None:
    """None also for one that is damaged, which leaves its output as safe as a stranger's file."""
    with suppress(KomawariError, LookupError, TypeError, AttributeError, ValueError):
        values, folder = read_json(path), path.parents[1]
        if values["format_version"] == FORMAT_VERSION:
            sources = {Path(os.path.normpath(folder / name)): int(size) for name, size in values["from"].items()}
            return Receipt(folder / values["name"], list(values["sha256"]), sources)
    return None
