"""What `import komawari` offers."""

import io
import json
import os
import re
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import FIVE, assert_frames, draw_page, encoded, pages_in, tile, write_folder, write_zip
from PIL import Image

import komawari
from comicnet.layout.findings import Findings
from comicnet.predictor import PreparedPage
from comicpage.formats.registry import WRITABLE
from comicpage.formats.results import page_to_json

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"
LAYOUTS = [FIVE, FIVE[:3], FIVE[2:]]
RIGHT_TO_LEFT = ("ComicInfo.xml", b"<ComicInfo><Manga>YesAndRightToLeft</Manga></ComicInfo>")


@pytest.fixture(scope="module")
def images():
    return [encoded(draw_page(boxes), "JPEG") for boxes in LAYOUTS]


@pytest.fixture(scope="module")
def book(tmp_path_factory, images):
    entries = [(f"{number}.jpg", image) for number, image in zip((1, 2, 10), images, strict=True)]
    return write_zip(tmp_path_factory.mktemp("book") / "book.cbz", [*entries, RIGHT_TO_LEFT])


@pytest.fixture(scope="module")
def found(fast, book):
    return list(fast.detect_book(book))


def as_json(pages):
    return [page_to_json(page) for page in pages]


@pytest.mark.slow
def test_the_manuals_examples_run(book, images, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("page.jpg").write_bytes(images[0])
    Path("book.cbz").write_bytes(book.read_bytes())
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S):
        exec(example, names)
    printed = capsys.readouterr().out
    assert "10.jpg rtl 3" in printed and "FINE DAY" in printed
    assert_frames(names["pages"][3], FIVE)
    assert all(Path(name).exists() for name in ("guided.cbz", "frames.json", "yolo-set/data.yaml", "ereader.epub"))


def test_bytes_and_open_files_are_read_as_their_path_is(fast, images, tmp_path):
    (path := tmp_path / "page.jpg").write_bytes(images[0])
    pixels = fast.prepare(path).pixels
    after_a_header = io.BytesIO(b"header" + images[0])
    after_a_header.seek(6)
    for source in (images[0], bytearray(images[0]), memoryview(images[0]), after_a_header):
        assert (fast.prepare(source).pixels == pixels).all()
    with path.open("rb") as file:
        assert_frames(fast.detect(file), FIVE)
        assert not file.closed
    reading, writing = os.pipe()
    os.write(writing, encoded(draw_page().resize((40, 57))))
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert fast.detect(pipe).height == 57


def test_what_is_no_image_is_refused_with_its_cause(fast, tmp_path):
    (path := tmp_path / "notes.txt").write_text("no image")
    with path.open() as text, path.open("rb") as binary, path.open("rb") as closed:
        closed.close()
        cases = [(b"", "damaged"), (text, "binary mode"), (binary, "notes.txt: is damaged"), (closed, "closed")]
        for source, cause in [*cases, (None, "not NoneType")]:
            with pytest.raises(komawari.KomawariError, match=cause):
                fast.detect(source)


def test_a_book_gives_the_pages_of_the_command(found, book, cli):
    assert [(page.name, page.direction) for page in found] == [("1.jpg", "rtl"), ("2.jpg", "rtl"), ("10.jpg", "rtl")]
    assert as_json(found) == as_json(pages_in(cli("detect", book)[1]))


def test_a_book_is_read_lazily_and_quietly(fast, images, tmp_path, capfd):
    path = write_zip(tmp_path / "book.cbz", [("1.jpg", images[0]), ("2.jpg", b"damaged"), ("3.jpg", images[1])])
    pages = fast.detect_book(path, "ltr")
    assert_frames(next(pages), FIVE)
    with pytest.raises(komawari.KomawariError, match=r"2\.jpg: is damaged"):
        next(pages)
    errors = []
    assert [page.name for page in fast.detect_book(path, on_error=errors.append)] == ["1.jpg", "3.jpg"]
    assert len(errors) == 1 and capfd.readouterr() == ("", "")
    with pytest.raises(komawari.KomawariError, match="ltr or rtl"):
        fast.detect_book(path, "up")


def test_a_book_takes_its_corrections(fast, found, book, tmp_path):
    page = found[1]
    corrected = komawari.Page(page.width, page.height, page.frames[:1], direction="rtl", name=page.name)
    komawari.write(corrected, tmp_path / "labels", "labelled", images=book)
    assert [len(page.frames) for page in fast.detect_book(book, labels=tmp_path / "labels")] == [5, 1, 3]


