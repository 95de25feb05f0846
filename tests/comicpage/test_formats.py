"""What we write: round trips, and other programs' readers."""

import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import jsonschema
import manga109api
import numpy as np
import pytest
from helpers import assert_epub_valid, draw_page, encoded, write_zip
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from PIL import Image
from pycocotools.coco import COCO

from comicpage import Box, Frame, Page
from comicpage.formats.registry import WRITABLE
from comicpage.formats.results import from_json, to_json
from comicpage.page import CATEGORIES
from komawari.cli.main import main

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "results.schema.json").read_text())
WORDS = st.text("a凧<&\"'=] ", min_size=1, max_size=6).map(lambda text: f"x{text}x")


@st.composite
def labelled_pages(draw, name):
    """Slanted frames, one under the other, so that every format keeps their order."""
    width, wobble = draw(st.integers(120, 200)), st.floats(0, 8)
    frames = [
        Frame([(x + draw(wobble), top + y + draw(wobble)) for x, y in ((2, 0), (100, 0), (100, 50), (2, 50))])
        for top in range(0, 60 * draw(st.integers(0, 3)), 60)
    ]
    boxes = [
        Box(category, (x, 5, x + 20, 30), **{"text" if category == "text" else "character": draw(WORDS)})
        for category, x in zip(draw(st.sets(st.sampled_from(CATEGORIES[1:])).map(sorted)), (5, 35, 65), strict=False)
    ]
    return Page(width, 190, frames, boxes, "rtl", name, CATEGORIES)


def convert(*arguments):
    assert main(["convert", *map(str, arguments)]) == 0


@pytest.mark.parametrize("name", sorted(set(WRITABLE) - {"epub", "pdf", "transcript", "mokuro", "koreader"}))
@settings(max_examples=5)
@given(pages=st.tuples(labelled_pages("1 <&>.png"), labelled_pages("images/頁.png")))
def test_round_trip(name, pages):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        book = write_zip(folder / "book.cbz", [(p.name, encoded(Image.new("L", (p.width, p.height)))) for p in pages])
        (folder / "start.json").write_text(json.dumps(to_json(pages)))
        middle = folder / {"cbz": "middle.cbz", "manga109": "middle.xml"}.get(name, "middle")
        convert(folder / "start.json", "--images", book, "--format", name, "-o", middle)
        convert(middle, "-o", folder / "end.json")
        content = json.loads((folder / "end.json").read_text())
    jsonschema.validate(content, SCHEMA)
    polygons, exact = name in ("json", "coco", "labelled", "cbz", "yolo-segment"), name in ("json", "coco", "labelled")
    for before, after in zip(pages, from_json(content, Path()), strict=True):
        assert (after.width, after.height) == (before.width, before.height)
        assert after.name == before.name or name in ("manga109-set", "labelled", "yolo", "yolo-segment")
        assert after.direction == "rtl"
        for old, new in zip(before.frames, after.frames, strict=True):
            pair = (old.corners, new.corners) if polygons else (old.bounds, new.bounds)
            assert np.allclose(*pair, atol=0.02 if exact else 0.52)
        kept = {"kumiko": (), "cbz": ("text",)}.get(name, CATEGORIES)
        old_boxes = [box for box in before.boxes if box.category in kept]
        for old, new in zip(old_boxes, sorted(after.boxes, key=lambda box: box.category), strict=True):
            assert new.category == old.category and np.allclose(new.bounds, old.bounds, atol=0.02)
            assert (new.text, new.character) == (old.text, old.character) or name.startswith("yolo")


@pytest.mark.slow
def test_pycocotools_reads_our_coco(cli, pages):
    assert cli("convert", pages, "--format", "coco", "-o", "all.json")[0] == 0
    coco = COCO("all.json")
    assert len(coco.imgs) == 6 and min(coco.anns) == 1
    for record in coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["frame"]))):
        assert coco.annToMask(record).sum() == pytest.approx(record["area"], rel=0.05)


@pytest.mark.slow
def test_manga109api_reads_our_set(cli, pages):
    shard = pages / "shard-00000"
    assert cli("convert", shard, "--format", "manga109-set", "-o", "set")[0] == 0
    parser = manga109api.Parser("set")
    book = parser.get_annotation(*parser.books)
    theirs = [item for page in book["page"] for category in CATEGORIES for item in page[category]]
    ours = json.loads((shard / "annotations.json").read_text())["annotations"]
    assert len({item["@id"] for item in theirs}) == len(ours)
    assert sorted(item["#text"] for item in theirs if "#text" in item) == sorted(a["text"] for a in ours if "text" in a)
    assert {item["@character"] for item in theirs if "@character" in item} == {c["@id"] for c in book["character"]}
    assert Image.open(parser.img_path(*parser.books, 2)).width == book["page"][2]["@width"]


