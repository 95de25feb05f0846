"""Splits a found text whose rows stand apart or have a border between them, since its box has taken in a neighbour."""

from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from comicnet.ocr.blocks import in_order, is_column, string_of
from comicnet.ocr.detection import basis_of, size_of
from comicnet.ocr.recognition import level_crop
from comicpage.geometry import bounds_of, box_corners
from comicpage.page import Box

NEXT_ROW, NEXT_WORD = 0.25, 1.5  # the widest gaps within a paragraph, in thicknesses of a line
LEAST_LETTERS = 4  # of a paragraph: less is a stray mark, or belongs to the rest
STRIP_HEIGHT = 24  # pixels, at which the space between two rows is looked at


def paragraphs(text: Box, pixels: np.ndarray) -> list[Box]:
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
        if gaps[a, b, 0] < -1 and gaps[a, b, 1] < NEXT_ROW and not _divided(pixels, low[[a, b]], high[[a, b]], axis):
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


def _divided(pixels: np.ndarray, low: np.ndarray, high: np.ndarray, axis: np.ndarray) -> bool:
    """Whether no paper leads from the middle of one row to that of another, as where two balloons touch.

    The rows' bounds are along and across `axis`. The way may go round their ends, and so round an underline.
    """
    top, bottom = np.sort(low[:, 1] + high[:, 1]) / 2
    thickness = (high - low)[:, 1].min()
    if bottom - top < thickness / 2:
        return False
    left, right = low[:, 0].max() - thickness / 2, high[:, 0].min() + thickness / 2
    between = box_corners((left, top, right, bottom)) @ basis_of(axis)
    crop = level_crop(pixels, between, int(STRIP_HEIGHT * (right - left) / (bottom - top)) + 1, STRIP_HEIGHT)
    light = cv2.threshold(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), 0, 1, cv2.THRESH_OTSU)[1]
    regions = cv2.connectedComponents(light if light.mean() > 0.5 else 1 - light, connectivity=4)[1]
    return not np.intersect1d(regions[0], regions[-1]).any()
