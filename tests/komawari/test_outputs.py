"""No output costs the user a file, or a book its metadata."""

import errno
import json
import os
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
import yaml
from helpers import (
    box,
    command,
    complaints,
    draw_page,
    encoded,
    files_in,
    names_in,
    pages_in,
    tile,
    write_folder,
    write_zip,
    zipped,
)
from lxml import etree
from PIL import Image

from comicpage import Box, Frame, Page
from comicpage.formats.registry import WRITABLE, Output
from comicpage.formats.results import to_json
from comicpage.io.receipts import RECEIPTS

NAMES = ["b/1.png", "b/2.png", "c/1.png"]
INFO = "<ComicInfo><Title>Rain</Title><Writer>A, B</Writer><LanguageISO>ja</LanguageISO><Pages/></ComicInfo>"
ACBF = """<?xml-stylesheet href="a.css"?><ACBF xmlns="http://www.acbf.info/xml/acbf/1.1"><!-- keep -->
<meta-data><book-info><author><first-name>Ann</first-name></author><book-title>Rain</book-title>
<coverpage><image href="b/1.png"/><frame points="2,2 20,2 20,12 2,12" bgcolor="#102030"/></coverpage>
<languages><text-layer lang="de" show="true"/></languages></book-info></meta-data>
<body><page><title>Two</title><image href="c/1.png"/>
<text-layer lang="de"><text-area points="1,1 9,1 9,9"><p>So <strong>nass</strong></p></text-area></text-layer>
<frame points="0,0 9,0 9,9"/><jump page="1" points="0,0 5,0 5,5"/></page></body></ACBF>"""
CONVERT = ("convert", "found.json", "--images", "book.cbz")


def write_found(folder, pages=None):
    pages = pages or [Page(24, 32, [box(2, 2, 20, 12), box(2, 16, 20, 30)], name=name) for name in NAMES]
    (folder / "found.json").write_text(json.dumps(to_json(pages)))


def write_book(folder, *others):
    return write_zip(folder / "book.cbz", [*((name, tile(level)) for level, name in enumerate(NAMES)), *others])


def entries_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    write_found(tmp_path)
    write_book(tmp_path)


@pytest.mark.parametrize("name", WRITABLE)
def test_only_our_own_output_is_replaced_without_force(cli, refusal, tmp_path, name):
    arguments = (*CONVERT, "--format", name, "-o", "out", *["--screen=100x100"] * (name == "pdf"))
    theirs = tmp_path / ("out/images/mine.txt" if WRITABLE[name].output is Output.FOLDER else "out")
    assert cli(*arguments)[0] == cli(*arguments)[0] == 0
    for content in (b'{"pages": []}', zipped([("1.png", tile(0))])):
        theirs.write_bytes(content)
        assert "--force" in refusal(*arguments) and theirs.read_bytes() == content
    assert cli(*arguments, "--force")[0] == cli(*arguments)[0] == 0


def test_a_data_set_is_replaced_whole_unless_it_was_edited(cli, refusal, tmp_path):
    assert (
        cli(*CONVERT, "--format", "yolo", "-o", "out")[0] == cli(*CONVERT, "--format", "labelled", "-o", "out")[0] == 0
    )
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["annotations.json", "images"]
    write_folder(tmp_path / "out", [("annotations.json", b"corrected")])
    assert "annotations.json" in refusal(*CONVERT, "--format", "labelled", "-o", "out")
    write_folder(tmp_path / "out", [("notes.txt", b"mine")])
    assert cli(*CONVERT, "--format", "yolo", "-o", "out", "--force")[0] == 0
    assert (tmp_path / "out" / "notes.txt").read_bytes() == b"mine"
    assert "holds the input" in refusal(*CONVERT, "--format", "yolo", "-o", ".", "--force")
    assert "one of the inputs" in refusal(*CONVERT, "-o", "book.cbz", "--force")


def test_replacing_follows_a_link_and_keeps_the_mode(cli, tmp_path):
    (tmp_path / "real.json").touch(0o640)
    (tmp_path / "link.json").symlink_to("real.json")
    assert cli(*CONVERT, "-o", "link.json")[0] == 0
    assert (tmp_path / "link.json").is_symlink() and names_in((tmp_path / "real.json").read_text()) == NAMES
    assert (tmp_path / "real.json").stat().st_mode & 0o777 == 0o640


