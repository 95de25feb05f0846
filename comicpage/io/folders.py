"""Walks folders as users have them: with links, and with what systems leave behind."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from comicpage.io.names import is_stray, natural_key


def walk(root: Path) -> Iterator[tuple[list[str], list[Path]]]:
    """As `walk_folders`, without each folder's own path."""
    return ((folders, files) for _, folders, files in walk_folders(root))


def walk_folders(root: Path) -> Iterator[tuple[Path, list[str], list[Path]]]:
    """Yield each folder with its subfolders and files, top down and in natural order, without stray ones.

    Clearing the list of subfolders skips them. Links are followed, except to a folder that is read anyway or that holds
    the link. A folder that cannot be listed comes last, as a file, so that reading it names it.
    """
    closed: list[OSError] = []
    trees = [root.resolve()]

    def is_new(folder: Path) -> bool:
        if not folder.is_symlink():
            return True
        target = folder.resolve()
        if any(target.is_relative_to(tree) or tree.is_relative_to(target) for tree in trees):
            return False
        trees.append(target)
        return True

    for parent, folders, names in os.walk(root, onerror=closed.append, followlinks=True):
        folders.sort(key=lambda name: natural_key(Path(name, "_")))
        folders[:] = [name for name in folders if not is_stray(name) and is_new(Path(parent, name))]
        files = sorted((Path(parent, name) for name in names if not is_stray(name)), key=natural_key)
        yield Path(parent), folders, files
    yield root, [], [Path(error.filename) for error in closed]


def visible_files(folder: Path) -> list[Path]:
    """The files at any depth, in natural order folder by folder."""
    return sorted((file for _, files in walk(folder) for file in files), key=natural_key)


class AnyCase:
    """Finds paths whatever their letter case, as the file systems of Windows and macOS do. A folder is listed once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, str]] = {}

    def find(self, path: Path) -> Path | None:
        """The path as it is spelt on disk, or None if there is no such file or folder."""
        path = Path(os.path.normpath(path))
        if path == path.parent:
            return path
        if not (folder := self.find(path.parent)):
            return None
        if folder not in self._listings:
            names: list[str] = []
            with suppress(OSError):
                names = [entry.name for entry in folder.iterdir()]
            self._listings[folder] = {name.casefold(): name for name in names} | {name: name for name in names}
        listing = self._listings[folder]
        found = folder / (listing.get(path.name) or listing.get(path.name.casefold(), path.name))
        return found if found.name in listing or os.path.exists(found) else None  # noqa: PTH110 - it never raises
