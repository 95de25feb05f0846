"""What printing, age and a scanner do to a clean page."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from comicpage.geometry import box_corners
from procgen.plan import Degradation
from procgen.rng import BLACK, WHITE, Rng, grey, mix
from procgen.style import Style

UNTOUCHED = Degradation(np.eye(3), BLACK, WHITE, WHITE, blur=0, grain=0, stain=0, fold=None)


def plan_degradation(rng: Rng, style: Style, width: int, height: int, monochrome: bool) -> Degradation | None:
    """None for a clean page."""
    scanned, soft, bars = (rng.chance(chance) for chance in (style.scanned, style.soft, style.bars))
    plan = _scan(rng, width, height, style.sheet == "spread", monochrome) if scanned else UNTOUCHED
    if soft:
        shift = (rng.randint(-2, 2), rng.randint(-2, 2)) if scanned and not monochrome else (0, 0)
        plan = replace(plan, resolution=rng.uniform(0.35, 0.75), misregistration=shift)
    if bars:
        beyond = rng.choice((BLACK, BLACK, BLACK, grey(rng.uniform(0, 255)), rng.colour()))
        plan = replace(plan, warp=_letterbox(rng, width, height) @ plan.warp, beyond=beyond)
    return plan if scanned or soft or bars else None


def _letterbox(rng: Rng, width: int, height: int) -> np.ndarray:
    """The homography that shrinks a page between bars: beside it, above and below it, or all round."""
    shares = np.array(rng.choice(((1, 0), (1, 0), (0, 0.6), (0.5, 0.4)))) * rng.uniform(0.03, 0.3)
    x, y = shares * (width, height) * rng.choice((0.5, 0.5, 0, 1, rng.random()))
    return np.array([[1 - shares[0], 0, x], [0, 1 - shares[1], y], [0, 0, 1]])


def _scan(rng: Rng, width: int, height: int, spread: bool, monochrome: bool) -> Degradation:
    corners = box_corners((0, 0, width, height))
    short = min(width, height)
    degrees = rng.gauss(0, 0.7) * min(1, 1.5 * short / max(width, height))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, rng.uniform(0.965, 1.01))
    moved = corners @ turn[:, :2].T + turn[:, 2] + [[rng.gauss(0, 0.003 * short) for _ in "xy"] for _ in range(4)]
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    yellowed = rng.colour((0.05, 0.32), (0.88, 1), rng.uniform(0.08, 0.14))
    light = grey(rng.uniform(215, 255)) if rng.chance(0.6 if monochrome else 0.2) else yellowed
    return Degradation(
        warp=warp,
        dark=mix(grey(0), light, rng.uniform(0.02, 0.2)),
        light=light,
        beyond=rng.choice((grey(255), grey(255), grey(240), grey(20))),
        blur=rng.uniform(0.3, 1.0),
        grain=rng.uniform(0.1, 1),
        stain=rng.uniform(0, 0.13),
        fold=width / 2 if spread else rng.choice((None, None, 0, width)),
    )


def degrade(pixels: np.ndarray, degradation: Degradation, seed: int) -> np.ndarray:
    """A soft scan is warped and aged at its own resolution, and only then enlarged."""
    whole = size = pixels.shape[1::-1]
    if (scale := degradation.resolution) < 1:
        size = (round(whole[0] * scale), round(whole[1] * scale))
        pixels = cv2.resize(cv2.blur(pixels, (3, 3)) if scale < 0.5 else pixels, size)
    if not np.array_equal(degradation.warp, np.eye(3)):
        to_page = np.diag([*np.divide(whole, size), 1]) @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
        warp = np.linalg.inv(to_page) @ degradation.warp @ to_page
        pixels = cv2.warpPerspective(pixels, warp, size, borderValue=degradation.beyond)
    if degradation.blur:
        blurred = cv2.GaussianBlur(pixels, (3, 3), degradation.blur) if scale == 1 else pixels
        pixels = _aged(blurred, degradation, seed, whole[0])
    if any(degradation.misregistration):
        light, *colours = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
        colours = [np.roll(plane, degradation.misregistration, (1, 0)) for plane in colours]
        pixels = cv2.cvtColor(cv2.merge([light, *colours]), cv2.COLOR_YCrCb2RGB)
    return cv2.resize(pixels, whole) if scale < 1 else pixels


def _aged(pixels: np.ndarray, degradation: Degradation, seed: int, page_width: int) -> np.ndarray:
    height, width = pixels.shape[:2]
    np_rng = np.random.default_rng(seed)
    shade = cv2.resize(1 - degradation.stain * np_rng.random((7, 5)), (128, 64), interpolation=cv2.INTER_CUBIC)
    if degradation.fold is not None:
        distance = np.abs(np.arange(128) + 0.5 - 128 * degradation.fold / page_width)
        shade *= 1 - np_rng.uniform(0.1, 0.6) * np.exp(-distance / np_rng.uniform(0.7, 3))
    paper = (shade.clip(0, 1)[..., None] * np.subtract(degradation.light, degradation.dark)).astype(np.uint8)
    pixels = cv2.multiply(pixels, cv2.resize(paper, (width, height)), scale=1 / 255)

    grain = np.roll(_grain(), np_rng.integers(256), axis=0)
    strength = degradation.grain * degradation.resolution
    tile = cv2.merge([cv2.addWeighted(grain, strength, grain, 0, dark - 128 * strength) for dark in degradation.dark])
    return cv2.add(pixels, np.tile(tile, (height // 256 + 1, width // 256 + 1, 1))[:height, :width])


@cache
def _grain() -> np.ndarray:
    noise = np.random.default_rng(0).normal(0, 22, (256, 256)).astype(np.float32)
    return cv2.convertScaleAbs(cv2.GaussianBlur(noise, (3, 3), 0.7), beta=128)
