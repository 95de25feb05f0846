import io
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import (
    FIVE,
    assert_frames,
    command,
    complaints,
    draw_page,
    encoded,
    names_in,
    tile,
    write_folder,
    write_zip,
)

from comicpage.formats.reading import read_label_file

PAGE = encoded(draw_page())


@pytest.fixture
def book(tmp_path):
    for name in ("book/ch1/2.png", "book/ch1/10.png", "book/ch2/2.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(PAGE)
    return tmp_path / "book"


@pytest.mark.slow
def test_detect_a_folder_as_coco_with_overlays(cli, book, tmp_path):
    for _ in range(2):  # the second run must not take the first's overlays for pages
        assert cli("detect", "book", "--format", "coco", "-o", "found/book.json", "--overlay", "book")[:2] == (0, "")
    pages = read_label_file(tmp_path / "found" / "book.json").pages
    assert [page.name for page in pages] == ["ch1/2.png", "ch1/10.png", "ch2/2.png"]
    for page in pages:
        assert_frames(page, FIVE)
        assert (book / f"{page.name}.frames.jpg").is_file()


def test_pages_of_one_name_stay_apart(cli, book):
    assert names_in(cli("detect", "book/ch1/2.png", "book/ch2")[1]) == ["ch1/2.png", "ch2/2.png"]
    assert names_in(cli("detect", "book/ch2", "book/ch2/2.png")[1]) == ["2.png"]


def test_a_broken_page_is_named_and_the_rest_are_finished(cli, book):
    (book / "ch1" / "10.png").write_bytes((book / "ch1" / "2.png").read_bytes()[:2000])
    status, output, errors = cli("detect", "book")
    assert status == 1 and names_in(output) == ["ch1/2.png", "ch2/2.png"]
    assert [line.split(": ")[1] for line in complaints(errors)] == ["book/ch1/10.png"]


@pytest.mark.slow
def test_the_detector_and_its_cut(cli, book):
    def found(*flags):
        (page,) = json.loads(cli("detect", "book/ch1/2.png", *flags)[1])["pages"]
        return page

    usual, every = found("--model", "ssd"), found("--model", "ssd", "--min-score", "0")
    assert len(usual["frames"]) == 5 and len(every["boxes"]) > len(usual["boxes"]) > 0
    assert {box["category"] for box in every["boxes"]} == {"text", "face", "body"}
    joined = found("--categories", "frame,text")
    assert joined["frames"] == found()["frames"] and joined["labelled"] == ["frame", "text"]
    assert [(box["category"], box["frame"]) for box in joined["boxes"]] == [("text", number) for number in range(5)]


def test_query(cli, book):
    status, output, _ = cli("query", "book/ch1/2.png", "200,200", "429,200")
    frame, gutter = json.loads(output)
    assert status == 0 and gutter is None
    assert frame["corners"][0] == pytest.approx([50, 60], abs=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("detect nothing.png", "nothing.png: no such file"),
        ("detect book --model best.pt", "no such model"),
        ("detect book --model book/ch1/2.png", "not a safetensors or ONNX"),
        ("detect book --format json -o book/ch1/2.png", "is no name for a json file"),
        ("detect book -o book.mobi", ".mobi is not written; use .json"),
        ("detect book --categories frame,balloon", "categories must be among"),
        ("detect book --format cbz", "needs -o"),
        ("detect book --format coco -o out.cbz", "no name for a coco file"),
        ("detect book --format yolo -o book", "already exists"),
        ("detect book --crops book/crops", "lies inside"),
        ("detect book -o book", "is a folder"),
        ("query book/ch1/2.png 900,5", "off the page"),
        ("query book/ch1/2.png -4,5", "off the page"),
        ("query book/ch1/2.png nan,5", "off the page"),
        ("query book/ch1/2.png 12", "write X,Y"),
    ],
)
def test_refusals(refusal, book, arguments, cause):
    assert cause in refusal(*arguments.split())


