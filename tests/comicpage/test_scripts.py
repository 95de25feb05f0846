"""Who says what, in transcripts, mokuro files and EPUB."""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import assert_epub_valid, encoded, write_zip
from lxml import etree
from PIL import Image

from comicpage.formats.packed import shard_labels, to_record
from comicpage.formats.results import to_json
from comicpage.geometry import box_corners
from comicpage.page import Box, Frame, Line, Page
from comicpage.script import fitted_lines

COLUMNS = tuple(
    Line([(x, 20), (x, 120), (x - 30, 120), (x - 30, 20)], string) for x, string in ((380, "こんにち"), (350, "は"))
)


def text(top, string=None, **fields):
    return Box("text", (20, top, 200, top + 20), text=string, **fields)


@pytest.fixture
def convert(cli, tmp_path):
    """Converts one page of two frames, with some texts."""

    def run(texts, *flags):
        frames = [Frame(box_corners((0, top, 400, top + 290))) for top in (0, 300)]
        Path("found.json").write_text(json.dumps(to_json([Page(400, 600, frames, texts, name="ch/1.png")])))
        Path("Harbour").mkdir(exist_ok=True)
        write_zip(tmp_path / "Harbour" / "Vol 1.cbz", [("ch/1.png", encoded(Image.new("L", (400, 600), 255)))])
        status, output, errors = cli("convert", "found.json", "--images", "Harbour/Vol 1.cbz", *flags)
        assert status == 0, errors
        return output

    return run


SCENE = [
    text(10, "HOTEL", kind="other"),
    text(40, "LATER.", kind="caption"),
    text(70, "WHO?", kind="speech", character="7"),
    text(100, "ME.", character="2"),
    text(130, unread="illegible", character="7"),
    text(160, "QUIET!", kind="speech"),
    text(190),
    text(310, "[caption] <b>", character="Ann\n& Bo"),
    text(340, "YES.", character="9"),
]


def test_a_transcript_shows_turns_and_keeps_signs_apart(convert):
    assert convert(SCENE, "--format", "transcript").splitlines()[3:] == [
        "  Frame 1",
        "    [caption] LATER.",
        "    [speaker 1] WHO?",
        "    [speaker 2] ME.",
        "    [speaker 1] [unread]",
        "    [speaker unknown] QUIET!",
        "  Frame 2",
        "    [Ann & Bo] \\[caption] <b>",
        "    [speaker 2] YES.",
        "  Signs and titles",
        "    HOTEL",
    ]


def test_speech_from_outside_a_frame_is_marked_once_any_speaker_is_known(convert):
    shout, answer = text(10, "HEY!", kind="speech"), text(310, "YES?", kind="speech")
    assert "[" not in convert([shout, answer], "--format", "transcript")
    lines = convert([shout, replace(answer, character="0")], "--format", "transcript").splitlines()
    assert lines[4::2] == ["    [speaker unknown] HEY!", "    [speaker 1] YES?"]


NAME = 'Ann "A" ?> <i>&%41'
PROOFREAD = [
    text(70, "<b>FIRST</b>", kind="speech", character=NAME, frame=0),
    text(310, "SECOND", kind="caption", frame=1),
    text(40, "THIRD", kind="speech", character="3", frame=0),
    text(10, "HOTEL", kind="other", frame=0),
]


def test_labels_that_name_no_frames_are_put_in_order(convert):
    unordered = [replace(box, frame=None, kind=None, character=None) for box in PROOFREAD]
    lines = convert(unordered, "--format", "transcript").splitlines()
    assert [line.strip() for line in lines[3:]] == ["Frame 1", "HOTEL", "THIRD", "<b>FIRST</b>", "Frame 2", "SECOND"]


@pytest.mark.parametrize("flags", [(), ("--direction", "rtl")])
def test_a_corrected_order_and_names_reach_each_format(convert, cli, flags):
    texts = sorted(PROOFREAD, key=lambda box: box.frame) if flags else PROOFREAD  # turning puts them frame by frame
    story = [box.text for box in texts if box.kind != "other"]
    script = [line.split("] ")[-1] for line in convert(PROOFREAD, "--format", "transcript", *flags).splitlines()]
    assert [line for line in script if line in story] == story
    blocks = json.loads(convert(PROOFREAD, "--format", "mokuro", *flags))["pages"][0]["blocks"]
    assert [(b["lines"][0], b["kind"]) for b in blocks] == [(box.text, box.kind) for box in texts]
    assert [block["character"] for block in blocks if "character" in block] == [NAME]
    convert(PROOFREAD, "-o", "book.epub", *flags)
    assert [p.text for p in part("p1.xhtml").iter("{*}p")] == [f"{NAME}: {story[0]}", *story[1:], "HOTEL"]
    for name, written in (("a.cbz", "cbz"), ("a.json", "coco"), ("b.json", "json")):
        convert(PROOFREAD, "--format", written, "-o", name, *flags)
        boxes = json.loads(cli("convert", name)[1])["pages"][0]["boxes"]
        assert [(b["text"], b["kind"]) for b in boxes] == [(box.text, box.kind) for box in texts]
        assert boxes[0]["character"] == NAME
    (page,) = shard_labels(Path("a.tar"), [to_record(Page(400, 600, [], texts), "")], [bytes], None).pages
    assert page.boxes == texts


