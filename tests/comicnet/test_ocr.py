"""Reading lettering in given boxes, so that no test depends on what finds the texts."""

from dataclasses import replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image, ImageDraw, ImageFont

from comicnet.layout.findings import Findings
from comicnet.ocr import MODEL_FILES, TextReader, paragraphs
from comicnet.ocr.detection import network_input
from comicnet.ocr.quick import quickened
from comicnet.ocr.recognition import level_crop, logical_order
from comicnet.predictor import Predictor, PreparedPage
from comicnet.runtime import open_session
from comicpage.errors import KomawariError
from comicpage.geometry import box_corners
from comicpage.page import Box, Line, Page
from komawari.models.ocr import OcrPredictor

FONTS = Path(__file__).parents[2] / "procgen" / "fonts"
MODELS = Path(find_spec("rapidocr").origin).with_name("models")
ROWS = "LET US GO\nTHERE NOW,\nMY FRIEND"
SAID = ROWS.replace("\n", " ")


@pytest.fixture(scope="module")
def reader():
    return TextReader()


def lettered(*strings, font="ComicNeue-Bold.otf", angle=0):
    """A page's pixels, and the box of each string."""
    page, boxes = Image.new("RGB", (800, 1140), "white"), []
    for place, string in enumerate(strings):
        ink = Image.new("L", (700, 280))
        ImageDraw.Draw(ink).text((350, 140), string, 255, ImageFont.truetype(FONTS / font, 22), "mm", align="center")
        ink = ink.rotate(angle, Image.Resampling.BICUBIC)
        page.paste("black", (0, 280 * place), ink)
        boxes.append(Box("text", tuple(np.add(ink.getbbox(), (0, 280 * place) * 2).tolist())))
    return np.asarray(page), boxes


def strings(boxes):
    return [box.text for box in boxes]


@pytest.mark.parametrize("angle", [0, 20, -25, 35, 90, -90])
def test_tilted_rows_come_in_order(reader, angle):
    (text,) = reader.with_strings(*lettered(ROWS, angle=angle))
    assert text.text == SAID and [line.text for line in text.lines] == ROWS.split("\n")
    x, y = text.lines[0].corners[1] - text.lines[0].corners[0]
    assert np.degrees(np.arctan2(-y, x)) == pytest.approx(angle, abs=3)


def test_small_letters_are_not_narrowed_away(reader):
    said = "I will still fill all the little barrels"
    assert strings(reader.with_strings(*lettered(said))) == [said]


def test_lines_that_the_box_cuts_off_are_read(reader):
    pixels, (box,) = lettered("WE SHALL ALL GO THERE\nWHEN THE RAIN STOPS")
    x0, y0, x1, y1 = box.bounds
    (text,) = reader.with_strings(pixels, [Box("text", (x0, y0, x1 - 70, (y0 + y1) / 2))])
    assert text.text == "WE SHALL ALL GO THERE WHEN THE RAIN STOPS"


def test_a_known_string_is_kept_and_its_lines_go_to_no_other_text(reader):
    pixels, (box,) = lettered(ROWS)
    x0, y0, x1, y1 = box.bounds
    boxes = [
        Box("text", (x0, y0, x1, y0 + 20), text="MINE"),
        Box("text", (x0, y0 + 22, x1, y1)),
        Box("face", box.bounds),
    ]
    assert strings(reader.with_strings(pixels, boxes)) == ["MINE", "THERE NOW, MY FRIEND", None]


def test_columns_are_read_from_the_right_without_their_furigana(reader):
    image = Image.new("RGB", (800, 1140), "white")
    for string, x, size in (("きょう", 330, 14), ("今日は天気が", 300, 30), ("とてもいい", 240, 30), ("うん", 600, 24)):
        font = ImageFont.truetype(FONTS / "MTLmr3m.ttf", size)
        for row, letter in enumerate(string):
            ImageDraw.Draw(image).text((x, 100 + row * (size + 1)), letter, "black", font, "mt")
    boxes = [Box("text", (220, 95, 345, 290)), Box("text", (585, 95, 615, 152))]
    assert strings(reader.with_strings(np.asarray(image), boxes)) == ["今日は天気がとてもいい", "うん"]


@pytest.mark.parametrize("size", [(1140, 800), (1, 1), (40_000, 30)])
def test_a_text_with_no_letters_is_marked(reader, size):
    boxes = [
        Box("text", bounds) for bounds in ((5, 5, 60, 60), (0, 0, 0, 0), (-90, -90, -80, -80), (9e4, 9e4, 1e5, 1e5))
    ]
    read = reader.with_strings(np.full((*size, 3), 255, np.uint8), boxes)
    assert [(text.text, text.unread) for text in read] == [(None, "illegible")] * 4


