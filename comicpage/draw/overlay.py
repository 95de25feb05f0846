"""Pictures of pages with their frames and boxes drawn."""

import math

import cv2
import numpy as np

from comicpage.page import Page

FRAME_COLOURS = ((230, 25, 75), (0, 130, 200), (245, 130, 48), (145, 30, 180), (0, 150, 110), (240, 50, 230))
BOX_COLOURS = {"text": (0, 190, 0), "face": (255, 200, 0), "body": (0, 200, 230)}
SHEET_COLOUR = (70, 74, 82)


def draw_overlay(pixels: np.ndarray, page: Page) -> np.ndarray:
    """Draw the labels, with the frames numbered from 1. `pixels` may be the page at any scale."""
    picture = pixels.copy()
    scale = np.array([pixels.shape[1] / page.width, pixels.shape[0] / page.height])
    unit = min(math.sqrt(pixels.shape[0] * pixels.shape[1]), 2 * min(pixels.shape[:2]))
    pen, radius = max(1, round(unit / 260)), max(7, round(unit / 50))
    for box in page.boxes:
        corners = (np.reshape(box.bounds, (2, 2)) * scale).round().astype(int).tolist()
        cv2.rectangle(picture, *corners, BOX_COLOURS[box.category], max(1, pen // 2))
    for number, frame in enumerate(page.frames):
        colour = FRAME_COLOURS[number % len(FRAME_COLOURS)]
        corners = frame.corners * scale
        cv2.polylines(picture, [(corners * 16 - 8).astype(np.int32)], True, colour, pen, cv2.LINE_AA, 4)
        start = corners[(corners @ (-1 if page.direction == "rtl" else 1, 1)).argmin()]
        x, y = (start + np.sign(corners.mean(0) - start) * 1.4 * radius).round().astype(int).tolist()
        cv2.circle(picture, (x, y), radius, colour, -1, cv2.LINE_AA)
        label, font = str(number + 1), (cv2.FONT_HERSHEY_SIMPLEX, radius / 22)
        (width, height), _ = cv2.getTextSize(label, *font, max(1, pen // 2))
        cv2.putText(
            picture, label, (x - width // 2, y + height // 2), *font, (255, 255, 255), max(1, pen // 2), cv2.LINE_AA
        )
    return picture


def thumbnail(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """The picture scaled to fit a width and a height in pixels, in its own shape."""
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def contact_sheet(pictures: list[np.ndarray], width: int, gap: int = 8) -> np.ndarray:
    """Lay pictures out in rows, each centred on its row's height."""
    rows: list[list[np.ndarray]] = [[]]
    for picture in pictures:
        if rows[-1] and sum(p.shape[1] + gap for p in [*rows[-1], picture]) + gap > width:
            rows.append([])
        rows[-1].append(picture)
    heights = [max(picture.shape[0] for picture in row) for row in rows]
    sheet = np.full((sum(heights) + gap * (len(rows) + 1), width, 3), SHEET_COLOUR, np.uint8)
    top = gap
    for row, height in zip(rows, heights, strict=True):
        left = (width - sum(picture.shape[1] + gap for picture in row) + gap) // 2
        for picture in row:
            y = top + (height - picture.shape[0]) // 2
            sheet[y : y + picture.shape[0], left : left + picture.shape[1]] = picture
            left += picture.shape[1] + gap
        top += height + gap
    return sheet
