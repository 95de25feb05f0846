"""The credits of the art that a set shows, from the `credits.csv` in an art folder or in the folder above it."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from comicpage.errors import KomawariError, first_line, require
from comicpage.io.folders import AnyCase, visible_files
from comicpage.runtime.progress import notify

CREDITS = "credits.csv"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# The line that has the column `file`, and the separator beside it. A title or a `sep=` line may come before it.
HEADER = re.compile(r'^(?:.*([,;\t|]))?[^\S\t\n]*"?[^\S\t\n]*file[^\S\t\n]*"?[^\S\t\n]*(?:([,;\t|])|$)', re.I | re.M)

Credit = dict[str, str]  # a row, by its columns' names in lower case. `file` is the image's path from the table


def read_credits(folders: dict[str, Path]) -> dict[str, Credit]:
    """By OPTION/NAME, given each option's folder. A table that cannot be read is refused, before any page is drawn."""
    credits: dict[str, Credit] = {}
    find = AnyCase().find
    for option, folder in folders.items():
        above, own = find(folder.parent / CREDITS), find(folder / CREDITS)
        if not (above or own):
            continue
        files = [_comparable(file.relative_to(folder).as_posix()) for file in visible_files(folder)]
        names = {name.casefold(): name for name in files} | {name: name for name in files}
        for table in filter(None, (above, own)):
            rows, found = _rows(table, required=table == own), {}
            for row in rows:
                paths = _paths_within(folder, row["file"], table == own)
                if name := next(filter(None, (names.get(p) or names.get(p.casefold()) for p in paths)), None):
                    found[f"{option}/{name}"] = row
            if rows and not found and table == own:
                raise KomawariError(
                    f"{table}: names no file of its folder; the first that it names is {rows[0]['file']}"
                )
            credits |= found
    return credits


def credits_of(art: Iterable[str], credits: dict[str, Credit]) -> list[Credit]:
    return [credits[name] for name in sorted(map(_comparable, art)) if name in credits]


def credits_table(rows: list[Credit]) -> bytes:
    """As CSV, in which no cell is a spreadsheet's formula."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    table = io.StringIO()
    for cells in (columns, *([row.get(column, "") for column in columns] for row in rows)):
        csv.writer(table).writerow("'" * cell.startswith(FORMULA_STARTS) + cell for cell in cells)
    return table.getvalue().encode()


def _comparable(name: str) -> str:
    return normalize("NFC", name.replace("\\", "/"))


def _paths_within(folder: Path, file: str, own: bool) -> list[str]:
    """What a row may mean: in the folder's own table its path as it is, and in any what follows the folder's name."""
    parts, home = _comparable(file).removeprefix("./").split("/"), _comparable(folder.name).casefold()
    starts = [place + 1 for place, part in enumerate(parts) if part.casefold() == home and (own or place == 0)]
    return ["/".join(parts[start:]) for start in [0] * own + starts]


def _rows(table: Path, required: bool) -> list[Credit]:
    """A table that is not `required` to be of credits may be about something else."""
    text = _text(table)
    if not (header := HEADER.search(text)):
        require(not (required and text.strip()), f"{table}: has no column called file, for each image's path")
        notify(f"skipped {table}: has no column called file")
        return []
    lines = io.StringIO(text[header.start() :])
    reader = csv.reader(lines, delimiter=header[1] or header[2] or ",", skipinitialspace=True, strict=True)
    try:
        columns = [name.strip().lower() for name in next(reader)]
        rows = [{key: cell.strip() for key, cell in zip(columns, line, strict=False) if key} for line in reader]
    except csv.Error as error:
        line = text.count("\n", 0, header.start()) + reader.line_num
        raise KomawariError(f"{table}, line {line}: not valid CSV: {first_line(error)}") from error
    return [row for row in rows if row.get("file")]


def _text(table: Path) -> str:
    """A code page is refused: it cannot be told from a few names, and a wrong guess would misspell an author."""
    try:
        content = table.read_bytes()
        encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        return re.sub(r"\r\n?", "\n", content.decode(encoding))
    except OSError as error:
        raise KomawariError(f"{table}: cannot read: {first_line(error)}") from error
    except UnicodeDecodeError as error:
        raise KomawariError(f'{table}: is not UTF-8 text; save it again as "CSV UTF-8"') from error