def test_an_unknown_script_is_not_turned_into_look_alikes(reader):
    said = "ГДЕ НАША\nЛОДКА?", "ОНА ЗА\nХОЛМОМ.", "Я НЕ УМЕЮ\nПЛАВАТЬ."
    font = Path(find_spec("matplotlib").origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    read = reader.with_strings(*lettered(*said, font=font))
    assert [(text.text, text.unread) for text in read] == [(None, "unknown_script")] * 3


@pytest.mark.parametrize("height", [32, 48])
def test_the_quickened_recogniser_agrees_with_the_float_one(height):
    pixels, (box,) = lettered("Seven quick foxes, 1608!")
    corners = box_corners(np.add(box.bounds, (-6, -6, 6, 6)))
    path = MODELS / MODEL_FILES["Rec"]

    def letters(model, height):
        line = network_input(level_crop(pixels, corners, 384, height)[None])
        steps = open_session(model).run(None, {"x": line})[0][0].argmax(1)
        return [letter for letter, _ in groupby(steps) if letter]

    expected = letters(path, 48)
    assert len(expected) >= 21 and letters(quickened(path), height) == expected


def test_another_recogniser_brings_its_own_letters(tmp_path):
    model = onnx.load(MODELS / MODEL_FILES["Rec"])
    (letters,) = model.metadata_props
    letters.value = letters.value.replace("\nG\n", "\nГ\n")
    onnx.save(model, tmp_path / "other.onnx")
    assert strings(TextReader(tmp_path / "other.onnx").with_strings(*lettered("LET US GO"))) == ["LET US ГO"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (MODELS / MODEL_FILES["Det"], "no RapidOCR recogniser"),
        (Path(__file__), "not an ONNX"),
        (MODELS, "no such file"),
    ],
)
def test_what_is_no_recogniser_is_refused(path, cause):
    with pytest.raises(KomawariError, match=f"{path.name}: .*{cause}"):
        TextReader(path)


def test_a_line_that_runs_leftward_is_turned_round():
    assert logical_order("!OK 12 םולש") == "שלום OK 12!" and logical_order("OK 12!") == "OK 12!"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ({"LEFT": (0, 0), "RIGHT": (110, 0), "SIDE": (0, 18), "HAND": (110, 18)}, ["LEFT SIDE", "RIGHT HAND"]),
        ({"WHO IS": (0, 0), "THERE": (0, 18), "ONLY ME": (0, 60)}, ["WHO IS THERE", "ONLY ME"]),
        ({"WELL...": (0, 0), "MAYBE": (110, 0)}, ["WELL... MAYBE"]),
        ({"GO AWAY": (0, 0), "!": (0, 60)}, ["GO AWAY !"]),
    ],
)
def test_rows_that_stand_apart_are_texts_of_their_own(rows, expected):
    lines = tuple(Line(box_corners((x, y, x + 100, y + 20)), string) for string, (x, y) in rows.items())
    text = Box("text", (0, 0, 210, 80), text=" ".join(rows), lines=lines)
    assert strings(paragraphs(text, np.full((80, 210, 3), 255, np.uint8))) == expected


@pytest.mark.parametrize("negative", [False, True])
@pytest.mark.parametrize(
    ("beyond", "expected"), [(30, ["WHO IS THERE", "IT IS ONLY ME"]), (0, ["WHO IS THERE IT IS ONLY ME"])]
)
def test_a_border_between_rows_parts_them_but_an_underline_does_not(reader, negative, beyond, expected):
    pixels, (box,) = lettered("WHO IS THERE\nIT IS ONLY ME")
    (text,) = reader.with_strings(pixels, [box])
    x0, y0, x1, y1 = box.bounds
    pixels = pixels.copy()
    pixels[(y0 + y1) // 2 - 1 : (y0 + y1) // 2 + 1, x0 - beyond : x1 + beyond] = 0
    assert strings(paragraphs(text, 255 - pixels if negative else pixels)) == expected


class Given(Predictor, PreparedPage):
    """Finds the boxes that it is given."""

    categories = ("text",)

    def __init__(self, pixels, boxes):
        PreparedPage.__init__(self, pixels)
        self.given = boxes

    def _prepare(self, pixels):
        return self

    def _find(self):
        return Findings()

    def found(self, min_score=None):
        return Page(self.width, self.height, boxes=[box for box in self.given if box.score >= (min_score or 0.5)])


def test_a_found_text_is_read_once_and_a_faint_one_is_kept_for_its_letters(reader):
    pixels, (sure, faint) = lettered(ROWS, "WAIT FOR ME")
    x0, y0, x1, _ = sure.bounds
    nested, blank = Box("text", (x0, y0, x1, y0 + 20), 0.6), Box("text", (50, 900, 150, 950))
    boxes = [nested, sure, replace(faint, score=0.3), blank, Box("text", (400, 900, 500, 950), 0.3)]
    found = OcrPredictor(Given(pixels, boxes), reader).detect(pixels).boxes
    assert [(text.text, text.unread) for text in found] == [(SAID, None), ("WAIT FOR ME", None), (None, "illegible")]
