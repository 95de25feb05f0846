"""Reads each text's balloon from the balloon map."""

from dataclasses import replace

import cv2
import numpy as np
import shapely

from comicnet.fast.config import BALLOON_RIM
from comicpage.geometry import clip_to_page, ring_of
from comicpage.page import Box

TEXT_INSIDE = 0.6  # the share of a text's box that its balloon must hold
OVERSAMPLING = 2


def with_balloons(boxes: list[Box], logits: np.ndarray, size: tuple[int, ...]) -> list[Box]:
    """`boxes` are in pixels of a page of that size. Texts in joined balloons get the same outline."""
    inside = cv2.resize(logits, None, fx=OVERSAMPLING, fy=OVERSAMPLING) > 0
    contours, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    rings = [ring[:, 0] + 0.5 for contour in contours if len(ring := cv2.approxPolyDP(contour, 0.8, True)) > 2]
    texts = [number for number, box in enumerate(boxes) if box.category == "text"]
    if not (rings and texts):
        return boxes
    scale = np.divide(size, inside.shape[::-1])
    rim = (BALLOON_RIM * OVERSAMPLING + 0.5) * scale.mean()
    regions = shapely.buffer([shapely.Polygon(ring * scale) for ring in rings], rim, join_style="mitre", mitre_limit=2)
    shapes, found = shapely.box(*np.array([boxes[number].bounds for number in texts]).T), list(boxes)
    rows, columns = shapely.STRtree(regions).query(shapes)
    held = shapely.area(shapely.intersection(shapes[rows], regions[columns])) > TEXT_INSIDE * shapely.area(shapes[rows])
    outlines = {column: clip_to_page(ring_of(regions[column]), *size) for column in set(columns[held].tolist())}
    for row, column in zip(rows[held].tolist(), columns[held].tolist(), strict=True):
        found[texts[row]] = replace(boxes[texts[row]], balloon=outlines[column])
    return found
