"""A page's texts as a script, which transcripts and EPUB both show: who says what, frame by frame."""

import re
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise

from comicpage.layout import Box, Line

SIGNS = "Signs and titles"
ALIKE_FROM = 0.5  # the share of their letters that a corrected string and its lines must have in common


def sections(boxes: list[Box]) -> list[tuple[str, list[Box]]]:
    """Headings with their texts, from boxes in reading order. Signs come last, and a text of no kind is dialogue.

    A text is left out only if nobody has tried to read it.
    """
    texts = [box for box in boxes if box.category == "text" and (box.text or box.unread)]
    story = groupby((text for text in texts if text.kind != "other"), lambda text: text.frame)
    parts = [("Outside the frames" if frame is None else f"Frame {frame + 1}", list(own)) for frame, own in story]
    signs = [text for text in texts if text.kind == "other"]
    return parts + [(SIGNS, signs)] * bool(signs)


def is_speech(text: Box) -> bool:
    return text.kind in (None, "speech")


def name_of(box: Box) -> str | None:
    """That of its person. A model's ids are numbers, which name nobody."""
    return box.character if box.character and not re.fullmatch("[0-9]+", str(box.character)) else None


def words(text: Box) -> str:
    """Its string, or a mark in its place."""
    return text.text or ("[unread: unknown script]" if text.unread == "unknown_script" else "[unread]")


def fitted_lines(text: Box) -> tuple[Line, ...]:
    """Its lines, with a corrected string shared out among them. There are none if it is nothing like what they say."""
    string, read = " ".join((text.text or "").split()), " ".join(line.text for line in text.lines)
    if "".join(string.split()) == "".join(read.split()):
        return text.lines
    matcher = SequenceMatcher(None, read, string, autojunk=False)
    if matcher.ratio() < ALIKE_FROM:
        return ()

    def moved(place: int) -> int:
        _, start, _, new_start, new_end = next(step for step in matcher.get_opcodes() if place < step[2])
        return min(new_start + place - start, new_end)

    breaks = [moved(end - 1) for end in accumulate(len(line.text) + 1 for line in text.lines[:-1])]
    parts = (string[start:end].strip() for start, end in pairwise([0, *breaks, len(string)]))
    return tuple(Line(line.corners, part) for line, part in zip(text.lines, parts, strict=True) if part)
