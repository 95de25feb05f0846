import json
from pathlib import Path

import numpy as np
import pytest
from helpers import FIVE, box, draw_page, encoded, pages_in, tile, write_zip, zipped
from PIL import Image, ImageDraw, ImageFont

import procgen
from comicpage import Box, Page
from comicpage.books.direction import turned
from comicpage.books.lettering import is_vertical
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections
from comicpage.formats.results import to_json
from komawari.generating import load_generator
from komawari.pipeline.direction import SAMPLED_PAGES, settle_direction

RTL = "<Manga>YesAndRightToLeft</Manga>"
FONTS = Path(procgen.__file__).parent / "fonts"
TALL, WIDE, SQUARE = (Box("text", (x + 10, 10, x + 190, 190)) for x in (0, 200, 400))  # columns, rows, and nothing
GRID = [box(x, y, x + 90, y + 90) for y in (0, 100) for x in (0, 100)]


def lettered(text, font=None, size=18, vertical=False, ink="black", paper="white"):
    """One balloon, 200 pixels square."""
    draw = ImageDraw.Draw(image := Image.new("RGB", (200, 200), "grey"))
    draw.rounded_rectangle((2, 2, 197, 197), 30, paper, ink, 2)
    face = ImageFont.truetype(FONTS / font, size) if font else ImageFont.load_default(size)
    if not vertical:
        draw.text((100, 100), text, ink, face, "mm", align="center")
    for column, line in enumerate(text.split() * vertical):
        for row, letter in enumerate(line):
            draw.text((150 - 1.5 * size * column, 30 + size * row), letter, ink, face, "mm")
    return np.asarray(image)


def japanese(**options):
    return lettered("今日は雨が降る 明日の朝まで 待ってほしい", "MTLmr3m.ttf", vertical=True, **options)


PAGE = encoded(Image.fromarray(np.hstack([japanese(), lettered("WAIT UNTIL\nTHE MORNING."), lettered("")])))


def info(fields, declared="utf-8"):
    return f'<?xml version="1.0" encoding="{declared}"?><ComicInfo>{fields}</ComicInfo>'


def settled(path, boxes, direction=None):
    """The pages' directions, the notices, and how many pages were looked at."""
    seen = []
    with open_books([path], direction) as book:
        notices = [settle_direction(volume, lambda pixels: seen.append(pixels) or boxes) for volume in book.volumes]
        return [image.direction for image in book.images], list(filter(None, notices)), len(seen)


@pytest.mark.parametrize(
    ("content", "title"),
    [
        (info(f"<Title>Salt & Ink <3</Title>{RTL}").encode(), "Salt & Ink <3"),
        (info(f"<Title>Sel</Title>{RTL}", "utf-16").encode(), "Sel"),
        (info(f"<Title>Le café</Title>{RTL}").encode("cp1252"), "Le café"),
        (b"\n " + info(f"<Title>塩</Title><Summary>a<br>b\x0b</Summary>{RTL}").encode(), "塩"),
        (info(RTL)[:-8].encode(), "book"),
    ],
)
def test_a_sloppy_comic_info_is_read(tmp_path, content, title):
    with open_books([write_zip(tmp_path / "book.cbz", [("1.png", tile(0)), ("ComicInfo.xml", content)])]) as book:
        assert (book.images[0].direction, book.metadata.title) == ("rtl", title)


@pytest.mark.parametrize("content", [b"", b"\0\1\2\xff", b"no XML"])
def test_a_comic_info_of_nothing_does_not_cost_the_book(tmp_path, content):
    assert settled(write_zip(tmp_path / "book.cbz", [("1.png", tile(0)), ("ComicInfo.xml", content)]), [])[0] == ["ltr"]


