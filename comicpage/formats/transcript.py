"""A book's words as plain text, by page and frame in reading order."""

from typing import BinaryIO

from comicpage.assignment import ordered_boxes
from comicpage.books.book import Book
from comicpage.page import Box, Page
from comicpage.runtime.progress import notify
from comicpage.script import is_speech, name_of, sections, words

HEADING = "Komawari transcript, version 1"


def write(file: BinaryIO, pages: list[Page], book: Book) -> None:
    """UTF-8. Each text is one indented line, so no string can pass for a heading."""
    if not any(box.text for page in pages for box in page.boxes):
        notify(f"{book.title}: no text has a string, so the transcript has no words")
    lines, attributed = [HEADING], any(_speakers(page.boxes) for page in pages)
    for number, page in enumerate(pages, 1):
        lines += ["", f"Page {number}: {page.name}"]
        for heading, texts in sections(boxes := ordered_boxes(page)):
            speakers = _speakers([box for box in boxes if box.frame == texts[0].frame]) if attributed else None
            lines += [f"  {heading}", *(f"    {_turn(text, speakers)}" for text in texts)]
    file.write("".join(f"{' '.join(line.splitlines())}\n" for line in lines).encode(errors="replace"))


def _speakers(boxes: list[Box]) -> list[str]:
    """In the order of their first words."""
    spoken = (box for box in boxes if box.category == "text" and is_speech(box) and (box.text or box.unread))
    return list(dict.fromkeys(text.character for text in spoken if text.character))


def _turn(text: Box, speakers: list[str] | None) -> str:
    """A text after its mark. `speakers` are its frame's, since ids hold only there; None if the book has none."""
    if text.kind == "caption":
        mark = "[caption] "
    elif not is_speech(text) or speakers is None:
        mark = ""
    elif text.character:
        name = name_of(text) or f"speaker {speakers.index(text.character) + 1}"
        mark = f"[{name.replace(']', ')')}] "
    else:
        mark = "[speaker unknown] "
    return mark + "\\" * (text.text or "").startswith(("[", "\\")) + words(text)  # so no string passes for a mark
