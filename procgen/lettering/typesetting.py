"""Fonts, lines of dialogue, and their setting in rows or columns."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont, features

from comicpage.errors import KomawariError, first_line
from procgen.plan import Lettering
from procgen.rng import Rng

DATA = Path(__file__).parents[1]
FONT_SUFFIXES = (".ttf", ".otf", ".ttc")
LONGEST_LINE = 500
SIZE_STEP = 1.18
_JAPANESE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
# Outside Latin, Greek, Cyrillic, punctuation and CJK, letters may join, stack or run from right to left.
_SHAPED = re.compile(
    "[^\u0020-\u02ff\u0370-\u0482\u048a-\u052f\u1e00-\u1fff\u2010-\u2027\u2030-\u9fff\uac00-\ud7a3\uff00-\uffef]"
)
_TURNED = set("ー…‥〜～―（）「」『』()-")  # lie on their side in a column
_INVISIBLE = set(" \u200c\u200d\u200e\u200f")  # a font need not have these
_NEVER_FIRST = "、。！？…ー」』）っゃゅょッャュョ"  # stay with the column before
_RAISED = set("、。，．")  # sit at the top right of their square


def is_japanese(text: str) -> bool:
    return bool(_JAPANESE.search(text))


class TextSource:
    """Lines of text, each with the fonts that have all its letters. The user's fonts come before ours."""

    def __init__(self, fonts: Path | None = None, text: Path | None = None) -> None:
        self.font_files = _font_files(fonts) if fonts else []
        self.font_groups = tuple(tuple(map(str, files)) for files in (self.font_files, _font_files(DATA / "fonts")))
        source = text or DATA / "text" / "dialogue.txt"
        self.lines: dict[bool, list[str]] = {False: [], True: []}
        for number, line in enumerate(_read_lines(source), 1):
            if len(line) > LONGEST_LINE:
                raise KomawariError(f"{source}: line {number} is above the limit of {LONGEST_LINE} letters; split it")
            if line and not self.fonts_for(line):
                raise KomawariError(f"{source}: no font has every letter of line {number}; name one with fonts=")
            if _SHAPED.search(line) and not features.check("raqm"):
                raise KomawariError(f"{source}: line {number} needs shaping, and Pillow finds no FriBiDi; install it")
            if line:
                self.lines[is_japanese(line)].append(line)
        if not any(self.lines.values()):
            raise KomawariError(f"{source}: holds no text")

    def fonts_for(self, text: str) -> list[str]:
        return _fonts_for(frozenset(text) - _INVISIBLE, self.font_groups)

    def line(self, rng: Rng, japanese: bool) -> str:
        return rng.choice(self.lines[japanese] or self.lines[not japanese])

    def line_like(self, rng: Rng, text: str) -> str:
        """A line that can follow `text`: one font has the letters of both."""
        line = self.line(rng, is_japanese(text))
        return line if self.fonts_for(text + line) else text.split()[0]


@lru_cache(maxsize=2000)
def _fonts_for(letters: frozenset[str], groups: tuple[tuple[str, ...], ...]) -> list[str]:
    able = ([font for font in group if letters <= _letters_of(font)] for group in groups)
    return next((fonts for fonts in able if fonts), [])


def type_size(wanted: float) -> int:
    """The nearest of a few sizes, so that letters which were drawn once can be used again."""
    return round(SIZE_STEP ** round(math.log(wanted, SIZE_STEP)))


def wrap(rng: Rng, text: str, aspect: float) -> list[str]:
    """Break text into a block about `aspect` times as long, along its lines, as it is deep."""
    if is_japanese(text):
        columns = []
        usual = math.sqrt(len(text) * 1.6 * aspect)
        while text:  # columns break at phrases, so their lengths differ
            length = max(3, round(usual * rng.uniform(0.65, 1.35)))
            columns.append(re.findall(f".{{1,{length}}}[{_NEVER_FIRST}]*(?:.$)?", text)[0])
            text = text.removeprefix(columns[-1])
        return columns
    length = max(5, round(math.sqrt(len(text) * 2.2 * aspect)))
    return re.findall(rf"[^ ].{{0,{length - 1}}}(?<! )(?= |$)|[^ ]+", text)  # as textwrap, which is far slower


def measure(block: Lettering) -> tuple[float, float]:
    depth = block.size * (1.18 + block.leading * (len(block.lines) - 1))
    if block.vertical:
        return depth, block.size * max(map(len, block.lines))
    return max(_advance(line, block) for line in block.lines), depth


