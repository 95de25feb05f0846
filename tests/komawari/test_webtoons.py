"""A sliced webtoon through the commands and Python, with the shipped model."""

import io
import json
import zipfile
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from helpers import assert_epub_valid, box, complaints, draw_page, encoded, pages_in, write_folder, write_zip
from PIL import Image

import komawari
from comicpage.books.loader import open_books
from comicpage.strips.images import StripImages
from komawari.pipeline.page_finder import FindOptions
from komawari.pipeline.slice_reader import SliceReader

SPANS = [(40, 340), (420, 780), (860, 1650), (1740, 1960), (2080, 2460), (2540, 2900)]
PARTS = [[None, 1], [1, 2], [2], [2, None], [None], [None]]  # the links on each slice of 500 rows
SCHEMA = Path(__file__).parents[2] / "docs" / "results.schema.json"


@pytest.fixture(scope="module")
def strip():
    return draw_page([(30, top, 370, bottom) for top, bottom in SPANS], (400, 3000))


@pytest.fixture(scope="module")
def slices(strip):
    return [(f"{n + 1}.png", encoded(strip.crop((0, 500 * n, 400, 500 * n + 500)))) for n in range(6)]


@pytest.fixture(scope="module")
def book(tmp_path_factory, slices):
    return write_zip(tmp_path_factory.mktemp("webtoon") / "book.cbz", slices)


@pytest.fixture(scope="module")
def found(fast, book):
    return list(fast.detect_book(book, "ltr"))


def links(pages):
    return [[frame.link for frame in page.frames] for page in pages]


def assert_whole_views(pages):
    views = [(y0 + page.strip_top, y1 + page.strip_top) for page in pages for _, y0, _, y1 in page.views()]
    assert np.allclose(views, SPANS, atol=5)


def test_a_cut_frame_is_one_view_and_one_crop(found, book, strip, cli):
    assert_whole_views(found)
    status, output, errors = cli("detect", book, "--direction", "ltr", "--crops", "crops", "--overlay", "look")
    assert (status, links(pages_in(output))) == (0, PARTS) and "is read as one strip" in errors
    jsonschema.validate(json.loads(output), json.loads(SCHEMA.read_text()))
    crops = sorted(Path("crops").rglob("*.png/*.png"))
    assert [crop.parent.name for crop in crops] == ["1.png", "1.png", "2.png", "4.png", "5.png", "6.png"]
    longest, (x0, y0, x1, y1) = Image.open(crops[2]).convert("RGB"), map(round, found[1].views()[0])
    assert np.abs(np.subtract(longest, strip.crop((x0, y0 + 500, x1, y1 + 500)), dtype=int)).mean() < 2


def test_slices_that_were_scaled_one_by_one_are_one_strip(slices, tmp_path, cli):
    scaled = [
        (name, encoded(Image.open(io.BytesIO(content)).resize((400 + n % 3, 500))))
        for n, (name, content) in enumerate(slices[:4])
    ]
    status, output, _ = cli("detect", write_folder(tmp_path / "book", scaled), "--direction", "ltr", "--crops", "crops")
    assert (status, links(pages_in(output))) == (0, PARTS[:4]) and len(list(Path("crops").rglob("*.png/*.png"))) == 4


def test_the_flags_decide_in_place_of_the_seams(fast, book, slices, tmp_path, cli):
    pages = pages_in(cli("detect", book, "--no-strip", "--direction", "ltr")[1])
    assert {page.strip_top for page in pages} == {None} and not any(map(any, links(pages)))
    uncut = write_folder(tmp_path / "uncut", slices[4:])
    assert [page.strip_top for page in fast.detect_book(uncut, "ltr")] == [None, None]
    assert [page.strip_top for page in pages_in(cli("detect", uncut, "--strip", "--direction", "ltr")[1])] == [0, 500]


@pytest.mark.parametrize("name", ["json", "coco", "kumiko", "manga109", "cbz", "labelled"])
def test_the_formats_keep_the_links(name, found, tmp_path):
    path = tmp_path / {"manga109": "out.xml", "cbz": "out.cbz", "labelled": "out"}.get(name, "out.json")
    for _ in range(2):  # it is still known as ours
        komawari.write(found, path, name)
    pages = komawari.read_labels(path)
    assert links(pages) == PARTS
    assert_whole_views(pages)


@pytest.mark.slow
def test_an_e_reader_shows_each_frame_once(found, book, cli):
    komawari.write(found, "found.json")
    assert cli("convert", "found.json", "--images", book, "--screen", "400x800", "-o", "screens.cbz")[0] == 0
    with open_books([Path("screens.cbz")]) as screens:
        sheets = [image.pixels() for image in screens.images]
    inked = [np.ptp((sheet.min((1, 2)) < 200).nonzero()) * 800 / len(sheet) for sheet in sheets]
    assert np.allclose(inked, [min(800, (bottom - top) * 400 / 340) for top, bottom in SPANS], atol=15)


@pytest.mark.slow
def test_an_epubs_regions_reach_across_slices(book, cli):
    assert cli("detect", book, "--direction", "ltr", "-o", "book.epub")[0] == 0
    regions = zipfile.ZipFile("book.epub").read("EPUB/regions.xhtml").decode()
    assert "<span>" in regions and regions.count('"panel-group"') == 1
    assert regions.count('"panel"') == len(SPANS) - 1 + 3
    assert_epub_valid("book.epub")


def test_a_corrected_slice_is_linked_to_its_neighbours(fast, book, tmp_path):
    corrected = komawari.Page(400, 500, [box(30, 1, 370, 200), box(30, 300, 370, 499)], name="3.png")
    komawari.write(corrected, tmp_path / "labels", "labelled", images=book)
    pages = list(fast.detect_book(book, "ltr", labels=tmp_path / "labels"))
    assert links(pages)[1:4] == [[1, 2], [2, 3], [3, None]]


def test_a_damaged_slice_is_named_and_ends_its_strip(slices, tmp_path, cli):
    book = write_zip(tmp_path / "book.cbz", [*slices[:4], ("5.png", b"damaged"), slices[5]])
    status, output, errors = cli("detect", book, "--direction", "ltr")
    assert (status, len(complaints(errors))) == (1, 1)
    assert [page.strip_top for page in pages_in(output)] == [0, 500, 1000, 1500, 0]


@pytest.mark.slow
def test_a_reader_may_jump_to_any_slice(book, strip):
    with open_books([book], "ltr") as opened:
        reader, images = SliceReader(opened, FindOptions(for_views=True).load, None), StripImages(opened)
        pages = {number: reader.page(number) for number in (5, 4, 2, 3, 0, 1)}
        assert [len(pages[number].views()) for number in range(6)] == [2, 1, 0, 1, 1, 1]
        uncut = pages[1].uncut
        assert (images.pixels(uncut) == np.asarray(strip)[500 - uncut.offset :][: uncut.page.height]).all()
        assert SliceReader(opened, FindOptions().load, None, strip=False).page(1) is None
