"""The `library` command, with real workers."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from helpers import (
    FIVE,
    assert_frames,
    box,
    command,
    complaints,
    draw_heap,
    draw_page,
    encoded,
    files_in,
    kill_when,
    listening_while,
    tile,
    wait_for,
    write_folder,
    write_zip,
    zipped,
)

import komawari
from comicpage.books.shelves import find_books
from komawari.library.records import RECORDS, Records
from komawari.models.table import checkpoint_path

LEFT, RIGHT = (
    ("ComicInfo.xml", f"<ComicInfo><Manga>{way}</Manga></ComicInfo>".encode()) for way in ("No", "YesAndRightToLeft")
)
PAGE = encoded(draw_page(), "JPEG")
BOOK = zipped([("1.jpg", PAGE), LEFT])
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """As in a worker, so that `detect` rounds alike."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


def summary(out="out"):
    return json.loads(Path(out, "summary.json").read_text())


def done(errors):
    """The books that a run worked on, by its lines of progress."""
    return sorted(line.partition("] ")[2].partition(":")[0] for line in errors.splitlines() if line.startswith("["))


def test_what_counts_as_a_book(tmp_path):
    page, archive = tile(9), zipped([("1.png", tile(9))])
    write_folder(
        tmp_path,
        [
            *[(f"series/{name}", archive) for name in ("1.CBZ", "2.cbr", "no suffix", "notes.docx", "._1.CBZ")],
            *[(f"series/{name}", page) for name in ("cover.jpg", "1.png", "1.CBZ.labels/images/1.png")],
            ("series/ComicInfo.xml", LEFT[1]),
            *[(f"loose/{name}", page) for name in ("1.png", "extra/1.png", "Thumbs.db", "look/1.png.frames.jpg")],
            ("loose/bonus.pdf", b"%PDF"),
            *[(f"described/{name}", page) for name in ("ch1/1.png", "ch2/1.png")],
            ("described/ComicInfo.xml", RIGHT[1]),
            *[(f"plain/{name}", page) for name in ("folder.jpg", "ch1/1.png", "ch2/cover.png")],
            ("kindle.mobi", b"BOOKMOBI"),
            ("skipped/1.cbz", archive),
            ("described/skipped/1.cbz", archive),
        ],
    )
    books = find_books(tmp_path, lambda folder: folder.name == "skipped")
    assert {str(b.path.relative_to(tmp_path)): [f.name for f in b.files()] for b in books} == {
        "kindle.mobi": ["kindle.mobi"],
        "described": ["1.png", "1.png", "ComicInfo.xml"],
        "loose": ["1.png"],
        "loose/bonus.pdf": ["bonus.pdf"],
        "loose/extra": ["1.png"],
        "plain/ch1": ["1.png"],
        "plain/ch2": ["cover.png"],
        **{f"series/{name}": [name] for name in ("1.CBZ", "2.cbr", "no suffix")},
    }


