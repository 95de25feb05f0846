"""The `library` command, with real workers."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from helpers import (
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
from comicpage.io.receipts import RECEIPTS
from comicpage.runtime.engines import local_workers
from komawari.library.records import RECORDS, Records
from komawari.library.shelves import find_books
from komawari.models.table import MODELS, checkpoint_path

LEFT, RIGHT = (
    ("ComicInfo.xml", f"<ComicInfo><Manga>{way}</Manga></ComicInfo>".encode()) for way in ("No", "YesAndRightToLeft")
)
PAGE = encoded(draw_page(), "JPEG")
BOOK = zipped([("1.jpg", PAGE), LEFT])
TINY, OTHER = (zipped([("1.png", tile(level)), LEFT]) for level in (255, 250))
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


def summary(out="out"):
    return json.loads(Path(out, "summary.json").read_text())


def done(errors):
    """The books that a run worked on, by its lines of progress."""
    return sorted(line.partition("] ")[2].partition(":")[0] for line in errors.splitlines() if line.startswith("["))


def assert_as_detected(result, output):
    assert json.loads(Path(result).read_text())["pages"] == json.loads(output)["pages"]


@pytest.fixture
def run_here(cli, monkeypatch):
    """Run `library in out` with its worker in this process, which spares a start. Returns its status and errors."""
    monkeypatch.setattr("komawari.library.run.process_workers", lambda count: local_workers(1))
    monkeypatch.setattr("komawari.library.worker.limit_threads", lambda count: None)
    return lambda *flags, books="in", out="out": cli("library", books, out, *flags)[::2]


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
    pictures = []
    books = find_books(tmp_path, lambda folder: folder.name == "skipped", pictures.extend)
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
    assert [str(p.relative_to(tmp_path)) for p in pictures] == ["plain/folder.jpg", "series/1.png", "series/cover.jpg"]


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
        assert_as_detected(Path("out", results[book]["result"]), alone)
    assert (status, len(complaints(errors)), files_in(root)) == (1, 3, before)
    assert [results[book]["direction"] for book in ("a/manga.cbz", "torn.cbz")] == ["rtl", "ltr"]
    assert (summary()["failed"], summary()["incomplete"]) == (["broken.cbz", "empty.cbz"], ["torn.cbz"])
    assert (summary()["most_doubtful"], results["odd.cbz"]["doubtful_pages"]) == (["odd.cbz"], ["noise.png"])
    assert "Books: 8, of which 0 unchanged and 2 failed\nPages: 7\n" in output and "  odd.cbz: 1 of 1" in output

    status, _, errors = cli("library", "in", "out", "--categories", "text,frame")
    assert (status, done(errors), len(complaints(errors))) == (1, ["broken.cbz", "empty.cbz"], 3)
    assert (summary()["pages"], summary()["unchanged"]) == (7, 6)


def test_a_rerun_does_only_what_has_changed(run_here):
    names = ["changed.cbz", "corrected.cbz", "lost.cbz", "touched.cbz"]
    root = write_folder(
        Path("in"), [*((name, TINY) for name in names), ("folder/1.png", tile(255)), (f"folder/{LEFT[0]}", LEFT[1])]
    )

    def run(*flags):
        status, errors = run_here("--format", "cbz", *flags, out="in/out")
        assert status == 0
        return done(errors)

    assert len(run()) == 5
    assert run() == [] and summary("in/out")["books"] == 5
    status = (root / "changed.cbz").stat()
    write_zip(root / "changed.cbz", [("2.png", tile(255)), LEFT])
    os.utime(root / "changed.cbz", ns=(status.st_atime_ns, status.st_mtime_ns))
    corrected = komawari.Page(24, 32, [box(2, 2, 20, 12)], name="1.png")
    komawari.write(corrected, root / "corrected.cbz.labels", "labelled", images=root / "corrected.cbz")
    (root / "out" / "lost.cbz").unlink()
    (root / "touched.cbz").touch()
    write_folder(root, [("folder/2.png", tile(255)), ("new.cbz", TINY)])
    assert run() == ["changed.cbz", "corrected.cbz", "folder", "lost.cbz", "new.cbz"]
    assert_frames(komawari.read_labels(root / "out" / "corrected.cbz")[0], [(2, 2, 20, 12)])
    assert len(run("--direction", "rtl")) == 6
    assert komawari.read_labels(root / "out" / "new.cbz")[0].direction == "rtl"


@pytest.mark.usefixtures("run_here")
def test_a_model_is_known_by_its_content(cli):
    write_folder(Path("in"), [("a.cbz", TINY)])
    model = Path(shutil.copy(checkpoint_path("fast"), "mine.onnx"))
    runs = [done(cli("library", "in", "out", *flags)[2]) for flags in ([], ["--model", model])]
    model.write_bytes(model.read_bytes() + b"\x32\x01x")  # ONNX's doc_string
    assert [*runs, done(cli("library", "in", "out", "--model", model)[2])] == [["a.cbz"], [], ["a.cbz"]]
    model.write_bytes(b"damaged")
    status, _, errors = cli("library", "in", "out", "--model", model)
    assert status == 1 and "not an ONNX model" in errors and not done(errors)


@pytest.mark.usefixtures("run_here")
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
        ((root, "out", "--screen", "600x800", "--format", "coco"), "holds no views"),
        ((root, "out", "--workers", 0), "at least 1"),
        ((root, "out", "--model", "absent"), "no such model"),
        ((root / "a" / "b.cbz", "out"), "no such folder"),
        (("nothing", "out"), "holds no books"),
    ]:
        assert cause in refusal("library", *arguments)
    assert files_in(Path()) == before and not Path("out").exists()


@pytest.mark.usefixtures("run_here")
def test_a_result_replaces_no_book_and_no_foreign_file(cli):
    write_folder(Path(), [("in/a.cbz", BOOK), ("in/in/a.cbz", BOOK), ("a.cbz", b"theirs")])
    status, _, errors = cli("library", "in", ".", "--format", "cbz")
    assert (status, len(complaints(errors)), Path("a.cbz").read_bytes()) == (1, 2, b"theirs")
    assert cli("library", "in", ".", "--format", "cbz", "--force")[0] == 1
    assert (summary(".")["failed"], Path("in/a.cbz").read_bytes()) == (["in/a.cbz"], BOOK)


def test_an_upgrade_does_every_book_again(run_here, monkeypatch):
    write_folder(Path("in"), [("a.cbz", TINY)])
    mine, default = (Path(shutil.copy(checkpoint_path("fast"), name)) for name in ("mine.onnx", "default.onnx"))
    monkeypatch.setitem(MODELS, "fast", replace(MODELS["fast"], weights=default.absolute()))
    assert [done(run_here("--model", mine)[1]) for _ in "12"] == [["a.cbz"], []]
    default.write_bytes(default.read_bytes() + b"\x32\x01x")  # which may be what tells the direction
    assert done(run_here("--model", mine)[1]) == ["a.cbz"]
    monkeypatch.setattr("komawari.library.options.version", lambda name: "99")
    assert done(run_here("--model", mine)[1]) == ["a.cbz"]


def test_after_records_of_version_1_only_the_edited_results_need_force(run_here):
    write_folder(Path("in"), [("edited.cbz", TINY), ("plain.cbz", TINY)])
    run_here()
    shutil.rmtree(Path("out", RECEIPTS))
    for path in Path("out", RECORDS).glob("[!.]*"):
        record = json.loads(path.read_text())
        del record["library"]
        path.write_text(json.dumps(record | {"format_version": 1, "settings": "", "outputs": [*record["outputs"]]}))
    edited = Path("out/edited.json")
    edited.write_text(content := edited.read_text().replace("ltr", "rtl"))
    os.utime(edited, (later := Path("out/summary.json").stat().st_mtime + 0.1, later))
    assert [run_here()[0] for _ in "12"] == [1, 1]
    assert (summary()["failed"], edited.read_text()) == (["edited.cbz"], content)


@pytest.mark.parametrize("name", ["json", "cbz"])
def test_another_librarys_result_is_not_replaced(run_here, name):
    write_folder(Path(), [("in/1.cbz", TINY), ("other/1.cbz", OTHER)])
    run_here("--format", name)
    Path("in").rename("moved")
    assert run_here("--format", name, books="moved") == (0, "")
    before = Path(f"out/1.{name}").stat().st_mtime_ns
    for _ in range(2):
        status, errors = run_here("--format", name, books="other")
        assert status == 1 and "another library" in errors and Path(f"out/1.{name}").stat().st_mtime_ns == before
    assert run_here("--format", name, "--force", books="other")[0] == 0


@pytest.mark.parametrize(
    ("flags", "output"),
    [
        ("", "out/a.json"),
        ("--format cbz", "out/a.cbz"),
        ("--format labelled", "out/a.labelled/annotations.json"),
        ("--overlay look", "look/a/1.png.frames.jpg"),
    ],
)
def test_a_ruined_output_is_written_again(run_here, flags, output):
    write_folder(Path("in"), [("a.cbz", TINY)])
    run_here(*flags.split())
    whole = Path(output).read_bytes()
    for ruined in (b"", *[whole[:-30]] * (not output.endswith(".jpg"))):
        Path(output).write_bytes(ruined)
        status, errors = run_here(*flags.split())
        assert (status, done(errors), Path(output).stat().st_size) == (0, ["a.cbz"], len(whole))


def test_an_edited_result_is_kept(run_here):
    write_folder(Path("in"), [("a.cbz", TINY)])
    run_here()
    result = Path("out/a.json")
    result.write_text(edited := json.dumps(json.loads(result.read_text()), indent=1))
    for flags, expected in (([], 0), (["--order", "columns"], 1)):
        status, errors = run_here(*flags)
        assert (status, result.read_text()) == (expected, edited) and "was changed since" in errors


def test_pictures_in_no_book_are_listed_and_the_longest_names_are_read(run_here, cli):
    long = [f"{'長' * 83}{last}.cbz" for last in "ab"]
    pictures = ["Series/1.png", "Tale/cover.png"]
    pages = [(name, tile(255)) for name in (*pictures, "Series/1/01.png", "Tale/pages/01.png")]
    write_folder(Path("in"), [*pages, *((name, TINY) for name in long)])
    status, output, _ = cli("library", "in", "out", "--format", "labelled", "--direction", "ltr")
    assert (status, summary()["pages"], summary()["passed_over"]) == (0, 4, pictures) and pictures[1] in output
    assert len({result["result"] for result in summary()["results"]}) == 4 and cli("detect", f"in/{long[0]}")[0] == 0


def test_outputs_may_lie_on_another_drive(run_here, monkeypatch):
    def relpath(path, start, real=os.path.relpath):
        if len({Path(each).absolute().relative_to(Path.cwd()).parts[0] for each in (path, start)}) > 1:
            raise ValueError("path is on another mount")  # as on Windows, were each folder here a drive
        return real(path, start)

    write_folder(Path("in"), [("a.cbz", TINY)])
    with monkeypatch.context() as windows:
        windows.setattr(os.path, "relpath", relpath)
        runs = [run_here("--format", "cbz", "--overlay", "look") for _ in "12"]
    assert [(status, done(errors)) for status, errors in runs] == [(0, ["a.cbz"]), (0, [])]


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
    assert_as_detected("out/b.json", cli("detect", "in/b.cbz")[1])


def test_an_edited_summary_needs_force(run_here):
    write_folder(Path("in"), [("a.cbz", TINY)])
    assert run_here()[0] == run_here()[0] == 0
    Path("out/summary.json").write_text(json.dumps(summary() | {"note": "mine"}))
    status, errors = run_here()
    assert status == 1 and "was changed since" in errors and "note" in summary()
    assert run_here("--force")[0] == 0 and "note" not in summary()


def test_sidecars_go_beside_their_books_and_replace_nobodys_file(run_here):
    books = [("s/a.cbz", TINY), ("s/summary.cbz", TINY), ("s/theirs.cbz", TINY), ("s/theirs.json", b"{}")]
    write_folder(Path("in"), [*books, ("s/a/1.png", tile(9)), ("loose/1.png", tile(9))])
    flags = ("--format", "koreader", "--beside", "--direction", "ltr")
    status, errors = run_here(*flags, "--force")
    assert (status, summary()["failed"]) == (1, ["s/theirs.cbz", "s/a"]) and "another program's" in errors
    for name in ("s/a.json", "s/summary.json", "loose.json"):
        assert json.loads(Path("in", name).read_text())["total_pages"] == 1
    assert all(Path("in", name).read_bytes() == content for name, content in books)
    write_folder(Path("in"), [("s/new.cbz", TINY), ("s/a.cbz", zipped([(f"{n}.png", tile(n)) for n in (1, 2)]))])
    assert done(run_here(*flags)[1]) == ["s/a.cbz", "s/new.cbz", "s/theirs.cbz"]
    assert json.loads(Path("in/s/a.json").read_text())["total_pages"] == 2


def test_sidecars_need_no_out_and_other_results_do(run_here, cli, refusal):
    write_folder(Path("in"), [("a.cbz", TINY)])
    assert "name OUT" in refusal("library", "in") and "--format koreader" in refusal("library", "in", "--beside")
    runs = [cli("library", "in", "--format", "koreader", "--beside") for _ in range(2)]
    assert [(status, done(errors)) for status, _, errors in runs] == [(0, ["a.cbz"]), (0, [])]
    assert sorted(path.name for path in Path("in").glob("[!.]*")) == ["a.cbz", "a.json"]


@slow
def test_mokuros_sidecar_goes_beside_its_book_too(run_here):
    write_folder(Path("in"), [("Harbour/Vol 1.5.cbz", TINY)])
    assert run_here("--format", "mokuro", "--beside")[0] == 0
    sidecar = json.loads(Path("in/Harbour/Vol 1.5.mokuro").read_text())
    assert (sidecar["title"], sidecar["volume"], len(sidecar["pages"])) == ("Harbour", "Vol 1.5", 1)