def test_a_pipe_stays_a_pipe(cli, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert cli(*CONVERT, "-o", "pipe")[0] == 0 and names_in(reader.read()) == NAMES


def test_an_output_inside_the_input_folder_is_not_read_by_the_next_run(cli, tmp_path):
    write_folder(tmp_path / "scans", [("1.png", tile(255))])
    assert cli("detect", "scans", "-o", "scans/out.cbz")[0] == cli("detect", "scans", "-o", "scans/out.cbz")[0] == 0
    assert list(entries_of(tmp_path / "scans" / "out.cbz")) == ["0001.png", "ComicInfo.xml", "frames.acbf"]


def test_pictures_leave_a_users_files_alone_and_never_cost_the_results(cli, tmp_path):
    arguments = (*CONVERT, "--crops", "out", "--overlay", "out", "-o", "out.json")
    assert cli(*arguments)[0] == 0
    Image.open(tmp_path / "out/b/1.png/01.png").rotate(5).save(tmp_path / "out/b/1.png/01.png")
    write_folder(
        tmp_path / "out",
        [("b/1.png/07.png", (tmp_path / "out/b/1.png/02.png").read_bytes()), ("b/2.png.frames.jpg", tile(0))],
    )
    (tmp_path / "out/c/1.png.frames.jpg").unlink()
    (tmp_path / "out/c/1.png.frames.jpg").mkdir()
    before = files_in(tmp_path / "out")
    write_found(tmp_path, [Page(24, 32, [box(2, 2, 9, 9)], name=name) for name in NAMES])
    status, _, errors = cli(*arguments)
    named = [line.split(": ")[1] for line in complaints(errors)]
    assert status == 1 and named == ["out/b/1.png/01.png", "out/b/2.png.frames.jpg", "out/c/1.png.frames.jpg"]
    after = files_in(tmp_path / "out")
    same = sorted(path.as_posix() for path in before if after.get(path) == before[path])
    assert same == ["b/1.png/01.png", "b/1.png/07.png", "b/2.png.frames.jpg"] and len(after) == len(before) - 3
    assert [len(page.frames) for page in pages_in((tmp_path / "out.json").read_text())] == [1, 1, 1]


def test_a_strip_too_long_for_jpeg_gets_a_smaller_overlay(cli, tmp_path):
    write_zip(tmp_path / "book.cbz", [("1.png", encoded(Image.new("L", (20, 130_000))))])
    write_found(tmp_path, [Page(20, 130_000, name="1.png")])
    assert cli(*CONVERT, "--overlay", "out")[0] == 0 and Image.open(tmp_path / "out/1.png.frames.jpg").size == (
        10,
        65_000,
    )


def test_a_copied_cbz_changes_only_in_its_frames(cli, tmp_path):
    path = write_book(tmp_path, ("empty/", ""), ("c/LICENCE", "CC0"), ("ComicInfo.xml", INFO), ("rain.acbf", ACBF))
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = b'{"ComicBookInfo/1.0": {}}'
    assert cli(*CONVERT, "-o", "out.cbz")[0] == 0
    old, new = entries_of(path), entries_of(tmp_path / "out.cbz")
    assert old | {"rain.acbf": None} == new | {"rain.acbf": None}
    assert zipfile.ZipFile(tmp_path / "out.cbz").comment == b'{"ComicBookInfo/1.0": {}}'
    before, after = (etree.fromstring(entries["rain.acbf"]) for entries in (old, new))
    added, last = after.findall("{*}body/{*}page")
    assert added[0].get("href") == "b/2.png" and after.find(".//{*}frame").get("bgcolor") == "#102030"
    assert [etree.QName(child).localname for child in last] == [
        "title",
        "image",
        "text-layer",
        "frame",
        "frame",
        "jump",
    ]
    added.getparent().remove(added)
    for root in (before, after):
        etree.strip_elements(root, "{*}frame")
    assert etree.tostring(before.getroottree()) == etree.tostring(after.getroottree())
    assert [(page.name, len(page.frames)) for page in pages_in(cli("convert", "out.cbz")[1])] == [(n, 2) for n in NAMES]
    assert cli("convert", "out.cbz", "-o", "again.cbz")[0] == 0 and entries_of(tmp_path / "again.cbz") == new


def test_a_direction_takes_its_place_in_comic_info(cli, tmp_path):
    write_book(tmp_path, ("ComicInfo.xml", INFO))
    assert cli(*CONVERT, "--direction", "rtl", "-o", "out.cbz")[0] == 0
    expected = INFO.replace("<Pages/>", "<Manga>YesAndRightToLeft</Manga><Pages/>")
    assert entries_of(tmp_path / "out.cbz")["ComicInfo.xml"].decode().endswith(expected)


def test_a_folders_acbf_follows_its_images_into_a_new_cbz(cli, tmp_path):
    write_folder(tmp_path / "scans", [("b/1.png", tile(0)), ("c/1.png", tile(1)), ("rain.acbf", ACBF.encode())])
    assert cli("convert", "scans/rain.acbf", "-o", "out.cbz")[0] == 0
    expected = ACBF.replace("b/1.png", "0001.png").replace("c/1.png", "0002.png")
    assert entries_of(tmp_path / "out.cbz")["rain.acbf"].decode().endswith(expected)


def test_an_epub_carries_metadata_strings_views_and_unlabelled_pages(cli, tmp_path):
    write_book(tmp_path, ("ComicInfo.xml", INFO))
    frames = [box(0, 0, 12, 8), Frame([(0, 16), (24, 16), (6, 32)])]
    write_found(tmp_path, [Page(24, 32, frames, [Box("text", (3, 2, 6, 6), text="<b>雨 & 風")], name="b/2.png")])
    assert cli(*CONVERT, "-o", "out.epub")[0] == 0
    entries = entries_of(tmp_path / "out.epub")
    package, regions, sheet = (
        etree.fromstring(entries[f"EPUB/{n}"]) for n in ("book.opf", "regions.xhtml", "p2.xhtml")
    )
    assert [e.text for e in package.iter("{*}title", "{*}creator", "{*}language")] == ["Rain", "A", "B", "ja"]
    assert [link.get("href") for link in regions.iter("{*}a")] == [
        "p1.xhtml#xywh=percent:0.00,0.00,100.00,100.00",
        "p2.xhtml#xywh=percent:0.00,0.00,50.00,25.00",
        "p2.xhtml#xywh=percent:12.50,6.25,12.50,12.50",
        "p2.xhtml#xyn=percent:0.00,50.00,100.00,50.00,25.00,100.00",
        "p3.xhtml#xywh=percent:0.00,0.00,100.00,100.00",
    ]
    assert [p.text for p in sheet.iter("{*}p")] == ["<b>雨 & 風"]


@pytest.mark.parametrize("inputs_named", ["all/a.cbz all/b.cbz", "all", "all.zip"])
def test_books_are_joined_only_on_request(cli, refusal, tmp_path, inputs_named):
    books = [(name, zipped([("1.png", tile(255))])) for name in ("a.cbz", "b.cbz")]
    write_folder(tmp_path / "all", books)
    write_zip(tmp_path / "all.zip", books)
    for output in ("out.cbz", "out.epub"):
        assert "would join 2 books" in refusal("detect", *inputs_named.split(), "-o", output)
    assert cli("detect", *inputs_named.split(), "-o", "out.cbz", "--join")[0] == 0
    assert len(names_in(cli("convert", "out.cbz")[1])) == 2


def test_data_sets_suit_their_importers(cli, tmp_path):
    write_found(tmp_path, [Page(24, 32, [box(0, 0, 9, 9)], [Box("face", (1, 1, 5, 5))], name=name) for name in NAMES])
    records = json.loads(cli(*CONVERT, "--format", "coco")[1])["annotations"]
    assert [record["segmentation"] for record in records] == [[[0, 0, 9, 0, 9, 9, 0, 9]], []] * 3
    assert cli(*CONVERT, "--format", "yolo", "-o", "out")[0] == 0
    settings = yaml.safe_load((tmp_path / "out" / "data.yaml").read_text())
    splits = [sorted(map(str, files_in(tmp_path / "out" / settings[split]))) for split in ("train", "val")]
    assert splits == [NAMES[:2], NAMES[2:]]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("name", ["epub", "yolo"])
def test_a_stopped_run_leaves_no_traceback_and_its_rerun_no_scratch(cli, tmp_path, stop, name):
    page = encoded(draw_page(), "WEBP")  # which is slow to write, since it is encoded anew
    write_zip(tmp_path / "book.cbz", [(f"{number}.webp", page) for number in range(30)])
    write_found(tmp_path, [Page(800, 1140, name=f"{number}.webp") for number in range(30)])
    arguments = (*CONVERT, "--format", name, "-o", "out")
    with subprocess.Popen(
        command(*arguments), stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        while not any(tmp_path.glob(".*.partial")):
            assert run.poll() is None, "it ended before it could be stopped"
            time.sleep(0.002)
        run.send_signal(stop)
        assert run.communicate()[1] == b"" and run.returncode in (130, -signal.SIGKILL)
    assert any(tmp_path.glob(".*.partial")) == (stop == signal.SIGKILL) and not (tmp_path / "out").exists()
    assert cli(*arguments)[0] == 0 and not any(tmp_path.glob(".*.partial"))


@pytest.mark.parametrize("name", [name for name, row in WRITABLE.items() if row.output is not Output.FOLDER])
def test_an_edited_output_needs_force_and_an_emptied_one_does_not(cli, refusal, tmp_path, name):
    arguments, out = (
        (*CONVERT, "--format", name, "-o", "out", *["--screen=100x100"] * (name == "pdf")),
        tmp_path / "out",
    )
    assert cli(*arguments)[0] == 0
    whole = out.read_bytes()
    for edited in (whole + b"a note\n", whole.replace(b"1", b"7", 1)):
        out.write_bytes(edited)
        assert "was changed since" in refusal(*arguments) and out.read_bytes() == edited
    for ruined in (b"", *[whole[:-40]] * (name in ("json", "coco", "kumiko", "cbz", "epub"))):
        out.write_bytes(ruined)
        assert cli(*arguments)[0] == 0 and out.stat().st_size > len(ruined)


@pytest.mark.parametrize("output", ["out.cbz", "set --format labelled"])
def test_the_last_copy_of_a_book_needs_force(cli, refusal, tmp_path, output):
    def arguments(book):
        return "convert", "found.json", "--images", book, "-o", *output.split()

    write_zip(tmp_path / "other.cbz", [*((name, tile(9)) for name in NAMES), ("notes.txt", "another book")])
    assert cli(*arguments("other.cbz"))[0] == cli(*arguments("book.cbz"))[0] == 0
    (tmp_path / "book.cbz").rename("moved.cbz")
    assert "last copy of" in refusal(*arguments("other.cbz"))
    assert cli(*arguments("moved.cbz"))[0] == 0


def test_a_guided_book_of_other_pages_is_an_input_like_any_other(cli, refusal, tmp_path):
    write_folder(tmp_path / "series", [("v2.cbz", zipped([("1.png", tile(255))]))])
    assert cli(*CONVERT, "-o", "series/v1.cbz")[0] == 0
    before = files_in(tmp_path)
    assert "one of the inputs" in refusal("detect", "series", "-o", "series/v1.cbz", "--join", "--force")
    assert files_in(tmp_path) == before and len(names_in(cli("detect", "series", "--direction", "ltr")[1])) == 4


def test_no_copy_of_a_folders_pages_is_read_with_them(cli, tmp_path):
    write_folder(tmp_path / "scans", [(name, tile(level)) for level, name in enumerate(NAMES)])
    for output in ("b/guided.cbz", "screens.pdf --screen 100x100", "made/set --format yolo"):
        assert cli("convert", "found.json", "--images", "scans", "-o", *f"scans/{output}".split())[0] == 0
    (tmp_path / "scans").rename("moved")
    (tmp_path / "moved" / NAMES[0]).unlink()
    status, output, errors = cli("detect", "moved", "--direction", "ltr")
    assert (status, names_in(output), errors.count("is passed over")) == (0, NAMES[1:], 3)
    write_zip(tmp_path / "moved/b/guided.cbz", [("new.png", tile(9))])
    assert "b/guided.cbz/new.png" in names_in(cli("detect", "moved", "--direction", "ltr")[1])


def test_a_line_says_when_a_books_own_frames_are_replaced(cli, tmp_path):
    write_book(tmp_path, ("rain.acbf", ACBF))
    assert "rain.acbf: its own frames on 2 pages are replaced" in cli(*CONVERT, "-o", "out.cbz")[2]
    assert cli("convert", "book.cbz", "-o", "out.cbz")[::2] == (0, "")


def test_a_data_set_may_be_the_top_of_another_drive(cli, tmp_path, monkeypatch):
    (drive := tmp_path / "drive").mkdir()
    rename = Path.rename

    def within_one_drive(source, target):
        if source.is_relative_to(drive) != target.is_relative_to(drive):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", within_one_drive)
    assert [cli(*CONVERT, "--format", "labelled", "-o", drive)[0] for _ in "12"] == [0, 0]
    assert sorted(path.name for path in drive.iterdir()) == [".komawari.json", "annotations.json", "images"]


def test_a_receipt_that_cannot_be_written_costs_no_output_and_no_other_file(cli, tmp_path):
    write_folder(tmp_path, [(f"closed/{RECEIPTS}", b""), ("mine.txt", b"mine")])
    assert cli(*CONVERT, "-o", "closed/out.json")[0] == cli(*CONVERT, "--format", "yolo", "-o", "closed/set")[0] == 0
    assert cli(*CONVERT, "-o", "out.json")[0] == 0
    (receipt,) = (tmp_path / RECEIPTS).iterdir()
    receipt.unlink()
    receipt.symlink_to(tmp_path / "mine.txt")
    assert cli(*CONVERT, "-o", "out.json", "--force")[0] == 0 and (tmp_path / "mine.txt").read_bytes() == b"mine"


@pytest.mark.parametrize("picture", ["look/b/1.png.frames.jpg", "crops/b/1.png/01.png"])
def test_an_edited_picture_that_keeps_its_exif_needs_force(cli, picture):
    arguments = (*CONVERT, "--overlay", "look", "--crops", "crops")
    assert cli(*arguments)[0] == cli(*arguments)[0] == 0
    with Image.open(picture) as image:
        image.paste("red", (0, 0, 8, 8))
        image.save(picture, exif=image.getexif())
    edited = Path(picture).read_bytes()
    assert cli(*arguments)[0] == 1 and Path(picture).read_bytes() == edited
    assert cli(*arguments, "--force")[0] == 0 and Path(picture).read_bytes() != edited
