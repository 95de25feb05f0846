"""A book's words as plain text, by page and frame in reading order."""

from collections.abc import Iterator
from typing import BinaryIO

from comicpage.assignment import order_boxes
from comicpage.books.book import Book
from comicpage.page import Box, Page
from comicpage.runtime.progress import notify
from comicpage.script import sections, speaker_name, words

HEADING = "Komawari transcript, version 1"


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    """UTF-8. Each text is one indented line, so no string can pass for a heading."""
    if not any(box.text for page in pages for box in page.boxes):
        notify(f"{book.title}: no text has a string, so the transcript has no words")
    lines = [HEADING]
    for number, page in enumerate(pages, 1):
        lines += ["", f"Page {number}: {page.name}"]
        for heading, texts in sections(order_boxes(page)):
            lines += [f"  {heading}", *(f"    {turn}" for turn in _turns(texts))]
    file.write("".join(f"{' '.join(line.splitlines())}\n" for line in lines).encode(errors="replace"))


def _turns(texts: list[Box]) -> Iterator[str]:
    """Each text after its mark. Speakers with no name are numbered anew in each frame: ids hold only there."""
    speakers = [text.character for text in texts if text.character and text.kind in (None, "speech")]
    for text in texts:
        if text.kind == "caption":
            mark = "[caption] "
        elif text.kind == "other" or not speakers:
            mark = ""
        elif text.character:
            name = speaker_name(text) or f"speaker {list(dict.fromkeys(speakers)).index(text.character) + 1}"
            mark = f"[{name.replace(']', ')')}] "
        else:
            mark = "[speaker unknown] "
        yield mark + "\\" * (text.text or "").startswith(("[", "\\")) + words(text)  # so no string passes for a mark
