"""Prints art as colour, ink lines, greys or screentone."""

from functools import cache

import cv2
import numpy as np

from procgen.plan import Look
from procgen.rng import BLACK, WHITE, Colour, Rng, mix

MONOCHROME = ("grey", "line", "tone", "stark")
COLOURED = ("colour", "inked", "flat")
# What three inks give at a few strengths, from dark to light.
INKS = (
    ((190, 30, 45), (30, 70, 140), (25, 110, 70), (95, 50, 120), (125, 70, 45), (60, 70, 85)),
    ((230, 45, 55), (40, 140, 200), (70, 165, 90), (240, 130, 45), (215, 70, 140), (150, 120, 175), (170, 150, 90)),
    ((250, 225, 60), (150, 205, 230), (245, 170, 175), (185, 220, 140), (250, 200, 150), (250, 240, 170), WHITE),
)
# The level that prints black, and the contrast above it.
CURVES = {"colour": (0, 1), "grey": (0, 1.06), "wash": (0.2, 1.55), "line": (0.25, 14), "stark": (0.48, 14)}
AS_IT_IS = Look("colour", BLACK, WHITE, 1, 1, 1, 0)
_LEVELS = np.arange(256) / 255


def plan_look(rng: Rng, kind: str, paper: Colour) -> Look:
    dark, light, gamma = BLACK, paper if min(paper) > 190 else WHITE, rng.scale(0.5, 1.1)
    if kind == "tint":
        hue = rng.random()
        dark, light = rng.colour((0.3, 0.9), (0.03, 0.2), hue), rng.colour((0.05, 0.55), (0.7, 1), hue + 0.08)
    elif kind not in MONOCHROME:
        gamma = rng.scale(0.75, 1.5)
        if kind != "flat" and rng.chance(0.3):  # a colourist's cast over the whole page
            light = mix(light, rng.colour((0.15, 0.7), (0.6, 1)), rng.random())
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
    """RGB from RGB. The looks that have no colours also take one channel."""
    if look.kind == "colour":
        return _toned(_levelled(pixels, "colour", look), look)
    shade = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if look.kind in COLOURED:
        if look.kind == "flat":
            colours, ink = _flats(pixels, look), cv2.min(_lines(shade, look), _levelled(shade, "line", look))
        else:
            colours, ink = _toned(_levelled(pixels, "colour", look), look), _lines(shade, look)
        return cv2.multiply(colours, cv2.cvtColor(ink, cv2.COLOR_GRAY2RGB), scale=1 / 255)
    if look.kind not in ("grey", "tint"):
        printed = cv2.min(_lines(shade, look), _fills(shade, look))
    elif look.pressure < 1:  # a wash under fine lines, with white skin and black cloth
        printed = cv2.min(_lines(shade, look), _levelled(shade, "wash", look))
    else:
        printed = _levelled(shade, "grey", look)
    return _toned(cv2.cvtColor(printed, cv2.COLOR_GRAY2RGB), look)


def _flats(pixels: np.ndarray, look: Look) -> np.ndarray:
    """Patches of a few printed colours that follow the art's light and dark, so that grey art is coloured too."""
    rng, (height, width) = Rng(look.palette), pixels.shape[:2]
    small = cv2.resize(pixels, (width // 3 + 1, height // 3 + 1))
    small = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)), (3, 3))  # without its lines
    weights = np.array([[rng.uniform(0.05, 1) for _ in "rgb"]])
    bands = [rng.choice(INKS[min(2, max(0, round(rng.gauss(level / 3.2, 0.5))))]) for level in range(8)]
    bands = [bands[level - (level % 2 and rng.chance(0.6))] for level in range(8)]
    palette = np.repeat(np.array(bands) * look.light // 255, 32, axis=0).astype(np.uint8)
    levels = cv2.cvtColor(cv2.transform(small, weights / weights.sum()), cv2.COLOR_GRAY2RGB)
    return cv2.resize(cv2.LUT(levels, palette[:, None]), (width, height))


def _bytes(levels: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(levels, 0), alpha=255).reshape(levels.shape)


def _levelled(pixels: np.ndarray, curve: str, look: Look) -> np.ndarray:
    black, gain = CURVES[curve]
    return cv2.LUT(pixels, _bytes((_LEVELS**look.gamma - black) * gain))


def _toned(pixels: np.ndarray, look: Look) -> np.ndarray:
    """With the look's dark for black, and its light for white."""
    if (look.dark, look.light) == (BLACK, WHITE):
        return pixels
    return cv2.transform(pixels, np.column_stack([np.diag(np.subtract(look.light, look.dark) / 255), look.dark]))


def _lines(shade: np.ndarray, look: Look) -> np.ndarray:
    """Black where a pixel is darker than its surroundings."""
    size = 2 * round(1.8 * look.line) + 1
    ink = cv2.addWeighted(cv2.blur(shade, (size, size)), 23, shade, -23, -58)
    return cv2.convertScaleAbs(ink, alpha=-look.pressure, beta=255)


def _fills(shade: np.ndarray, look: Look) -> np.ndarray:
    if look.kind != "tone":
        return _levelled(shade, look.kind, look)
    flats = np.array([0, 0.42, 0.68, 0.86, 1])[np.digitize(_LEVELS**look.gamma, [0.24, 0.42, 0.58, 0.74])]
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
