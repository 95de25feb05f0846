"""Views for other people's readers: devices by name, KOReader's sidecar, and views in the JSON."""

import io
import json
import zipfile
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from helpers import FIVE, box, draw_page, encoded, write_zip
from lxml import etree
from PIL import Image

import komawari
from comicpage import KomawariError, Page
from comicpage.books.loader import open_books
from comicpage.books.page_order import names_a_cover
from comicpage.devices import device_of
from comicpage.formats.results import to_json

PAGE = encoded(draw_page(), "JPEG")
WHOLE = {"x": 0, "y": 0, "w": 1, "h": 1}
CONVERT = ("convert", "found.json", "--images", "book.cbz")


def labelled(name, frames=FIVE, size=(800, 1140), **more):
    """It says that it has no texts, so no model runs."""
    return Page(*size, [box(*bounds) for bounds in frames], name=name, labelled=("frame", "text"), **more)


def write_book(files, *pages):
    write_zip(Path("book.cbz"), files)
    Path("found.json").write_text(json.dumps(to_json(pages)))


def test_a_screen_is_a_devices_name_or_a_size():
    assert (device_of("Kobo Libra").size, device_of("kobo-libra").maker) == ((1264, 1680), "kobo")
    assert device_of("600 X 800") == device_of((600, 800)) and device_of("600x800").colour
    with pytest.raises(KomawariError, match="kindle-paperwhite-5"):
        device_of("kindle")


def test_which_names_are_those_of_covers():
    names = ["v2_Cover", "back cover", "表紙", "00fc", "discover", "cover story 1", "waterfront", "001"]
    assert [name for name in names if names_a_cover(name)] == names[:4]


def test_koreaders_pages_are_numbered_as_it_counts_them(cli):
    files = [("p2.jpg", PAGE), ("p10.jpg", PAGE), ("p3.jpg", b"broken"), ("the cover.jpg", PAGE), ("a.txt", b"")]
    pages = [labelled("the cover.jpg", FIVE[:1]), labelled("p2.jpg"), labelled("p10.jpg", FIVE[:2])]
    write_book([*files, ("__MACOSX/._p2.jpg", b"stray")], *pages)
    status, output, _ = cli(*CONVERT, "--format", "koreader", "--direction", "ltr")
    sidecar = json.loads(output)
    assert (status, sidecar["reading_direction"], sidecar["total_pages"]) == (0, "ltr", 5)
    five, broken, two, cover, stray = (page["panels"] for page in sidecar["pages"])
    assert [page["page"] for page in sidecar["pages"]] == [1, 2, 3, 4, 5]
    assert broken == cover == stray == [WHOLE] and (len(five), len(two)) == (5, 2)
    assert five[0] == pytest.approx({"x": 50 / 800, "y": 60 / 1140, "w": 370 / 800, "h": 340 / 1140}, abs=1e-4)


def test_koreader_steps_through_both_parts_of_a_frame_that_slices_cut(cli):
    pages = [labelled("1.jpg", [(80, 570, 720, 1140)], strip_top=0), labelled("2.jpg", [(80, 0, 720, 285)])]
    pages[1].strip_top, pages[0].frames[0].link, pages[1].frames[0].link = 1140, 1, 1
    write_book([(page.name, encoded(draw_page([]))) for page in pages], *pages)
    komawari.write(komawari.read_labels("found.json", "book.cbz"), "book.json", "koreader")
    assert [page["panels"] for page in json.loads(Path("book.json").read_text())["pages"]] == [
        [{"x": 0.1, "y": 0.5, "w": 0.8, "h": 0.5}],
        [{"x": 0.1, "y": 0, "w": 0.8, "h": 0.25}],
    ]


def test_the_json_has_views_for_a_screen_and_only_then(cli):
    write_book([("1.jpg", PAGE), ("2.jpg", PAGE)], labelled("1.jpg"), page := labelled("2.jpg"))
    content = json.loads(cli(*CONVERT, "--screen", "kobo-libra")[1])
    jsonschema.validate(content, json.loads((Path(__file__).parents[2] / "docs/results.schema.json").read_text()))
    views = list(map(list, page.views((1264, 1680))))
    assert [page["views"] for page in content["pages"]] == [[[0, 0, 800, 1140], *views], views]
    assert "views" not in cli(*CONVERT)[1]


def sheets_of(path):
    with open_books([Path(path)]) as book:
        return [image.pixels() for image in book.images]


