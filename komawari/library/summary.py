"""The summary with which `library` ends."""

from dataclasses import asdict
from heapq import nlargest
from pathlib import Path
from typing import Any

from comicpage.io.files import starts_with
from komawari.library.records import Outcome

FORMAT_VERSION = 1
MOST_DOUBTFUL = 10  # books
SHOWN_PICTURES = 10  # of those that were passed over


def is_summary(path: Path) -> bool:
    return starts_with(path, rb'\{\s*"format_version": \d+,\s*"books": \d+,\s*"pages": ')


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
