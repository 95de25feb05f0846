"""Turns the network's maps and votes into frames."""

import cv2
import numpy as np

from comicpage.page import Frame
from comicpage.sides import fit_to_side_maps
from comicpage.raster import draw_polygon
from comicpage.geometry import signed_area, clip_to_page
from frame_net.config import MAP_STRIDE, UNIT_DISTANCE, VOTE_STRIDE

CELL = VOTE_STRIDE // MAP_STRIDE


def voted_quads(votes, cells):
    angles = votes[:, 4:8].clip(-0.75, 0.75) + np.arange(-1, 3) * np.pi / 2
    cos, sin = np.cos(angles), np.sin(angles)
    distances = UNIT_DISTANCE / MAP_STRIDE * np.exp(votes[:, :4].clip(max=5))
    cos0, sin0, d0 = (np.roll(a, 1, axis=1) for a in (cos, sin, distances))
    det = cos0 * sin - sin0 * cos
    return np.stack([d0 * sin - sin0 * distances, cos0 * distances - d0 * cos], 2) / det[..., None] + cells[:, None]


def decode(maps, votes):
    height, width = maps.shape[1:]
    core = cv2.resize(maps[0], votes.shape[:0:-1], interpolation=cv2.INTER_AREA)
    rows, columns = np.nonzero(core > 0.5)
    cast = votes[:, rows, columns].T
    cells = (np.column_stack([columns, rows]) + 0.5) * CELL
    quads = voted_quads(cast, cells)
    quality = core[rows, columns] / (1 + np.exp(-cast[:, 8]))
    left = np.ones(len(quads), bool)
    frames = []
    for _ in range(100):
        if not left.any():
            break
        quad = quads[np.where(left, quality, -1).argmax()]
        for _ in range(2):
            miss = (np.abs(quads - quad) / (np.ptp(quad, axis=0) + 2)).mean((1, 2))
            agree = left & (miss < 0.08)
            if not agree.any(): break
            quad = np.average(quads[agree], 0, quality[agree] ** 2)
        quad, support = fit_to_side_maps(quad, maps[1:], 0.1)
        mask = np.zeros(core.shape, np.uint8)
        draw_polygon(mask, quad / CELL, 1)
        inside = mask[rows, columns] > 0
        left[np.where(left, quality, -1).argmax()] = False
        if (agree & inside).sum() > 0.3 * inside.sum() and agree.sum() > 5:
            corners = clip_to_page(quad, width, height)
            if len(corners): frames.append(Frame(corners, float(quality[agree].mean())))
            left &= ~inside
        left &= ~agree
    return frames
