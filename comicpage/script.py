"""A page's texts as a script, which transcripts and EPUB both show: who says what, frame by frame."""

from itertools import groupby

from comicpage.layout import Box

SIGNS = "Signs and titles"


def sections(boxes: list[Box]) -> list[tuple[str, list[Box]]]:
    """Headings with their texts, from boxes in reading order. Signs come last, and a text of no kind is dialogue.

    A text is left out only if nobody has tried to read it.
    """
    texts = [box for box in boxes if box.category == "text" and (box.text or box.unread)]
    story = groupby((text for text in texts if text.kind != "other"), lambda text: text.frame)
    parts = [("Outside the frames" if frame is None else f"Frame {frame + 1}", list(own)) for frame, own in story]
    signs = [text for text in texts if text.kind == "other"]
    return parts + [(SIGNS, signs)] * bool(signs)


def speaker_name(text: Box) -> str | None:
    """A model's ids are numbers, which name nobody."""
    return text.character if text.character and not str(text.character).isdecimal() else None


def words(text: Box) -> str:
    """Its string, or a mark in its place."""
    return text.text or ("[unread: unknown script]" if text.unread == "unknown_script" else "[unread]")
