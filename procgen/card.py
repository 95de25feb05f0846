"""The card of a generated set: a README.md in the form that Hugging Face `datasets` reads."""

import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from comicpage.errors import KomawariError
from comicpage.formats.generated import CARD, SUFFIXES, TALLIES
from comicpage.io.files import read_json, write_bytes, write_json
from comicpage.runtime.progress import notify
from procgen.credits import CREDITS, Credit, credits_of, credits_table
from procgen.tally import Tally

WRITTEN = "card.json"  # among the tallies: the checksums of the card and the credits, by which edits are known
FORMAT_VERSION = 1
CREDITED_BY = ("author", "licence", "license")  # the columns that the card sums up; the table keeps all


@dataclass
class Part:
    name: str  # of the split, to `datasets`
    folder: Path
    tally: Tally


def write_card(out: Path, parts: list[Part], config: dict[str, Any], credits: dict[str, Credit]) -> None:
    """For one folder of shards, or for the folder above several. A rerun brings it and the credits up to date."""
    art = set().union(*(part.tally.art for part in parts))
    rows = credits_of(art, credits)
    weights = {name: style["weight"] for name, style in config["style"].items()}
    sections = [
        f"---\n{_yaml(_header(out, parts, config['format']))}---",
        "# Generated comic pages",
        "Drawn and labelled by `komawari generate`: frames as polygons in reading order, and boxes around text, faces "
        "and bodies.",
        _counts("Pages by style", parts, "styles"),
        _counts("Labels", parts, "labels"),
        "## Config",
        "Input files count by a digest of what they hold. `run.json` has each style's options beside its weight.",
        indent(_yaml(config | {"style": weights}), "    ").rstrip(),
        "## Art",
        *_art(len(art), rows),
    ]
    card = ("\n\n".join(sections) + "\n").encode(errors="replace")
    _write_unless_edited(out, ({CREDITS: credits_table(rows)} if rows else {}) | {CARD: card})


def _write_unless_edited(out: Path, files: dict[str, bytes]) -> None:
    record, written = out / TALLIES / WRITTEN, {}
    with suppress(KomawariError, LookupError, TypeError, ValueError):
        written = dict(read_json(record)["files"])
    for name, content in files.items():
        old = path.read_bytes() if (path := out / name).exists() else b""
        if old in (b"", content) or zlib.crc32(old) == written.get(name):
            write_bytes(path, content)
            written[name] = zlib.crc32(content)
        elif zlib.crc32(content) != written.get(name):
            notify(f"{path}: is out of date, but was edited, so it stays; delete it to have it written again")
    write_json(record, {"format_version": FORMAT_VERSION, "files": written})


def _yaml(content: dict[str, Any]) -> str:
    return yaml.safe_dump(content, sort_keys=False)


def _header(out: Path, parts: list[Part], shard_format: str) -> dict[str, Any]:
    header: dict[str, Any] = {"format_version": FORMAT_VERSION, "task_categories": ["object-detection"]}
    if suffix := SUFFIXES[shard_format]:
        files = [{"split": p.name, "path": (p.folder.relative_to(out) / f"shard-*{suffix}").as_posix()} for p in parts]
        header["configs"] = [{"config_name": "default", "data_files": files}]
    return header


def _counts(title: str, parts: list[Part], kind: str) -> str:
    counters = [getattr(part.tally, kind) for part in parts]
    rows = [[name, *(f"{counter[name]:,}" for counter in counters)] for name in sorted(set().union(*counters))]
    return _table([title, *(part.name if len(parts) > 1 else "Count" for part in parts)], rows)


def _art(used: int, rows: list[Credit]) -> Iterable[str]:
    if not used:
        yield "All of it is drawn by code."
        return
    yield f"The pages show {used:,} image files, whose terms hold for them too. {used - len(rows):,} have no credit."
    if rows:
        yield f"[{CREDITS}]({CREDITS}) credits each of the others."
    if columns := [column for column in CREDITED_BY if any(column in row for row in rows)]:
        yield _table(columns, sorted({tuple(row.get(column, "") for column in columns) for row in rows}))


def _table(columns: list[str], rows: Iterable[Sequence[str]]) -> str:
    header, *lines = (f"| {' | '.join(map(_plain, cells))} |" for cells in (columns, *rows))
    return "\n".join([header, "|" + " --- |" * len(columns), *lines])


def _plain(text: str) -> str:
    """On one line, and with nothing that Markdown would take for markup."""
    return re.sub(r"[\\`*_\[\]<>|&!~$:@]", r"\\\g<0>", " ".join(text.split()))
