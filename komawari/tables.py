"""Tables on standard output, in a form that can be pasted into Markdown."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*(Column(Text(name), overflow="fold") for name in columns), box=box.MARKDOWN, show_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=240, highlight=False)
    console.print(Text(f"\n{title}", style="bold"))
    console.print(table)
