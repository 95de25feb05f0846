import json
import os
import struct
import subprocess
import zipfile
import zlib

import numpy as np
import pytest
from helpers import (
    FIVE,
    assert_frames,
    command,
    complaints,
    draw_balloon,
    draw_page,
    encoded,
    names_in,
    pages_in,
    write_folder,
    write_zip,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from comicpage.books.loader import open_books
from comicpage.io.names import file_names

PAGE = encoded(draw_page())
SMALL = encoded(Image.new("RGB", (8, 8)))
MANGA = "<ComicInfo><Title>凧</Title><Manga>YesAndRightToLeft</Manga></ComicInfo>"


def write_rar(path, entries):
    """RAR 4, stored. No free program writes RAR."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    content = b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6))
    for name, data in entries:
        fields = (len(data), len(data), 3, zlib.crc32(data), 0x50210000, 20, 0x30, len(name.encode()), 0o100644)
        content += block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *fields) + name.encode()) + data
    path.write_bytes(content + block(0x7B, 0, b""))
    return path


def write_bzip2(path, entries):
    return write_zip(path, entries, zipfile.ZIP_BZIP2)


@pytest.mark.parametrize("write", [write_zip, write_rar, write_bzip2, write_folder])
def test_natural_order_strays_and_direction(tmp_path, write):
    order = ["Ch 6/2.png", "Ch 6/10.PNG", "Ch 6 (2)/2.png", "ch 10/1.png"]
    strays = ["__MACOSX/Ch 6/._2.png", "Ch 6/._2.png", ".cache/1.png", "Thumbs.db", "notes.txt"]
    entries = [(name, SMALL + name.encode()) for name in reversed(order + strays)]
    path = write(tmp_path / "book.CBR", [*entries, ("comicinfo.xml", MANGA.encode("utf-16"))])
    with open_books([path]) as book:
        assert [image.name for image in book.images] == order
        assert all(image.content() == SMALL + image.name.encode() and image.direction == "rtl" for image in book.images)
    with open_books([path], "ltr") as book:
        assert book.images[0].direction == "ltr"


@pytest.mark.parametrize(
    "names",
    [
        *(
            [cover, "000", "001", "page 2"]
            for cover in ("!cover", "_cover", "Cover", "front_cover", "Tale - Cover", "表紙")
        ),
        ["tale-#0001", "tale-001", "tale-002"],
        ["tale_07_fc", "tale_07_01", "tale_07_02", "tale_07_backcover"],
        ["cover", "cover2", "_00", "01", "02_cover", "p3", "variant cover", "zz_cover", "back cover", "~credits"],
        [
            "cover",
            "Chapter 1/cover",
            "Chapter 1/1",
            "Chapter_2/1",
            "Chapter10/1",
            "Cover Story/1",
            "Covers/1",
            "The Front/1",
        ],
        ["Ch.23_Storm/1", "Ch.23.5_Extra/1", "Ch.24_Calm/1"],
        ["c9 - p1", "c9 - p2", "c9,5 - p1", "c9.6 - p1", "c10 - p1"],
        ["1.2", "1.10", "2.1"],
        ["1", "1a", "1b", "2-3", "4"],
    ],
)
@pytest.mark.parametrize("write", [write_zip, write_folder])
def test_covers_come_first_and_half_chapters_after_whole_ones(tmp_path, write, names):
    with open_books([write(tmp_path / "book", [(f"{name}.png", SMALL) for name in reversed(names)])]) as book:
        assert [image.name.removesuffix(".png") for image in book.images] == names


@pytest.mark.slow
def test_repeated_and_escaping_names_stay_apart_and_inside(cli, tmp_path):
    names = ["a.png", "a.png", "../../up.png", "/root.png", "C:\\drive.png", "./A.PNG"]
    page = encoded(draw_page([(20, 20, 280, 190), (20, 210, 280, 400)], (300, 420)))
    write_zip(tmp_path / "book.cbz", [(name, page) for name in names])
    outputs = ("--crops", "out/deep/crops", "--overlay", "out/deep/overlays", "-o", "out/deep/yolo", "--format", "yolo")
    assert cli("detect", "book.cbz", "--direction", "ltr", *outputs)[0] == 0
    written = [path.relative_to(tmp_path).parts[:3] for path in tmp_path.rglob("*") if path.is_file()]
    counts = {place[-1]: written.count(place) for place in written}
    assert counts == {"book.cbz": 1, ".komawari-outputs": 1, "crops": 12, "overlays": 6, "yolo": 14}
    with open_books([tmp_path / "book.cbz"]) as book:
        assert [image.name for image in book.images] == [
            "A.PNG",
            "a.png",
            "a (2).png",
            "drive.png",
            "root.png",
            "up.png",
        ]


@given(st.lists(st.text("aA./\\: (2)\x00é", max_size=8), max_size=8))
def test_file_names_are_distinct_and_never_leave_their_folder(names):
    files = file_names(names)
    assert len({file.casefold() for file in files}) == len(names)
    assert all(part and not part.startswith(".") and ":" not in part for file in files for part in file.split("/"))


@pytest.mark.parametrize("write", [write_zip, write_rar])
def test_an_unreadable_page_is_named_and_a_blank_one_is_kept(cli, tmp_path, write):
    blank = encoded(Image.new("L", (800, 1140), 255))
    write(tmp_path / "book.cbz", [("1.png", PAGE), ("2.png", PAGE[:900]), ("3.png", blank)])
    status, output, errors = cli("detect", "book.cbz")
    assert status == 1 and [(page.name, len(page.frames)) for page in pages_in(output)] == [("1.png", 5), ("3.png", 0)]
    assert [line.split(": ")[1] for line in complaints(errors)] == ["book.cbz/2.png"]


def test_archives_that_are_cut_short(cli, refusal, tmp_path):
    for write, name in ((write_zip, "book.cbz"), (write_rar, "book.cbr")):
        path = write(tmp_path / name, [("1.png", PAGE), ("2.png", PAGE)])
        path.write_bytes(path.read_bytes()[:-3000])
    assert "book.cbz: the archive is damaged" in refusal("detect", "book.cbz")
    status, output, errors = cli("detect", "book.cbr")
    assert status == 1 and names_in(output) == ["1.png"] and "book.cbr/2.png" in errors


def test_an_oversized_entry_is_refused_unread(refusal, tmp_path):
    with zipfile.ZipFile(tmp_path / "book.cbz", "w") as archive:
        archive.writestr("1.png", PAGE)
        archive.infolist()[0].file_size = 600_000_000
    assert "book.cbz/1.png: is above the limit of 512 MB" in refusal("detect", "book.cbz")


@pytest.mark.slow
def test_without_libarchive_a_cbr_is_read_and_a_cb7_gets_a_hint(tmp_path):
    write_rar(tmp_path / "1.cbr", [("1.png", SMALL)])
    (tmp_path / "2.cb7").write_bytes(b"7z\xbc\xaf\x27\x1c")
    environment = os.environ | {"LIBARCHIVE": str(tmp_path / "none.so")}
    run = subprocess.run(command("detect", tmp_path), env=environment, capture_output=True, text=True)
    (complaint,) = complaints(run.stderr)
    assert names_in(run.stdout) == ["1.cbr/1.png"] and "2.cb7: " in complaint and "install libarchive" in complaint


@pytest.mark.parametrize("name", ["book.pdf", "book.tiff"])
def test_pages_of_a_pdf_or_a_tiff_keep_their_resolution(cli, tmp_path, name):
    draw_page().save(tmp_path / name, save_all=True, append_images=[draw_page(FIVE[:3])], resolution=133)
    first, second = pages_in(cli("detect", name, "--direction", "ltr")[1])
    assert (first.width, first.height) == (800, 1140) and first.name < second.name
    assert_frames(first, FIVE)
    assert_frames(second, FIVE[:3])


@pytest.mark.slow
def test_every_kind_of_image_gives_the_clean_pages_frames_and_size(cli, tmp_path):
    page, turned = draw_page(), Image.Exif()
    turned[0x0112] = 6
    sideways = page.transpose(Image.Transpose.ROTATE_90)
    clear = page.convert("RGBA")
    clear.putalpha(page.convert("L").point(lambda level: 255 * (level < 255)))
    entries = {
        "cmyk.jpg": encoded(page.convert("CMYK"), "JPEG"),
        "1-bit.tif": encoded(page.convert("1", dither=Image.Dither.NONE), "TIFF"),
        "16-bit.png": encoded(Image.fromarray(np.asarray(page.convert("L")).astype(np.uint16) * 257)),
        "palette.gif": encoded(page, "GIF"),
        "clear.webp": encoded(clear, "WEBP"),
        "page.avif": encoded(page, "AVIF", speed=10),
        **{f"turned.{kind}": encoded(sideways, kind, exif=turned) for kind in ("JPEG", "TIFF", "WEBP", "PNG")},
    }
    write_zip(tmp_path / "book.cbz", entries.items())
    pages = pages_in(cli("detect", "book.cbz", "--direction", "ltr", "--no-strip")[1])
    assert len(pages) == len(entries)
    for found in pages:
        assert_frames(found, FIVE)
    with open_books([tmp_path / "book.cbz"]) as book:
        assert {image.size() for image in book.images} == {(800, 1140)}


def test_crops_are_cut_to_their_polygons_and_can_grow_round_a_balloon(cli, tmp_path):
    page = draw_page()
    draw_balloon(ImageDraw.Draw(page), 400, 300, 60)  # it reaches to x = 478
    page.save(tmp_path / "page.png")
    frames = [
        {"corners": [[50, 60], [420, 60], [420, 400], [50, 400]]},
        {"corners": [[50, 424], [750, 424], [50, 720]]},
    ]
    record = {"name": "page.png", "width": 800, "height": 1140, "frames": frames}
    (tmp_path / "found.json").write_text(json.dumps({"format_version": 1, "pages": [record]}))
    assert cli("detect", "page.png", "--crops", "plain")[0] == cli("convert", "found.json", "--crops", "plain")[0] == 0
    assert cli("convert", "found.json", "--crops", "grown", "--grow")[0] == 0
    first, triangle = (np.asarray(Image.open(path)) for path in sorted(tmp_path.glob("plain/page.png/*")))
    assert np.array_equal(first[..., :3], np.asarray(page)[60:400, 50:420]) and first[..., 3].all()
    assert triangle[..., 3].mean() / 255 == pytest.approx(0.5, abs=0.01)
    grown = np.asarray(Image.open(tmp_path / "grown" / "page.png" / "01.png"))
    assert 478 <= 50 + grown.shape[1] < 490 and grown[240, 426, 3] and not grown[60, 426, 3]