@slow
def test_each_book_gets_the_result_of_detect_and_a_bad_one_stops_no_other(cli):
    noise = encoded(draw_heap())
    root = write_folder(
        Path("in"),
        [
            ("a/manga.cbz", zipped([("1.jpg", PAGE), ("2.jpg", PAGE), RIGHT])),
            ("a/manga.pdf", encoded(draw_page(), "PDF")),
            ("a/Vol. 2/1.jpg", PAGE),
            ("summary.cbz", BOOK),
            ("odd.cbz", zipped([("noise.png", noise), LEFT])),
            ("torn.cbz", zipped([("1.jpg", PAGE), ("2.jpg", b"damaged"), LEFT])),
            ("broken.cbz", BOOK[:500]),
            ("empty.cbz", zipped([("1.jpg", b"damaged")])),
        ],
    )
    before = files_in(root)
    status, output, errors = cli("library", "in", "out", "--workers", 2, "--categories", "frame,text")
    results = {result["book"]: result for result in summary()["results"]}
    assert {book: result["result"] for book, result in results.items()} == {
        "a/manga.cbz": "a/manga.cbz.json",
        "a/manga.pdf": "a/manga.pdf.json",
        "a/Vol. 2": "a/Vol. 2.json",
        "summary.cbz": "summary.cbz.json",
        "odd.cbz": "odd.json",
        "torn.cbz": "torn.json",
        "broken.cbz": None,
        "empty.cbz": None,
    }
    for book in ("a/manga.cbz", "a/Vol. 2"):
        alone = cli("detect", root / book, "--categories", "frame,text")[1]
        assert Path("out", results[book]["result"]).read_text() == alone
    assert (status, len(complaints(errors)), files_in(root)) == (1, 3, before)
    assert [results[book]["direction"] for book in ("a/manga.cbz", "torn.cbz")] == ["rtl", "ltr"]
    assert (summary()["failed"], summary()["incomplete"]) == (["broken.cbz", "empty.cbz"], ["torn.cbz"])
    assert (summary()["most_doubtful"], results["odd.cbz"]["doubtful_pages"]) == (["odd.cbz"], ["noise.png"])
    assert "Books: 8, of which 0 unchanged and 2 failed\nPages: 7\n" in output and "  odd.cbz: 1 of 1" in output

    status, _, errors = cli("library", "in", "out", "--categories", "text,frame")
    assert (status, done(errors), len(complaints(errors))) == (1, ["broken.cbz", "empty.cbz"], 3)
    assert (summary()["pages"], summary()["unchanged"]) == (7, 6)


@slow
def test_a_rerun_does_only_what_has_changed(cli):
    names = ["changed.cbz", "corrected.cbz", "lost.cbz", "touched.cbz"]
    root = write_folder(
        Path("in"), [*((name, BOOK) for name in names), ("folder/1.jpg", PAGE), (f"folder/{LEFT[0]}", LEFT[1])]
    )

    def run(*flags):
        status, _, errors = cli("library", "in", "in/out", "--format", "cbz", "--workers", 1, *flags)
        assert status == 0
        return done(errors)

    assert len(run()) == 5
    assert run() == [] and summary("in/out")["books"] == 5
    status = (root / "changed.cbz").stat()
    write_zip(root / "changed.cbz", [("2.jpg", PAGE), LEFT])
    os.utime(root / "changed.cbz", ns=(status.st_atime_ns, status.st_mtime_ns))
    corrected = komawari.Page(800, 1140, [box(*FIVE[0])], name="1.jpg")
    komawari.write(corrected, root / "corrected.cbz.labels", "labelled", images=root / "corrected.cbz")
    (root / "out" / "lost.cbz").unlink()
    (root / "touched.cbz").touch()
    write_folder(root, [("folder/2.jpg", PAGE), ("new.cbz", BOOK)])
    assert run() == ["changed.cbz", "corrected.cbz", "folder", "lost.cbz", "new.cbz"]
    assert_frames(komawari.read_labels(root / "out" / "corrected.cbz")[0], FIVE[:1])
    assert len(run("--direction", "rtl")) == 6
    assert komawari.read_labels(root / "out" / "new.cbz")[0].direction == "rtl"


@slow
def test_a_model_is_known_by_its_content(cli):
    write_folder(Path("in"), [("a.cbz", BOOK)])
    model = Path(shutil.copy(checkpoint_path("fast"), "mine.onnx"))
    runs = [done(cli("library", "in", "out", *flags)[2]) for flags in ([], ["--model", model])]
    model.write_bytes(model.read_bytes() + b"\x32\x01x")  # ONNX's doc_string
    assert [*runs, done(cli("library", "in", "out", "--model", model)[2])] == [["a.cbz"], [], ["a.cbz"]]
    model.write_bytes(b"damaged")
    status, _, errors = cli("library", "in", "out", "--model", model)
    assert status == 1 and "not an ONNX model" in errors and not done(errors)