@pytest.mark.parametrize(
    ("read", "typed", "expected"),
    [
        (("こんにち", "わ世界"), "こんにちは世界", ["こんにち", "は世界"]),
        (("WHO S", "THERE", "x"), "WHO'S THERE", ["WHO'S", "THERE"]),
        (("ELLO MY", "FR1END"), "HELLO, MY\nFRIEND", ["HELLO, MY", "FRIEND"]),
        (("HELLO",), "こんにちは", []),
    ],
)
def test_a_corrected_string_is_shared_out_among_its_lines(read, typed, expected):
    lines = tuple(Line(COLUMNS[0].corners, string) for string in read)
    assert [line.text for line in fitted_lines(text(0, typed, lines=lines))] == expected


def test_mokuro_has_each_lines_outline(convert):
    read = Box("text", (300, 10, 390, 130), text="こんにちは", lines=COLUMNS)
    corrected = Box("text", (20, 310, 200, 330), text="HELLO", lines=COLUMNS)
    convert([read, corrected, text(400, unread="unknown_script")], "-o", "a.mokuro")
    volume = json.loads(Path("a.mokuro").read_text("utf-8"))
    (page,) = volume["pages"]
    assert (volume["title"], volume["volume"], page["img_path"], page["img_width"]) == (
        "Harbour",
        "Vol 1",
        "ch/1.png",
        400,
    )
    first, second, third = page["blocks"]
    assert first.pop("lines_coords")[0] == [[350, 20], [380, 20], [380, 120], [350, 120]]
    assert first == {"box": [320, 20, 380, 120], "vertical": True, "font_size": 24, "lines": ["こんにち", "は"]}
    assert (second["box"], second["lines"], second["vertical"]) == ([20, 310, 200, 330], ["HELLO"], False)
    assert third["lines"] == ["[unread: unknown script]"]
    again = json.loads(convert([], "--format", "mokuro"))
    assert again["title_uuid"] == volume["title_uuid"] != volume["volume_uuid"] == again["volume_uuid"]


def part(name):
    return etree.fromstring(zipfile.ZipFile("book.epub").read(f"EPUB/{name}"))


def stated(name):
    return [meta.text for meta in part("book.opf").iter("{*}meta") if meta.get("property") == f"schema:{name}"]


def test_an_epub_has_the_words_frame_by_frame(convert):
    convert(SCENE, "-o", "book.epub", "--language", "pt_BR")
    sheet = part("p1.xhtml")
    assert sheet.get("lang") == part("book.opf").findtext("*/{*}language") == "pt-BR"
    assert [(each.get("aria-label"), [p.text for p in each]) for each in sheet.iter("{*}section", "{*}aside")] == [
        ("Frame 1", ["LATER.", "WHO?", "ME.", "[unread]", "QUIET!"]),
        ("Frame 2", ["Ann\n& Bo: [caption] <b>", "YES."]),
        ("Signs and titles", ["HOTEL"]),
    ]
    assert [(a.text, a.get("href")) for a in part("toc.xhtml").findall("*/*[@role='doc-pagelist']//{*}a")] == [
        ("1", "p1.xhtml")
    ]
    assert (stated("accessMode"), stated("accessModeSufficient")) == (["visual", "textual"], ["visual"])
    assert "7 of the 9 texts" in stated("accessibilitySummary")[0]


def test_an_epub_without_strings_claims_no_text(convert):
    convert([text(10)], "-o", "book.epub")
    assert stated("accessMode") == ["visual"] and "readingOrder" not in stated("accessibilityFeature")


def test_a_language_is_a_tag_and_for_an_epub(refusal):
    assert "such as en" in refusal("convert", "found.json", "-o", "book.epub", "--language", "English, mostly")
    assert "is for an EPUB" in refusal("convert", "found.json", "--language", "en")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("epubcheck"), reason="needs epubcheck")
def test_epubcheck_passes_an_epub_with_words(convert):
    convert(SCENE, "-o", "book.epub", "--language", "ja")
    assert_epub_valid("book.epub")
