import json

import pytest
from helpers import FIVE, box, draw_page, encoded, pages_in, tile, write_zip, zipped

from comicpage import Box, Page
from comicpage.books.direction import turned
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections
from comicpage.formats.results import to_json
from komawari.pipeline.direction import SAMPLED_PAGES, settle_direction

RTL = "<Manga>YesAndRightToLeft</Manga>"
TALL, WIDE, SQUARE = (Box("text", (0, 0, width, 60)) for width in (20, 120, 60))
GRID = [box(x, y, x + 90, y + 90) for y in (0, 100) for x in (0, 100)]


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
        (40, [TALL], "rtl"),
        (40, [TALL] * 5 + [WIDE, SQUARE, SQUARE], "rtl"),
        (1, [TALL] * 8, "rtl"),
        (1, [TALL] * 5, "ltr"),
        (3, [TALL, SQUARE], "ltr"),
        (40, [TALL] * 30 + [WIDE] * 20, "ltr"),
        (40, [Box("body", TALL.bounds)] * 9, "ltr"),
    ],
)
def test_only_plenty_of_vertical_text_turns_a_book(tmp_path, pages, boxes, direction):
    path = write_zip(tmp_path / "book.cbz", [(f"{number}.png", tile(number)) for number in range(pages)])
    directions, (notice,), seen = settled(path, boxes)
    assert directions == [direction] * pages and f"({direction})" in notice and seen == min(pages, SAMPLED_PAGES)


def test_each_book_in_an_archive_has_its_own_direction_and_the_user_wins(tmp_path):
    books = {"a": RTL, "b": "<Manga>No</Manga>", "c": "<Manga>Yes</Manga>"}
    entries = [(f"{n}.cbz", zipped([("1.png", tile(0)), ("ComicInfo.xml", info(f))])) for n, f in books.items()]
    path = write_zip(tmp_path / "all.zip", entries)
    directions, notices, seen = settled(path, [TALL] * 9)
    assert (directions, seen) == (["rtl", "ltr", "rtl"], 1) and "as its ComicInfo.xml says" in notices[0]
    assert "c.cbz: left to right (ltr), assumed since it is a manga of no stated direction" in settled(path, [])[1][2]
    assert settled(path, [TALL] * 9, "ltr") == (["ltr"] * 3, [], 0)


@pytest.mark.slow
def test_detect_follows_the_lettering_of_generated_books(cli, tmp_path):
    for japanese, direction in ((1, "rtl"), (0, "ltr")):
        assert cli("generate", f"out={direction}", "count=4", "style=manga", f"style.manga.japanese={japanese}")[0] == 0
        _, output, errors = cli("detect", f"{direction}/shard-00000/images")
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
