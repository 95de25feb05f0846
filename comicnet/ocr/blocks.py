"""Gives each line to one text, and puts a text's lines in order."""

import re

import numpy as np
import shapely

from comicnet.ocr.detection import Stripe, basis_of, reading_axis, size_of
from comicpage.geometry import overlap_matrix
from comicpage.page import Box, Line

HELD_FROM = 0.3  # the share of a line that must lie in a box
ALIKE_FROM = 0.7  # boxes that hold this much of what the best one does have an equal claim to a line
LONG_FROM = 2.0  # length over thickness, from which a line's own slant is trusted
FURIGANA_BELOW = 0.7  # of the width of a text's widest column
UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana and hanzi


def share_out(stripes: list[Stripe], texts: list[Box]) -> list[list[Stripe]]:
    """Each text's lines. Of boxes that hold a line alike, the surest gets it, and then the smallest.

    A line in no box joins the text whose next row or column it is.
    """
    blocks: list[list[Stripe]] = [[] for _ in texts]
    if not stripes:
        return blocks
    shapes, boxes = [shapely.Polygon(stripe.corners) for stripe in stripes], [shapely.box(*t.bounds) for t in texts]
    shares = overlap_matrix(shapes, boxes) / shapely.area(shapes)[:, None]
    held = shares.max(1) >= HELD_FROM
    for place in held.nonzero()[0]:
        claims = (shares[place] >= ALIKE_FROM * shares[place].max()).nonzero()[0]
        owner = max(claims, key=lambda n: (texts[n].score, shares[place, n].round(1), -boxes[n].area))
        blocks[owner].append(stripes[place])
    for place in (~held).nonzero()[0]:
        near = shapely.dwithin(shapes[place], boxes, size_of(stripes[place].corners)[1]).nonzero()[0]
        if owners := [n for n in near if any(_follows(stripes[place], other) for other in blocks[n])]:
            blocks[owners[0]].append(stripes[place])
    return blocks


def _follows(stripe: Stripe, other: Stripe) -> bool:
    """Whether it is the row or column next to another, in letters of the same size."""
    basis = basis_of(other.axis)
    own, theirs = stripe.along(other.axis) @ basis.T, other.corners @ basis.T
    (length, thickness), (other_length, other_thickness) = own[2] - own[0], theirs[2] - theirs[0]
    shared = np.minimum(own[2], theirs[2]) - np.maximum(own[0], theirs[0])
    alike = 0.7 < thickness / other_thickness < 1.4
    return bool(alike and shared[0] > 0.7 * min(length, other_length) and shared[1] > -0.5 * thickness)


def block_axis(stripes: list[Stripe]) -> np.ndarray:
    """The way in which a text's lines run. The longer a line, the more it counts; single letters are level."""
    sizes = np.array([size_of(stripe.corners) for stripe in stripes])
    doubled = (sizes[:, 0] - sizes[:, 1]) @ np.array([complex(*stripe.axis) ** 2 for stripe in stripes])
    return reading_axis(np.angle(doubled) / 2 if abs(doubled) > 0.4 * sizes[:, 1].max() else 0)


def outline(stripe: Stripe, axis: np.ndarray) -> np.ndarray:
    """A short line is taken to run as its text does, but a column of one letter is a row."""
    corners = stripe.corners if is_long(stripe.corners) else stripe.along(axis)
    length, thickness = size_of(corners)
    return other_way(corners) if is_column(corners[1] - corners[0]) and length < 1.3 * thickness else corners


def is_long(corners: np.ndarray) -> bool:
    length, thickness = size_of(corners)
    return bool(length >= LONG_FROM * thickness)


def is_column(axis: np.ndarray) -> bool:
    return bool(abs(axis[1]) > abs(axis[0]))


def other_way(corners: np.ndarray) -> np.ndarray:
    """A column's outline as a row's, or a row's as a column's."""
    return np.roll(corners, 1 if is_column(corners[1] - corners[0]) else -1, 0)


def without_furigana(lines: list[Line]) -> list[Line]:
    """Less the thin lines of kana beside the others. Such small letters are often misread, so half will do."""
    widest = max((size_of(line.corners)[1] for line in lines if len(line.text) > 1), default=0)
    return [
        line
        for line in lines
        if size_of(line.corners)[1] >= FURIGANA_BELOW * widest
        or 2 * sum("ぁ" <= letter <= "ー" for letter in line.text) < len(line.text)
    ]


def without_tails(lines: list[Line]) -> list[Line]:
    """Less the strokes beside Latin rows, such as a balloon's tail, that were read as one sign."""
    return [
        line
        for line in lines
        if len(line.text) > 1 or not (UNSPACED.match(line.text) or (is_long(line.corners) and line.text in "1|/\\"))
    ]


def in_order(lines: list[Line], axis: np.ndarray) -> list[Line]:
    """Rows from the top, or columns from the right. A line may have been found in pieces."""
    centres = {line: basis_of(axis) @ line.corners.mean(0) for line in lines}
    groups: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: centres[line][1]):
        if not groups or centres[line][1] - centres[groups[-1][0]][1] > 0.4 * size_of(line.corners)[1]:
            groups.append([])
        groups[-1].append(line)
    return [line for group in groups for line in sorted(group, key=lambda line: centres[line][0])]


def string_of(lines: list[Line]) -> str:
    """With a space between lines, unless the script has none between words."""
    strings = [line.text for line in lines]
    joined = "".join(strings)
    return joined if 4 * len(UNSPACED.findall(joined)) > sum(map(str.isalpha, joined)) else " ".join(strings)