def test_a_book_is_never_written_over(refusal, book, tmp_path):
    archive = write_zip(tmp_path / "book.cbz", [("1.png", (book / "ch1" / "2.png").read_bytes())])
    before = archive.read_bytes()
    assert "is one of the inputs" in refusal("detect", "book.cbz", "-o", archive)
    assert archive.read_bytes() == before


@pytest.mark.slow
def test_labels_are_never_replaced_by_detections(refusal, pages):
    shard = pages / "shard-00000"
    assert "holds a folder's labels" in refusal("detect", shard / "images", "-o", shard / "annotations.json")


@pytest.mark.slow
def test_without_a_network_sam_says_what_to_fetch(book, tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        environment = os.environ | hub | {"KOMAWARI_MODELS": ""}
        detect = command("detect", book, "--model", "sam", "--direction", "ltr")
        run = subprocess.run(detect, env=environment, capture_output=True, text=True)
    assert run.returncode == 1 and len(run.stderr.splitlines()) == 1, run.stderr
    assert "facebook/sam-vit-base" in run.stderr and "KOMAWARI_MODELS" in run.stderr


@pytest.mark.slow
def test_the_default_model_imports_nothing_heavy(book):
    script = "import sys; from komawari.cli.main import main; main(['detect', sys.argv[1]]); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-P", "-c", script, book], capture_output=True, text=True, check=True)
    modules = set(run.stdout.splitlines()[-1].split())
    assert "onnxruntime" in modules and not modules & {"torch", "faiss", "hydra", "scipy", "komawari.index"}


@pytest.mark.slow
def test_demo(cli, book, tmp_path):
    assert cli("demo")[0] == cli("demo")[0] == 0
    pages = json.loads((tmp_path / "demo" / "frames.json").read_text())["pages"]
    assert len(pages) == len(list(tmp_path.glob("demo/*.frames.jpg"))) == 5
    assert all(len(page["frames"]) > 1 for page in pages)
    assert cli("demo", "book/ch1/2.png", "-o", "mine")[1] == "mine/2.png.frames.jpg: 5 frames\n"


@pytest.mark.parametrize("body", ["<page>", '<page><image href="1.png"/><frame points="1,2 x"/></page>'])
def test_a_malformed_acbf_stops_a_copy_before_the_work(body, cli, refusal):
    acbf = f"<ACBF><body>{body}</body></ACBF>".encode()
    book = write_zip(Path("book.cbz"), [("1.png", encoded(draw_page())), ("book.acbf", acbf)])
    assert "book.cbz/book.acbf: not" in refusal("detect", book, "-o", "copy.cbz", "--overlay", "look")
    assert list(Path().iterdir()) == [book]
    assert cli("detect", book)[0] == 0


@pytest.mark.parametrize("damaged", ["cut.cbz", "cut.pdf", "empty.cbz", "empty"])
def test_a_damaged_input_costs_no_other(cli, fast, damaged):
    good = write_zip(Path("good.cbz"), [("1.png", tile(255))])
    write_folder(Path(), [("cut.cbz", good.read_bytes()[:60]), ("cut.pdf", b"%PDF-1.4"), ("empty/notes.txt", b"")])
    write_zip(Path("empty.cbz"), [("notes.txt", "")])
    status, _, errors = cli("detect", damaged, good, "--direction", "ltr", "-o", "out.json")
    assert (status, names_in(Path("out.json").read_text())) == (1, ["1.png"])
    assert [line.split(": ")[1] for line in complaints(errors)] == [damaged]
    errors = []
    assert len(list(fast.detect_book([good, damaged], "ltr", on_error=errors.append))) == len(errors) == 1


def test_a_japanese_name_does_not_crash_a_western_console(cli, monkeypatch):
    Path("第一話.png").write_bytes(tile(255))
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert cli("demo", "第一話.png", "--direction", "ltr")[0] == 0
    assert console.buffer.getvalue().startswith(rb"demo/\u7b2c")
