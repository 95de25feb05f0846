"""A book's words as plain text, by page and frame in reading order."""

from itertools import groupby
from typing import BinaryIO

from comicpage.assignment import order_boxes
from comicpage.books.book import Book
from comicpage.page import Page
from comicpage.runtime.progress import notify

HEADING = "Komawari transcript, version 1"


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    """UTF-8. Each text is one indented line, so no string can pass for a heading."""
    if not any(box.text for page in pages for box in page.boxes):
        notify(f"{book.title}: no text has a string, so the transcript has no words")
    lines = [HEADING]
    for number, page in enumerate(pages, 1):
        lines += ["", f"Page {number}: {_one_line(page.name)}"]
        for frame, texts in groupby((box for box in order_boxes(page) if box.text), lambda box: box.frame):
            lines.append("  Outside the frames" if frame is None else f"  Frame {frame + 1}")
            lines += (f"    {_one_line(box.text or '')}" for box in texts)
    file.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