@pytest.mark.parametrize(
    ("pages", "boxes", "direction"),
    [
        (10, [TALL], "rtl"),
        (10, [TALL] * 5 + [WIDE, SQUARE, SQUARE], "rtl"),
        (1, [TALL] * 8, "rtl"),
        (1, [TALL] * 3, "ltr"),
        (3, [TALL, SQUARE], "ltr"),
        (10, [TALL, WIDE, WIDE], "ltr"),
        (10, [Box("body", TALL.bounds)] * 9, "ltr"),
    ],
)
def test_only_plenty_of_vertical_text_turns_a_book(tmp_path, pages, boxes, direction):
    path = write_zip(tmp_path / "book.cbz", [(f"{number}.png", PAGE) for number in range(pages)])
    directions, (notice,), seen = settled(path, boxes)
    assert directions == [direction] * pages and f"({direction})" in notice and seen == min(pages, SAMPLED_PAGES)


@pytest.mark.parametrize("size", [11, 16, 22])
@pytest.mark.parametrize(("ink", "paper"), [("black", "white"), ("white", "black")])
def test_only_columns_of_square_letters_are_vertical(size, ink, paper):
    assert is_vertical(japanese(size=size, ink=ink, paper=paper), TALL.bounds)
    across = lettered("今日は雨が降る\n明日の朝まで", "MTLmr3m.ttf", size, ink=ink, paper=paper)
    assert is_vertical(across, TALL.bounds) is False
    for font in (None, "ComicNeue-Bold.otf", "Humor-Sans.ttf"):
        for text in (
            "SO\nWE\nGO\nUP\nTO\nIT",
            "YOU\nCAN\nNOT\nSEE\nIT.",
            "WAIT UNTIL\nMORNING.",
            "Not in this\nweather",
        ):
            pixels = lettered(text, font, size, ink=ink, paper=paper)
            assert not any(is_vertical(np.rot90(pixels, turns), TALL.bounds) for turns in (0, 1, 3)), (font, text)


@pytest.mark.parametrize("bounds", [(0, 0, 0, 0), (-50, -50, -40, -40), (300, 300, 400, 400), (0, 0, 200, 200)])
def test_a_box_with_no_letters_says_nothing(bounds):
    assert is_vertical(np.full((200, 200, 3), 255, np.uint8), bounds) is None


@pytest.mark.parametrize(
    ("language", "boxes", "direction"),
    [
        ("en", [TALL] * 9, "ltr"),
        ("PT_br", [TALL] * 9, "ltr"),
        ("ar", [WIDE] * 9, "rtl"),
        ("ja-JP", [], "rtl"),
        ("ja", [WIDE] * 2, "ltr"),
        ("zh-Hant", [TALL] * 9, "rtl"),
        ("zh", [], "ltr"),
        ("und", [TALL] * 9, "rtl"),
    ],
)
def test_a_stated_language_counts_also_for_the_books_inside(tmp_path, language, boxes, direction):
    entries = [("1.png", PAGE), ("2.cbz", zipped([("1.png", PAGE)]))]
    path = write_zip(
        tmp_path / "book.cbz", [*entries, ("ComicInfo.xml", info(f"<LanguageISO>{language}</LanguageISO>"))]
    )
    assert settled(path, boxes)[0] == [direction] * 2


def test_a_stated_direction_comes_before_the_language(tmp_path):
    entries = [("1.png", PAGE), ("ComicInfo.xml", info(f"<LanguageISO>en</LanguageISO>{RTL}"))]
    assert settled(write_zip(tmp_path / "book.cbz", entries), [WIDE])[0] == ["rtl"]


def test_each_book_in_an_archive_has_its_own_direction_and_the_user_wins(tmp_path):
    books = {"a": RTL, "b": "<Manga>No</Manga>", "c": "<Manga>Yes</Manga>"}
    entries = [(f"{n}.cbz", zipped([("1.png", PAGE), ("ComicInfo.xml", info(f))])) for n, f in books.items()]
    path = write_zip(tmp_path / "all.zip", entries)
    directions, notices, seen = settled(path, [TALL] * 9)
    assert (directions, seen) == (["rtl", "ltr", "rtl"], 1) and "as its ComicInfo.xml says" in notices[0]
    assert "c.cbz: left to right (ltr), assumed since it is a manga of no stated direction" in settled(path, [])[1][2]
    assert settled(path, [TALL] * 9, "ltr") == (["ltr"] * 3, [], 0)


