"""Outputs for reading: books fitted to a screen, regions that hold their balloons, and the words."""

import json
import shutil
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from helpers import FIVE, assert_epub_valid, box, draw_balloon, draw_page, encoded, pages_in, write_zip
from lxml import etree
from PIL import Image, ImageDraw, ImageFont

import komawari
from comicpage import Box, Page
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections
from comicpage.formats.results import to_json
from comicpage.geometry import box_corners

INFO = """<ComicInfo><Title>雨 (1)</Title><Series>Rain</Series><Writer>Ann</Writer><PageCount>2</PageCount>
<Manga>YesAndRightToLeft</Manga><Pages><Page Image="1"/></Pages></ComicInfo>"""
FOR_SCREEN = ("convert", "found.json", "--images", "book.cbz", "--screen", "300x400")


@pytest.fixture
def two_colours(tmp_path):
    """A page with a red frame and a blue one, a green page with no labels, and a blank one."""
    image = Image.new("RGB", (600, 800), "white")
    image.paste("red", (300, 0, 600, 800))
    image.paste("blue", (0, 0, 280, 140))
    green, blank = Image.new("RGB", (60, 80), "lime"), encoded(Image.new("RGB", (600, 20), "white"))
    green.paste("black", (20, 20, 40, 40))
    write_zip(
        tmp_path / "book.cbz",
        [("1.png", encoded(image)), ("2.png", encoded(green)), ("3.png", blank), ("ComicInfo.xml", INFO)],
    )
    said = Box("text", (400, 100, 500, 200), text="<b>&", balloon=box_corners((380, 80, 520, 220)))
    page = Page(600, 800, [box(300, 0, 600, 800), box(0, 0, 280, 140)], [said], "rtl", "1.png", ("frame", "text"))
    (tmp_path / "found.json").write_text(json.dumps(to_json([page])))


@pytest.fixture
def overhang(tmp_path):
    """A balloon of the first frame reaches to x = 478."""
    page = draw_page()
    draw_balloon(ImageDraw.Draw(page), 400, 300, 60)
    return write_zip(tmp_path / "book.cbz", [("1.png", encoded(page))])


@pytest.mark.parametrize("suffix", ["cbz", "epub", "pdf"])
def test_a_book_for_a_screen_has_one_view_a_page_and_its_metadata(cli, two_colours, suffix):
    assert cli(*FOR_SCREEN, "-o", f"out.{suffix}")[0] == 0
    with open_books([Path(f"out.{suffix}")]) as book:
        assert (book.metadata.title, book.metadata.authors, book.metadata.direction) == ("雨 (1)", ("Ann",), "rtl")
        sheets = [image.pixels() for image in book.images]
    assert [sheet.shape[1] / sheet.shape[0] for sheet in sheets] == pytest.approx([0.75] * 4, abs=0.01)
    shown = [(150, 0, 300, 400), (75, 0, 225, 400), (0, 125, 300, 275), (0, 0, 300, 400)]  # the first is the cover
    for stored, channel, bounds in zip(sheets, (0, 0, 2, 1), shown, strict=True):
        sheet = np.asarray(Image.fromarray(stored).resize((300, 400)))
        coloured = (sheet[..., channel] > 200) & (sheet.min(2) < 100)
        assert Image.fromarray(coloured).getbbox() == pytest.approx(bounds, abs=5)


def test_a_cbz_for_a_screen_keeps_comic_info_and_moves_the_strings(cli, two_colours):
    assert cli(*FOR_SCREEN, "-o", "out.cbz")[0] == 0
    info = etree.fromstring(zipfile.ZipFile("out.cbz").read("ComicInfo.xml"))
    assert (info.findtext("Series"), info.findtext("PageCount"), info.find("Pages")) == ("Rain", "4", None)
    _, first, *_ = pages_in(cli("convert", "out.cbz")[1])
    assert [(text.text, text.bounds) for text in first.boxes] == [("<b>&", (125, 50, 175, 100))]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("epubcheck"), reason="needs epubcheck")
def test_epubcheck_passes_an_epub_for_a_screen(cli, two_colours):
    assert cli(*FOR_SCREEN[:-1], "kindle-11", "-o", "out.epub")[0] == 0
    assert_epub_valid("out.epub")


def test_a_screen_needs_views_and_a_pdf_needs_a_screen(cli, refusal, two_colours):
    assert "holds no views" in refusal(*FOR_SCREEN, "--format", "coco")
    assert "add --screen" in refusal("detect", "book.cbz", "-o", "out.pdf")
    with pytest.raises(SystemExit):
        cli("detect", "book.cbz", "--screen", "0x400", "-o", "out.pdf")


