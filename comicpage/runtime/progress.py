"""Progress and notices on standard error, which leaves standard output to results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from comicpage.errors import KomawariError

SECONDS_BETWEEN_LOG_LINES = 20


def notify(message: str) -> None:
    """Tell the user something, in one line."""
    print(message, file=sys.stderr, flush=True)


@dataclass
class Report:
    """Where the work on a book tells what it leaves out, what it has decided, and how many more pages are done."""

    error: Callable[[KomawariError], object]
    notice: Callable[[str], object] = lambda message: None
    advance: Callable[[int], object] = lambda count: None


class Omissions:
    """What a command has left out. Each is named once, on standard error, and any makes the exit status 1."""

    def __init__(self) -> None:
        self._named: set[str] = set()

    def report(self, *errors: Exception | str) -> None:
        for message in map(str, errors):
            if message not in self._named:
                self._named.add(message)
                notify(f"komawari: {message}")

    @property
    def exit_status(self) -> int:
        return int(bool(self._named))


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts finished items: a bar on a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, transient=True) as bar:
            task = bar.add_task(label, total=total, completed=done)
            yield lambda count: bar.advance(task, count)
        return
    shown = time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, shown
        done += count
        if time.monotonic() - shown > SECONDS_BETWEEN_LOG_LINES:
            shown = time.monotonic()
            notify(f"{label}: {done}/{total}")

    yield advance
