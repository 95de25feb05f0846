"""From the detection layers' outputs to scored boxes. A row of boxes is x0, y0, x1, y1 and a score."""

import cv2
import numpy as np

from comicnet.heads.anchors import to_boxes
from comicnet.tiling import Tiling
from comicpage.geometry import box_iou

LOWEST_SCORE = 0.05
DEFAULT_CUT = 0.5
NMS_IOU = 0.45  # SSD's
VOTING_IOU = 0.7  # boxes this close to a kept one are averaged into it
CANDIDATES, MOST = 600, 100  # of a category in a tile: before NMS, and after it


def nms(boxes: np.ndarray) -> np.ndarray:
    """The rows that are kept, best first."""
    xywh = np.hstack([boxes[:, :2], boxes[:, 2:4] - boxes[:, :2]])
    return boxes[np.array(cv2.dnn.NMSBoxes(xywh.tolist(), boxes[:, 4].tolist(), 0, NMS_IOU), int)]


def decode_boxes(offsets: np.ndarray, scores: np.ndarray, anchors: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """One category's boxes in a tile of that width and height, from offsets (anchors, 4) and scores (anchors,)."""
    best = np.flatnonzero(scores >= LOWEST_SCORE)
    best = best[np.argsort(-scores[best], kind="stable")[:CANDIDATES]]
    corners = to_boxes(offsets[best], anchors[best]).clip(0, size * 2)
    boxes = np.column_stack([corners, scores[best]])
    boxes = boxes[(boxes[:, 2:4] - boxes[:, :2] >= 1).all(1)]
    kept = nms(boxes)[:MOST]
    votes = (box_iou(kept[:, :4], boxes[:, :4]) > VOTING_IOU) * boxes[:, 4]
    means = votes @ boxes / votes.sum(1, keepdims=True)
    means[:, 4] = kept[:, 4]
    return means


def join_tiles(tiles: list[np.ndarray], tiling: Tiling, size: tuple[int, int]) -> np.ndarray:
    """One category's boxes in pixels of a page of that size. Each comes from the tile that holds its middle."""
    parts = []
    for boxes, start, (low, high) in zip(tiles, tiling.starts, tiling.seams, strict=True):
        ends = boxes[:, tiling.axis : 4 : 2]
        ends += start
        parts.append(boxes[(low <= ends.mean(1)) & (ends.mean(1) < high)])
    boxes = nms(np.concatenate(parts, dtype=float))
    boxes[:, :4] = np.minimum(boxes[:, :4] * np.tile(np.divide(size, tiling.size), 2), size * 2)
    return boxes
