"""Prints art as colour, ink lines, greys or screentone."""

from functools import cache

import cv2
import numpy as np

from procgen.plan import Look
from procgen.rng import BLACK, WHITE, Colour, Rng, mix

MONOCHROME = ("grey", "line", "tone", "stark")
_LEVELS = np.arange(256) / 255


def plan_look(rng: Rng, kind: str, paper: Colour) -> Look:
    dark, light, gamma = BLACK, paper if min(paper) > 190 else WHITE, rng.scale(0.5, 1.1)
    if kind == "tint":
        hue = rng.random()
        dark, light = rng.colour((0.3, 0.9), (0.03, 0.25), hue), rng.colour((0.05, 0.55), (0.6, 1), hue + 0.08)
    elif kind not in MONOCHROME:
        gamma = rng.scale(0.75, 1.5)
        if rng.chance(0.4):  # a colourist's cast over the whole page
            light = mix(light, rng.colour((0.15, 0.7), (0.45, 1)), rng.random())
    return Look(
        kind,
        dark,
        light,
        gamma,
        rng.uniform(0.6, 1.6),
        rng.choice((1, rng.uniform(0.35, 1))),
        rng.choice((0, 0, 3, 4, 5, 6)),
    )


def apply_look(pixels: np.ndarray, look: Look) -> np.ndarray:
    curve = _LEVELS**look.gamma
    if look.kind in ("colour", "inked"):
        printed = cv2.LUT(pixels, _ramp(look, curve)[:, None])
        if look.kind == "inked":
            lines = _lines(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), look)
            printed = cv2.multiply(printed, cv2.cvtColor(lines, cv2.COLOR_GRAY2RGB), scale=1 / 255)
        return printed
    shade = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if look.kind in ("grey", "tint"):
        printed = cv2.LUT(shade, _bytes(curve * 1.06))
        if look.pressure < 1:  # a wash under fine lines, with white skin and black cloth
            printed = cv2.min(_lines(shade, look), cv2.LUT(shade, _bytes((curve - 0.2) * 1.55)))
    else:
        printed = cv2.min(_lines(shade, look), _fills(shade, curve, look))
    printed = cv2.cvtColor(printed, cv2.COLOR_GRAY2RGB)
    return printed if (look.dark, look.light) == (BLACK, WHITE) else cv2.LUT(printed, _ramp(look, _LEVELS)[:, None])


def _bytes(levels: np.ndarray) -> np.ndarray:
    return (levels.clip(0, 1) * 255).round().astype(np.uint8)


def _ramp(look: Look, curve: np.ndarray) -> np.ndarray:
    return _bytes((np.array(look.dark) + np.subtract(look.light, look.dark) * curve[:, None]) / 255)


def _lines(shade: np.ndarray, look: Look) -> np.ndarray:
    """Black where a pixel is darker than its surroundings."""
    size = 2 * round(1.8 * look.line) + 1
    darker = cv2.subtract(cv2.blur(shade, (size, size)), shade)
    return cv2.LUT(darker, _bytes(1 - look.pressure * ((np.arange(256) - 2.5) / 11).clip(0, 1)))


def _fills(shade: np.ndarray, curve: np.ndarray, look: Look) -> np.ndarray:
    if look.kind == "line":
        return cv2.LUT(shade, _bytes((curve - 0.24) * 14))
    if look.kind == "stark":
        return cv2.LUT(shade, _bytes((curve - 0.48) * 14))
    flats = np.array([0, 0.42, 0.68, 0.86, 1])[np.digitize(curve, [0.24, 0.42, 0.58, 0.74])]
    tones = cv2.LUT(cv2.blur(shade, (3, 3)), _bytes(flats))
    if not look.screen:
        return tones
    dots = _screen(look.screen)
    height, width = shade.shape
    screen = np.tile(dots, (height // len(dots) + 1, width // len(dots) + 1))[:height, :width]
    return cv2.addWeighted(tones, 2.5, screen, -1.5, 0)


@cache
def _screen(pitch: int) -> np.ndarray:
    wave = np.cos(np.arange(16 * pitch) * 2 * np.pi / pitch)
    return _bytes(0.5 + 0.5 * np.outer(wave, wave))