@pytest.mark.slow
@pytest.mark.parametrize(("share", "direction"), [(1, "rtl"), (0, "ltr")])
def test_detect_follows_the_lettering_of_generated_books(cli, tmp_path, share, direction):
    generator = load_generator("style=manga", f"style.manga.japanese={share}")
    pages = [(f"{n}.jpg", encoded(Image.fromarray(generator.page(n)[0]), "JPEG")) for n in range(SAMPLED_PAGES)]
    _, output, errors = cli("detect", write_zip(tmp_path / "book.cbz", pages))
    assert {page.direction for page in pages_in(output)} == {direction} and "sampled texts are vertical" in errors


def test_only_our_own_order_changes_with_the_direction():
    def order(frames, **fields):
        return [
            GRID.index(frame) for frame in turned(Page(190, 190, [GRID[n] for n in frames], **fields), "rtl").frames
        ]

    assert order([0, 1, 2, 3]) == order([0, 1, 2, 3], checked=True) == [1, 0, 3, 2]
    assert order([0, 2, 1, 3]) == [1, 3, 0, 2]  # by columns
    assert order([3, 0, 1, 2]) == [3, 0, 1, 2]
    text = turned(Page(190, 190, GRID, [Box("text", (10, 10, 40, 40), frame=0)]), "rtl").boxes[0]
    assert text.frame == 1


def test_corrections_give_their_direction_to_the_rest_unless_the_user_gives_one(cli, tmp_path):
    path = write_zip(tmp_path / "book.cbz", [("1.png", encoded(draw_page())), ("2.png", tile(255))])
    frames = [box(*FIVE[number]) for number in (1, 0, 2, 4, 3)]
    with open_books([path]) as book:
        Corrections(tmp_path / "labels", book).put(book.images[0], Page(800, 1140, frames, direction="rtl"), "")
    _, output, errors = cli("detect", "book.cbz", "--labels", "labels")
    assert [page.direction for page in pages_in(output)] == ["rtl", "rtl"] and "as its corrected pages are" in errors
    first, _ = pages_in(cli("detect", "book.cbz", "--labels", "labels", "--direction", "ltr")[1])
    assert first.direction == "ltr" and [frame.bounds for frame in first.frames] == FIVE


@pytest.mark.parametrize("fields", ["<Title>Ink</Title><Manga>Yes</Manga>", f"<Title>Ink & Salt</Title>{RTL}", None])
@pytest.mark.parametrize("direction", ["ltr", "rtl"])
@pytest.mark.parametrize("output", ["out.cbz", "out.epub"])
def test_a_written_book_states_its_direction(cli, tmp_path, fields, direction, output):
    write_zip(tmp_path / "book.cbz", [("1.png", tile(0)), *([("ComicInfo.xml", info(fields))] if fields else [])])
    (tmp_path / "found.json").write_text(json.dumps(to_json([Page(24, 32, name="1.png")])))
    assert cli("convert", "found.json", "--images", "book.cbz", "--direction", direction, "-o", output)[0] == 0
    with open_books([tmp_path / "book.cbz"]) as old, open_books([tmp_path / output]) as new:
        assert (new.metadata.direction, new.metadata.title) == (direction, old.metadata.title)


def test_labels_with_no_direction_take_the_books(cli, tmp_path):
    write_zip(tmp_path / "book.cbz", [("1.png", tile(0)), ("ComicInfo.xml", info(RTL))])
    (tmp_path / "found.json").write_text('[{"filename": "1.png", "size": [24, 32], "panels": []}]')
    assert pages_in(cli("convert", "found.json", "--images", "book.cbz")[1])[0].direction == "rtl"