@pytest.mark.parametrize("row", WRITABLE.values(), ids=WRITABLE)
def test_every_format_is_written_and_read_back(row, found, tmp_path):
    path = tmp_path / f"out{row.suffixes[0] if row.suffixes and row.output.name != 'FOLDER' else ''}"
    komawari.write(found, path, row.name, screen=(300, 400) if row.name == "pdf" else None)
    if row.name == "koreader":
        assert json.loads(path.read_text())["total_pages"] == 3
        return
    if start := {"epub": b"PK", "pdf": b"%PDF", "transcript": b"Komawari", "mokuro": b'{"version"'}.get(row.name):
        assert path.read_bytes().startswith(start)
        return
    assert sorted(len(page.frames) for page in komawari.read_labels(path)) == [3, 3, 5]


def test_labels_bring_their_images_along(found, fast, images, tmp_path):
    komawari.write(found, tmp_path / "set", "manga109-set")
    komawari.write(komawari.read_labels(tmp_path / "set"), tmp_path / "again.cbz")
    assert [len(page.frames) for page in komawari.read_labels(tmp_path / "again.cbz")] == [5, 3, 3]
    (path := tmp_path / "page.jpg").write_bytes(images[0])
    komawari.write(fast.detect(path), tmp_path / "one.cbz", images=path)
    assert_frames(komawari.read_labels(tmp_path / "one.cbz")[0], FIVE)


def test_write_destroys_nothing(found, book, tmp_path):
    before = book.read_bytes()
    (theirs := tmp_path / "theirs.json").write_text("{}")
    for pages, path, options, cause in [
        (found, book, {"force": True}, "one of the inputs"),
        (found, theirs, {}, "did not write it"),
        (found, tmp_path / "a", {"format": "gif"}, "must be one of"),
        (found, tmp_path / "a.pdf", {"screen": (0, 5)}, "from 100 to 8000"),
        ([komawari.Page(5, 5)], tmp_path / "a.cbz", {}, "images="),
        ([], tmp_path / "a.json", {}, "no pages"),
    ]:
        with pytest.raises(komawari.KomawariError, match=cause):
            komawari.write(pages, path, **options)
    assert (book.read_bytes(), theirs.read_text(), list(tmp_path.iterdir())) == (before, "{}", [theirs])


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"categories": ["frame", "face"]}, {"read_text": True}, {"model": "ssd"}])
def test_threads_share_a_model(options):
    model, images = komawari.load(**options), [encoded(draw_page([bounds]), "JPEG") for bounds in FIVE[:3]]
    alone, filters = as_json(map(model.detect, images)), list(warnings.filters)
    with ThreadPoolExecutor(6) as pool:
        assert as_json(pool.map(model.detect, images * 2)) == alone * 2
    assert warnings.filters == filters


def test_threads_work_on_their_pages_at_once(fast, images):
    both = threading.Barrier(2, timeout=30)

    class Meeting(PreparedPage):
        def _find(self):
            both.wait()
            return Findings()

    pixels = fast.prepare(images[0]).pixels
    with ThreadPoolExecutor(2) as pool:
        assert [page.frames for page in pool.map(lambda _: Meeting(pixels).page(), range(2))] == [[], []]


def test_a_model_shows_only_what_the_manual_lists(fast):
    shown = {name for name in dir(fast) if not name.startswith("_")}
    assert shown == {"detect", "prepare", "detect_book", "decoder_onnx"} and not hasattr(fast, "config")
    with pytest.raises(komawari.KomawariError, match="no decoder"):
        fast.decoder_onnx()


def test_pages_from_detect_are_matched_to_their_images_by_their_pixels(fast, book, found, images, tmp_path):
    pages = [fast.detect(images[2]), fast.detect(Image.open(io.BytesIO(images[0])))]
    komawari.write(pages, path := tmp_path / "out.cbz", images=book)
    counts = [(page.name, len(page.frames)) for page in komawari.read_labels(path)]
    assert counts == [("1.jpg", 5), ("2.jpg", 0), ("10.jpg", 3)]
    with pytest.raises(komawari.KomawariError, match="page 1 has no name"):
        komawari.write([replace(page, name="", source=None) for page in found], path, images=book)


def test_a_tiff_of_several_pages_is_no_page(fast, tmp_path):
    sheet = Image.new("L", (9, 9))
    sheet.save(path := tmp_path / "two.tif", save_all=True, append_images=[sheet])
    for source in (path, path.read_bytes(), io.BytesIO(path.read_bytes())):
        with pytest.raises(komawari.KomawariError, match="TIFF of 2 pages"):
            fast.detect(source)


def test_write_makes_the_checks_of_the_command(fast, tmp_path):
    acbf = b'<ACBF><body><page><frame points="1,2 x"/></page></body></ACBF>'
    folder = write_folder(tmp_path / "book", [("1.png", tile(255)), ("book.acbf", acbf), RIGHT_TO_LEFT])
    pages = list(fast.detect_book(folder))
    for path, cause in [(folder / "ComicInfo.xml", "one of the inputs"), (tmp_path / "out.cbz", r"book\.acbf: not")]:
        with pytest.raises(komawari.KomawariError, match=cause):
            komawari.write(pages, path, force=True)
