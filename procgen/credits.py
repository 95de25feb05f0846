"""The credits of the art that a set shows, from the `credits.csv` in an art folder or in the folder above it."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from comicpage.errors import KomawariError, first_line
from comicpage.io.files import read_text
from comicpage.runtime.progress import notify

CREDITS = "credits.csv"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Credit = dict[str, str]  # a row, by its columns' names in lower case. `file` is the image's path from the table


def read_credits(folders: dict[str, Path]) -> dict[str, Credit]:
    """By OPTION/NAME, given each option's folder. A table that cannot be read is named, and ends no run."""
    credits = {}
    for option, folder in folders.items():
        for table, start in ((folder.parent / CREDITS, f"{folder.name}/"), (folder / CREDITS, "")):
            for row in _rows(table) if table.is_file() else []:
                file, start = _comparable(row["file"]).removeprefix("./"), _comparable(start)
                if file.startswith(start):
                    credits[f"{option}/{file.removeprefix(start)}"] = row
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


def _rows(table: Path) -> list[Credit]:
    try:
        text = read_text(table)
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        header, *lines = list(csv.reader(io.StringIO(text), delimiter=delimiter)) or [[]]
        if "file" not in (columns := [name.strip().lower() for name in header]):
            raise KomawariError(f"{table}: has no column called file")
    except KomawariError as error:
        notify(f"skipped {error}")
    except (OSError, csv.Error) as error:
        notify(f"skipped {table}: {first_line(error)}")
    else:
        rows = (dict(zip(columns, map(str.strip, line), strict=False)) for line in lines)
        return [row for row in rows if row.get("file")]
    return []
