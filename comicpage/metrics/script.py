"""How well found texts make the page's script: which there are, their order, their kinds and their speakers."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from comicpage.geometry import box_areas, box_iou
from comicpage.metrics.boxes import is_ignored
from comicpage.page import Bounds, Box, Page

PAIRED_FROM = 0.2  # labellers leave very different margins around text

SpeakerPoints = Mapping[Bounds, tuple[float, float] | None]  # by a text's bounds; None for a speaker outside the frame


def count_script(truth: Page, found: Page, points: SpeakerPoints) -> Counter[str]:
    """Empty unless the true texts have kinds. Titles and signs count neither for nor against."""
    true, texts = ([box for box in page.boxes if box.category == "text"] for page in (truth, found))
    if not ("text" in truth.labelled and "text" in found.labelled and any(text.kind for text in true)):
        return Counter()
    overlap = box_iou(_bounds(true), _bounds(texts))
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    partners = {row: column for row, column in pairs if overlap[row, column] >= PAIRED_FROM}
    story = [row for row, text in enumerate(true) if text.kind != "other"]
    places = [partners[row] for row in story if row in partners]
    unpaired = np.delete(_bounds(texts), list(partners.values()), 0)
    counts = Counter(
        true=len(story),
        paired=len(places),
        extra=int((~is_ignored(unpaired, truth, "text")).sum()),
        steps=len(places[1:]),
        forward=int((np.diff(places) > 0).sum()),
        gives_kinds=sum(bool(text.kind) for text in texts),
        gives_speakers=sum(bool(box.character) for box in found.boxes),
    )
    for row in story:
        text, partner = true[row], texts[partners[row]] if row in partners else None
        if text.kind:
            counts.update(kinds=1, right_kinds=int(bool(partner and partner.kind == text.kind)))
        if text.bounds in points:
            counts.update(speakers=1, right_speakers=int(_names_point(partner, points[text.bounds], found)))
        elif (speaker := _true_speaker(text, truth)) is not None:
            counts.update(speakers=1, right_speakers=int(_names_boxes(partner, speaker, found)))
    return counts


def script_metrics(pages: list[Counter[str]]) -> dict[str, float | None]:
    """Kinds and speakers have no figure for a model that gives none."""
    total: Counter[str] = Counter()
    for counts in pages:
        total.update(counts)
    if not total["true"]:
        return {}
    shares = {
        f"{name}_right": total[f"right_{name}"] / total[name] if total[name] and total[f"gives_{name}"] else None
        for name in ("kinds", "speakers")
    }
    return {
        "text_F1": 2 * total["paired"] / (total["true"] + total["paired"] + total["extra"]),
        "text_order": total["forward"] / total["steps"] if total["steps"] else None,
        **shares,
    }


def _bounds(boxes: list[Box]) -> np.ndarray:
    return np.reshape([box.bounds for box in boxes], (-1, 4))


def _people(page: Page) -> list[Box]:
    return [box for box in page.boxes if box.category != "text"]


def _named_by(text: Box, page: Page) -> list[Box]:
    """The faces and bodies in its frame that have its `character`."""
    return [
        box for box in _people(page) if text.character and (box.character, box.frame) == (text.character, text.frame)
    ]


def _true_speaker(text: Box, truth: Page) -> list[Box] | None:
    """Its speaker's boxes, of which one outside the frame has none. None where the labels do not say."""
    if text.kind != "speech" or not text.character or not {"face", "body"} & set(truth.labelled):
        return None
    return _named_by(text, truth) or (None if text.frame is None and truth.frames else [])


def _names_point(text: Box | None, point: tuple[float, float] | None, found: Page) -> bool:
    """The smallest face or body at the point stands for the speaker."""
    if text is None or point is None:
        return text is not None and not _named_by(text, found)
    bounds = _bounds(people := _people(found))
    covering = np.flatnonzero(((bounds[:, :2] <= point) & (bounds[:, 2:] >= point)).all(1))
    return len(covering) > 0 and _names(text, people[covering[box_areas(bounds[covering]).argmin()]], found, 2)


def _names_boxes(text: Box | None, speaker: list[Box], found: Page) -> bool:
    """The face or body that best overlaps one of the speaker's stands for them."""
    if text is None or not speaker:
        return _names_point(text, None, found)
    overlap = box_iou(_bounds(people := _people(found)), _bounds(speaker)).max(1)
    near = overlap.max(initial=0) >= PAIRED_FROM
    return bool(near) and _names(text, people[overlap.argmax()], found, max(2, len(speaker)))


def _names(text: Box, person: Box, found: Page, most: int) -> bool:
    """An id that more than `most` boxes share names nobody, or one id for everyone would score."""
    named = _named_by(text, found)
    return person in named and len(named) <= most