@pytest.fixture
def book(tmp_path):
    entries = [
        ("b/1.jpg", encoded(draw_page().convert("CMYK"), "JPEG")),
        ("b/2.tif", encoded(Image.new("1", (800, 1140), 1), "TIFF")),
        ("b/10.png", encoded(draw_page())),
        ("ComicInfo.xml", b"<ComicInfo><Series>Kite</Series><Manga>YesAndRightToLeft</Manga></ComicInfo>"),
    ]
    write_zip(tmp_path / "<b>&.cbz", entries)
    return dict(entries)


def test_a_cbz_keeps_every_byte_and_puts_the_cover_outside_the_body(cli, book, tmp_path):
    write_zip(tmp_path / "torn.cbz", [*book.items(), ("b/3.png", b"torn")])
    assert cli("detect", "torn.cbz", "-o", "copy.cbz")[0] == 1
    with zipfile.ZipFile(tmp_path / "copy.cbz") as copy:
        *images, info, acbf = map(copy.read, copy.namelist())
        assert copy.namelist()[:4] == ["b/1.jpg", "b/2.tif", "b/3.png", "b/10.png"]
    assert images == [book["b/1.jpg"], book["b/2.tif"], b"torn", book["b/10.png"]] and info == book["ComicInfo.xml"]
    root, space = etree.fromstring(acbf), {None: "http://www.acbf.info/xml/acbf/1.1"}
    assert [len(page.findall("frame", space)) for page in root.findall("body/page", space)] == [0, 0, 5]
    points = root.find("meta-data/book-info/coverpage/frame", space).get("points")
    corners = [[int(value) for value in pair.split(",")] for pair in points.split(" ")]
    assert np.abs(np.subtract(corners, [[438, 60], [750, 60], [750, 400], [438, 400]])).max() < 4


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("epubcheck"), reason="needs epubcheck")
def test_epubcheck_passes_our_epub(cli, book, tmp_path):
    assert cli("detect", "<b>&.cbz", "-o", "found.json")[0] == 0
    found = json.loads((tmp_path / "found.json").read_text())
    for page in found["pages"]:
        page["confidence"] = 1
    found["pages"][2]["frames"][2]["corners"][2][1] -= 60
    found["pages"][2]["boxes"] = [{"category": "text", "bounds": [500, 80, 600, 140], "text": "<b>&", "frame": 0}]
    (tmp_path / "found.json").write_text(json.dumps(found))
    assert cli("convert", "found.json", "--images", "<b>&.cbz", "-o", "book.epub")[0] == 0
    assert_epub_valid("book.epub")
    with zipfile.ZipFile(tmp_path / "book.epub") as epub:
        assert b'page-progression-direction="rtl"' in epub.read("EPUB/book.opf")
        links = [a.get("href") for a in etree.fromstring(epub.read("EPUB/regions.xhtml")).findall("*/*/*/*/{*}a")]
    assert [link[:2] for link in links] == ["p1"] * 5 + ["p2"] + ["p3"] * 5
    assert [link.split("#")[1][:3] for link in links].count("xyn") == 1
    first = [float(value) for value in links[0].split(":")[1].split(",")]
    assert first == pytest.approx([438 / 8, 60 / 11.4, 312 / 8, 340 / 11.4], abs=1)


def test_kumikos_json(cli, book):
    page = json.loads(cli("detect", "<b>&.cbz", "--format", "kumiko")[1])[2]
    assert (page["filename"], page["size"], page["numbering"]) == ("b/10.png", [800, 1140], "rtl")
    assert page["panels"][0] == pytest.approx([438, 60, 312, 340], abs=3)
    assert page["gutters"] == pytest.approx([18, 24], abs=3)


def test_labels_for_other_images_are_refused(cli, refusal, book, tmp_path):
    assert cli("detect", "<b>&.cbz", "-o", "found.json")[0] == 0
    assert "--images" in refusal("convert", "found.json", "-o", "out.epub")
    write_zip(tmp_path / "small.cbz", [("b/1.jpg", encoded(Image.new("L", (80, 114))))])
    assert "labels are for 800x1140" in refusal("convert", "found.json", "--images", "small.cbz", "-o", "out.epub")
    assert "one of the inputs" in refusal("convert", "found.json", "--format", "coco", "-o", "found.json")


@pytest.mark.slow
def test_a_format_is_imported_only_when_it_is_used(tmp_path):
    (tmp_path / "found.json").write_text(json.dumps(to_json([Page(9, 9, name="a.png")])))
    script = "import sys; from komawari.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    arguments = [sys.executable, "-P", "-c", script, "convert", tmp_path / "found.json", "--format", "kumiko"]
    modules = set(subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split())
    assert "comicpage.formats.kumiko" in modules and not modules & {"comicpage.formats.epub", "lxml", "yaml"}
