"""Splits a found text whose rows stand apart, since its box has taken in a neighbour."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from comicnet.ocr.blocks import in_order, is_column, string_of
from comicnet.ocr.detection import basis_of, size_of
from comicpage.geometry import bounds_of
from comicpage.page import Box

NEXT_ROW, NEXT_WORD = 0.25, 1.5  # the widest gaps within a paragraph, in thicknesses of a line
LEAST_LETTERS = 4  # of a paragraph: less is a stray mark, or belongs to the rest


def paragraphs(text: Box) -> list[Box]:
    """The text itself, or one for each paragraph. Columns are left alone: Japanese spaces them freely."""
    if len(text.lines) < 2:
        return [text]
    longest = max(text.lines, key=lambda line: size_of(line.corners)[0]).corners
    axis = (longest[1] - longest[0]) / size_of(longest)[0]
    if is_column(axis):
        return [text]
    points = np.array([line.corners for line in text.lines]) @ basis_of(axis).T
    low, high = points.min(1), points.max(1)
    thickness = np.array([size_of(line.corners)[1] for line in text.lines])
    gaps = (np.maximum(low[:, None], low) - np.minimum(high[:, None], high)) / np.minimum.outer(thickness, thickness)[
        ..., None
    ]
    pairs, groups = list(combinations(range(len(points)), 2)), np.arange(len(points))
    for a, b in pairs:
        if gaps[a, b, 0] < -1 and gaps[a, b, 1] < NEXT_ROW:
            groups[groups == groups[b]] = groups[a]
    alone = np.bincount(groups)[groups] == 1
    letters = np.array([sum(map(str.isalnum, line.text)) for line in text.lines])
    for a, b in sorted(pairs, key=lambda pair: gaps[pair].max()):
        one_row = (alone[a] or alone[b]) and gaps[a, b, 0] < NEXT_WORD and gaps[a, b, 1] < -0.6
        if one_row or min(letters[groups == groups[n]].sum() for n in (a, b)) < LEAST_LETTERS:
            groups[groups == groups[b]] = groups[a]
    parts = [in_order([text.lines[n] for n in np.flatnonzero(groups == group)], axis) for group in np.unique(groups)]
    if len(parts) == 1:
        return [text]
    return [
        replace(
            text,
            bounds=bounds_of(np.vstack([line.corners for line in lines]).clip(0)),
            text=string_of(lines),
            lines=tuple(lines),
        )
        for lines in parts
    ]