def typeset(block: Lettering) -> np.ndarray:
    """The ink of a block, centred in a mask with room to spare on every side."""
    font, size, vertical = block.font, block.size, block.vertical
    width, height = measure(block)
    ink = np.zeros((math.ceil(height) + 2 * size, math.ceil(width) + 2 * size), np.uint8)
    for row, line in enumerate(block.lines):
        if vertical:
            x, y = width - size * (0.09 + row * block.leading), float(size)
        else:
            x, y = size + (width - _advance(line, block)) / 2, size + row * size * block.leading
        whole = not vertical and _SHAPED.search(block.text)
        for glyph, left, top, advance in (
            [_shaped(line, block)] if whole else [_glyph(font, size, c, vertical) for c in line]
        ):
            left, top = max(0, round(x) + left), max(0, round(y) + top)
            place = ink[top : top + glyph.shape[0], left : left + glyph.shape[1]]
            np.maximum(place, glyph if glyph.shape == place.shape else glyph[: len(place), : place.shape[1]], out=place)
            x, y = (x, y + size) if vertical else (x + advance, y)
    return ink


def _advance(line: str, block: Lettering) -> float:
    if _SHAPED.search(block.text):
        return _face(block.font, block.size, shaped=True).getlength(line, direction=_direction(block.text))
    return block.size * _line_width(block.font, line)


@lru_cache(maxsize=4000)
def _line_width(font: str, line: str) -> float:
    return sum(_width(font, letter) for letter in line)


def _direction(text: str) -> Literal["ltr", "rtl"]:
    """That of the first letter which has one, as in Unicode's bidirectional algorithm."""
    classes = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return "ltr" if next(classes, "L") == "L" else "rtl"


def _shaped(line: str, block: Lettering) -> tuple[np.ndarray, int, int, float]:
    """As `_glyph`, for a whole line. Letter by letter is many times quicker, where that is enough."""
    size, advance = block.size, _advance(line, block)
    sheet = Image.new("L", (math.ceil(advance) + 2 * size, 3 * size))
    face = _face(block.font, size, shaped=True)
    ImageDraw.Draw(sheet).text((size, 1.87 * size), line, 255, face, "ls", direction=_direction(block.text))
    return np.asarray(sheet), -size, -size, advance


@lru_cache(maxsize=12_000)
def _width(font: str, letter: str) -> float:
    return _face(font, 200).getlength(letter) / 200


@lru_cache(maxsize=12_000)
def _glyph(font: str, size: int, letter: str, vertical: bool) -> tuple[np.ndarray, int, int, float]:
    """A letter's ink, its offset from the top left of its square, and its advance."""
    face = _face(font, size)
    advance = size * _width(font, letter)
    sheet = Image.new("L", (3 * size, 3 * size))
    x, y = size + (size - advance) / 2 * vertical, 1.87 * size
    if vertical and letter in _RAISED:
        x, y = x + 0.6 * size, y - 0.6 * size
    ImageDraw.Draw(sheet).text((x, y), letter, fill=255, font=face, anchor="ls")
    if vertical and letter in _TURNED:
        sheet = sheet.transpose(Image.Transpose.ROTATE_270)
    bounds = sheet.getbbox() or (size, size, size + 1, size + 1)
    return np.asarray(sheet.crop(bounds)), bounds[0] - size, bounds[1] - size, advance


@lru_cache(maxsize=128)
def _face(font: str, size: int, shaped: bool = False) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, size, layout_engine=ImageFont.Layout.RAQM if shaped else ImageFont.Layout.BASIC)


@cache
def _letters_of(font: str) -> frozenset[str]:
    try:
        with TTFont(font, fontNumber=0, lazy=True) as tables:
            return frozenset(map(chr, tables.getBestCmap()))
    except Exception as error:  # fontTools raises many kinds on a damaged file
        raise KomawariError(f"{font}: not a usable font: {first_line(error)}") from error


def _font_files(source: Path) -> list[Path]:
    paths = [source] if source.is_file() else sorted(source.rglob("[!.]*"))
    if not (fonts := [path for path in paths if path.suffix.lower() in FONT_SUFFIXES]):
        raise KomawariError(f"{source}: holds no .ttf, .otf or .ttc font")
    return fonts


def _read_lines(path: Path) -> list[str]:
    try:
        return [" ".join(line.split()) for line in path.read_text(encoding="utf-8-sig").splitlines()]
    except OSError as error:
        raise KomawariError(f"{path}: cannot read: {first_line(error)}") from error
    except UnicodeDecodeError as error:
        raise KomawariError(f"{path}: is not UTF-8; save it as UTF-8") from error