@slow
def test_pictures_and_data_sets_go_into_the_same_tree(cli):
    write_folder(Path("in"), [("a/b.cbz", BOOK), ("1.jpg", PAGE), LEFT])
    flags = ("--format", "yolo", "--crops", "in/out/crops", "--overlay", "look")
    assert cli("library", "in", "in/out", *flags)[0] == 0
    for path in (
        "in/out/a/b.yolo/data.yaml",
        "in/out/in.yolo/data.yaml",
        "in/out/crops/a/b/1.jpg/05.png",
        "look/in/1.jpg.frames.jpg",
    ):
        assert Path(path).is_file()
    shutil.rmtree("look/a")
    assert done(cli("library", "in", "in/out", *flags)[2]) == ["a/b.cbz"]
    assert "in/out: is passed over" in cli("library", "in", "other")[2] and summary("other")["books"] == 2


def test_nothing_is_written_among_the_books(refusal):
    root = write_folder(Path("in"), [("a/b.cbz", BOOK)])
    write_folder(Path("theirs"), [("summary.json", b"{}")])
    Path("nothing").mkdir()
    before = files_in(Path())
    for arguments, cause in [
        ((root, root), "the library itself"),
        ((root, root / "a", "--force"), "already exists"),
        ((root, "out", "--crops", root / "crops"), "among the books"),
        ((root, "theirs"), "did not write it"),
        ((root, "out", "--screen", "600x800"), "--format"),
        ((root, "out", "--workers", 0), "at least 1"),
        ((root, "out", "--model", "absent"), "no such model"),
        ((root / "a" / "b.cbz", "out"), "no such folder"),
        (("nothing", "out"), "holds no books"),
    ]:
        assert cause in refusal("library", *arguments)
    assert files_in(Path()) == before and not Path("out").exists()


@slow
def test_a_result_replaces_no_book_and_no_foreign_file(cli):
    write_folder(Path(), [("in/a.cbz", BOOK), ("in/in/a.cbz", BOOK), ("a.cbz", b"theirs")])
    status, _, errors = cli("library", "in", ".", "--format", "cbz")
    assert (status, len(complaints(errors)), Path("a.cbz").read_bytes()) == (1, 2, b"theirs")
    assert cli("library", "in", ".", "--format", "cbz", "--force")[0] == 1
    assert (summary(".")["failed"], Path("in/a.cbz").read_bytes()) == (["in/a.cbz"], BOOK)


def long_book(pages):
    return zipped([*((f"{number}.jpg", PAGE) for number in range(pages)), LEFT])


@slow
def test_a_killed_run_goes_on(cli):
    write_folder(Path("in"), [(f"{pages}.cbz", long_book(pages)) for pages in (6, 5, 4)])
    kill_when(lambda: len(list(Path("out", RECORDS).glob("[!.]*"))) == 2, "library", "in", "out", "--workers", 1)
    status, _, errors = cli("library", "in", "out", "--workers", 1)
    assert (status, done(errors), summary()["pages"]) == (0, ["4.cbz", "5.cbz"], 15)


@slow
def test_a_book_that_kills_its_workers_stops_no_other(tmp_path):
    write_folder(tmp_path / "in", [("fatal.cbz", long_book(40)), ("1.cbz", long_book(3)), ("2.cbz", BOOK)])
    records, attempts = Records(tmp_path / "out", ""), set()

    def begun_anew():
        seen = len(attempts)
        attempts.update(record.attempt for record in [records.read("fatal.json")] if record)
        return len(attempts) > seen

    with psutil.Popen(
        command("library", tmp_path / "in", tmp_path / "out", "--workers", 2), stderr=subprocess.PIPE
    ) as run:
        for _ in range(2):
            wait_for(begun_anew, run)
            for child in run.children():
                with suppress(psutil.Error):
                    if "spawn_main" in " ".join(child.cmdline()):
                        child.send_signal(signal.SIGKILL)
        assert b"fatal.cbz: its worker died twice" in run.communicate()[1]
    assert (summary(tmp_path / "out")["failed"], summary(tmp_path / "out")["pages"]) == (["fatal.cbz"], 4)


@slow
def test_ray_gives_the_same_results_and_stays_on_this_machine(cli):
    write_folder(Path("in"), [("a.cbz", BOOK), ("b.cbz", long_book(2))])
    assert listening_while("library", "in", "out", "--engine", "ray", "--workers", 2) == {"127.0.0.1"}
    assert Path("out/b.json").read_text() == cli("detect", "in/b.cbz")[1]
