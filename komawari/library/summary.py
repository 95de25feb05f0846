"""The summary with which `library` ends."""

import json
from dataclasses import asdict
from heapq import nlargest
from pathlib import Path
from typing import Any

from comicpage.io.files import remove_scratch, replacing, starts_with
from comicpage.io.receipts import check_unchanged, read_receipt, write_receipt
from komawari.library.records import Outcome

FORMAT_VERSION = 1
MOST_DOUBTFUL = 10  # books
SHOWN_PICTURES = 10  # of those that were passed over


def check_summary(path: Path) -> None:
    """Refuse to replace one that was edited, or is not ours. That of 0.2.0 has no receipt, and is told by its start."""
    start = rb'\{\s*"format_version": \d+,\s*"books": \d+,\s*"pages": '
    if path.is_file() and (read_receipt(path) or not starts_with(path, start)):
        check_unchanged(path)


def write_summary(path: Path, summary: dict[str, Any], force: bool) -> None:
    if not force:
        check_summary(path)  # the work may have taken hours
    remove_scratch([path])
    with replacing(path) as scratch:
        scratch.write_bytes(json.dumps(summary, indent=1).encode() + b"\n")
        write_receipt(path, scratch, [])


def summary_of(outcomes: list[Outcome], new: int, passed_over: list[str]) -> dict[str, Any]:
    """Of the whole library, whichever run did each book. `new` of them were tried in this one."""
    doubtful = nlargest(MOST_DOUBTFUL, (each for each in outcomes if each.doubtful), lambda each: each.doubtful)
    return {
        "format_version": FORMAT_VERSION,
        "books": len(outcomes),
        "pages": sum(outcome.pages for outcome in outcomes),
        "unchanged": len(outcomes) - new,
        "failed": [outcome.book for outcome in outcomes if not outcome.result],
        "incomplete": [outcome.book for outcome in outcomes if outcome.result and outcome.errors],
        "most_doubtful": [outcome.book for outcome in doubtful],
        "passed_over": passed_over,
        "results": list(map(asdict, outcomes)),
    }


def describe(outcome: Outcome) -> str:
    if not outcome.result:
        return f"{outcome.book}: failed"
    notes = ["one strip"] * outcome.strip + [f"{outcome.doubtful} doubtful"] * bool(outcome.doubtful)
    return f"{outcome.book}: {', '.join([f'{outcome.pages} pages', f'{outcome.direction}', *notes])}"


def as_text(summary: dict[str, Any], path: Path) -> str:
    results = {result["book"]: result for result in summary["results"]}
    directions = [result["direction"] for result in results.values()]
    lines = [
        f"Books: {summary['books']}, of which {summary['unchanged']} unchanged and {len(summary['failed'])} failed",
        f"Pages: {summary['pages']}",
        f"Left to right: {directions.count('ltr')}. Right to left: {directions.count('rtl')}",
    ]
    doubtful = [f"{b}: {results[b]['doubtful']} of {results[b]['pages']}" for b in summary["most_doubtful"]]
    lists = {"Failed": summary["failed"], "Incomplete": summary["incomplete"], "Most doubtful pages": doubtful}
    pictures = summary["passed_over"]
    more = [f"and {len(pictures) - SHOWN_PICTURES} more"] * (len(pictures) > SHOWN_PICTURES)
    lists["Pictures that were passed over, as the covers of books beside them"] = pictures[:SHOWN_PICTURES] + more
    for heading, books in lists.items():
        lines += [f"{heading}:"] * bool(books) + [f"  {book}" for book in books]
    lines.append(f"Each book is listed in {path}")
    return "\n".join(lines).encode(errors="replace").decode()  # a name on disk need not be UTF-8