@pytest.mark.slow
def test_views_get_their_texts_unasked_and_the_json_does_not(cli, overhang):
    (page,) = pages_in(cli("detect", overhang, "--crops", "crops", "--grow")[1])
    assert (page.boxes, page.labelled) == ([], ("frame",))
    assert 478 <= 50 + Image.open("crops/1.png/01.png").width < 500
    assert cli("detect", overhang, "-o", "out.epub")[0] == 0
    regions = etree.fromstring(zipfile.ZipFile("out.epub").read("EPUB/regions.xhtml")).findall("*/*/*/*/{*}a")
    left, _, width, _ = map(float, regions[-5].get("href").rpartition(":")[2].split(","))
    assert 478 <= 8 * (left + width) < 500


@pytest.mark.slow
def test_what_a_corrected_page_does_not_label_is_detected(cli, tmp_path):
    drawn = Box("text", (225, 105, 320, 150), text="MINE")
    with open_books([write_zip(tmp_path / "book.cbz", [(f"{n}.png", encoded(draw_page())) for n in "12"])]) as book:
        corrections = Corrections(tmp_path / "labels", book)
        for image, labelled in zip(book.images, (("frame",), ("frame", "text")), strict=True):
            corrections.put(image, Page(800, 1140, [box(*FIVE[0])], [drawn], labelled=labelled), "")
    partly, wholly = pages_in(cli("detect", "book.cbz", "--labels", "labels", "--categories", "frame,text")[1])
    assert [text.text for text in partly.boxes] == ["MINE", None, None, None, None] and len(partly.frames) == 1
    assert [text.text for text in wholly.boxes] == ["MINE"] and partly.labelled == ("frame", "text")


def test_a_transcript_goes_by_page_and_frame(cli, tmp_path):
    said = {"right": (500, 100, 600, 140), "two\nlines": (100, 100, 200, 140), "title": (300, 10, 400, 40)}
    texts = [Box("text", bounds, text=string) for string, bounds in said.items()]
    pages = [Page(800, 1140, [box(*b) for b in FIVE], texts, name="a.png"), Page(9, 9, name="b.png")]
    (tmp_path / "found.json").write_text(json.dumps(to_json(pages)))
    assert cli("convert", "found.json", "-o", "words.txt")[0] == 0
    assert (tmp_path / "words.txt").read_text().splitlines()[2:] == [
        *("Page 1: a.png", "  Outside the frames", "    title", "  Frame 1", "    two lines"),
        *("  Frame 2", "    right", "", "Page 2: b.png"),
    ]


@pytest.mark.slow
def test_the_words_are_read_without_torch_or_a_connection(tmp_path):
    draw_page().save(tmp_path / "page.png")
    script = """import sys
from komawari.cli.main import main
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
sys.exit(main(sys.argv[1:]) or "torch" in sys.modules)"""
    arguments = [sys.executable, "-P", "-c", script, "detect", tmp_path / "page.png", "--format", "transcript"]
    lines = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.splitlines()
    words = [line.rpartition("] ")[2].replace(" ", "") for line in lines[3:]]  # without the speakers' marks
    assert words == [x for n in "12345" for x in (f"Frame{n}", "WHATAFINEDAY!")]


@pytest.mark.slow
def test_load_reads_text():
    page = komawari.load(read_text=True).detect(draw_page(FIVE[:1]))
    assert [(text.text.replace(" ", ""), text.frame) for text in page.boxes] == [("WHATAFINEDAY!", 0)]


def test_an_unknown_script_is_named_once_and_its_texts_stay(cli, tmp_path):
    font = ImageFont.truetype(Path(find_spec("matplotlib").origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 20)
    page = Image.new("RGB", (600, 850), "white")
    ImageDraw.Draw(page).text((100, 100), "ГДЕ НАША\nЛОДКА?\nЯ НЕ УМЕЮ\nПЛАВАТЬ.", "black", font)
    labels = Page(600, 850, [], [Box("text", (95, 95, 230, 200))], labelled=("frame", "text"))
    with open_books([write_zip(tmp_path / "book.cbz", [(f"{n}.png", encoded(page)) for n in "12"])]) as book:
        corrections = Corrections(tmp_path / "labels", book)
        for image in book.images:
            corrections.put(image, labels, "")
    status, output, errors = cli("detect", "book.cbz", "--labels", "labels", "--format", "transcript")
    assert (status, output.count("[unread: unknown script]"), errors.count("--recogniser")) == (0, 2, 1)


def test_a_recogniser_implies_reading(refusal, two_colours):
    assert "gone.onnx: no such file" in refusal("detect", "book.cbz", "--recogniser", "gone.onnx")