def drawn(kind, mode="RGB", **options):
    """A page whose frames are full of strokes."""
    pixels, rng = np.array(draw_page().convert("RGB")), np.random.default_rng(0)
    for x, y, length in rng.integers((60, 70, 4), (700, 1050, 40), (3000, 3)):
        pixels[y : y + 2, x : x + length] = rng.integers(0, 200, 3)
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "mode", "suffix"),
    [("JPEG", "RGB", "epub"), ("WEBP", "RGB", "cbz"), ("PNG", "RGB", "cbz"), ("PNG", "1", "pdf"), ("GIF", "P", "pdf")],
)
def test_a_book_for_a_device_stays_small(cli, kind, mode, suffix):
    name = f"1.{kind.lower()}"
    write_book([(name, drawn(kind, mode))], labelled(name))
    assert cli(*CONVERT, "--screen", "kindle-colorsoft", "-o", f"out.{suffix}")[0] == 0
    assert Path(f"out.{suffix}").stat().st_size < 2.5 * Path("book.cbz").stat().st_size
    sheets = sheets_of(f"out.{suffix}")
    assert len(sheets) >= 5 and all(150 < sheet.mean() < 254 for sheet in sheets)


def test_a_one_bit_scan_that_is_finer_than_the_screen_keeps_its_pixels_if_they_take_less(cli):
    dots = np.random.default_rng(0).random((1140, 800)) < 0.01
    Image.fromarray(~dots).save(file := io.BytesIO(), "PNG")
    write_book([("1.png", file.getvalue())], labelled("1.png", [(0, 0, 800, 1140)] * 3))
    assert cli(*CONVERT, "--screen", "720x1026", "-o", "out.cbz")[0] == 0
    assert all((sheet[..., 0] == 0).sum() == dots.sum() for sheet in sheets_of("out.cbz"))


def test_a_jpegs_view_has_the_pixels_of_its_source_in_grey(cli):
    write_book([("1.jpg", source := drawn("JPEG", quality=70))], labelled("1.jpg", [(53, 61, 419, 399)]))
    assert cli(*CONVERT, "--screen", "kobo-libra", "-o", "out.cbz")[0] == 0
    sheet = Image.open(io.BytesIO(zipfile.ZipFile("out.cbz").read("0001.jpg")))
    inner = np.asarray(Image.open(io.BytesIO(source)).convert("L"), int)[64:392, 56:416]
    errors = [np.abs(np.asarray(sheet)[top : top + 328, 8:368] - inner).mean() for top in range(0, 160, 8)]
    assert sheet.mode == "L" and min(errors) < 1


def test_an_epub_has_its_devices_metadata_and_a_kobo_wants_its_ending(cli):
    write_book([("1.jpg", PAGE)], labelled("1.jpg", FIVE[:1], direction="rtl"))
    assert cli(*CONVERT, "--screen", "kindle-paperwhite-5", "-o", "kindle.epub")[0] == 0
    archive = zipfile.ZipFile("kindle.epub")
    metas = etree.fromstring(archive.read("EPUB/book.opf")).iter("{*}meta")
    values = {meta.get("name") or meta.get("property"): meta.get("content") or meta.text for meta in metas}
    wanted = {"original-resolution": "1236x1648", "primary-writing-mode": "horizontal-rl", "rendition:spread": "none"}
    assert wanted.items() <= values.items() and b"width=1236, height=1648" in archive.read("EPUB/p1.xhtml")
    assert ".kepub.epub" in cli(*CONVERT, "--screen", "kobo-sage", "-o", "kobo.epub")[2]
    assert ".kepub.epub" not in cli(*CONVERT, "--screen", "kobo-sage", "-o", "kobo.kepub.epub")[2]


def test_a_cover_is_one_whole_page_and_a_blank_is_none(cli):
    cover, blank = Image.new("RGB", (800, 1140), "red"), Image.new("RGB", (600, 20), "white")
    cover.paste("blue", (100, 400, 700, 900))
    pages = [labelled("1.png", [(100, 400, 700, 900)]), labelled("2.jpg", FIVE[:1]), labelled("3.png", [], (600, 20))]
    write_book([("1.png", encoded(cover)), ("2.jpg", PAGE), ("3.png", encoded(blank))], *pages)
    assert cli(*CONVERT, "--screen", "400x570", "-o", "out.cbz")[0] == 0
    first, _ = sheets_of("out.cbz")
    assert np.abs(first.astype(int) - np.asarray(cover.resize((400, 570)))).mean() < 3
