"""`komawari serve`, in a real Chromium."""

import http.client
import json
import re
import subprocess
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from browsing import drag, hosting, hosting_book, on_screen, reader_of, ready, serving
from helpers import FIVE, command, draw_page, encoded, write_zip
from PIL import Image
from playwright.sync_api import expect

from comicpage.books.book import PageImage
from comicpage.books.loader import open_books
from comicpage.datasets.labelled import read_labelled
from comicpage.io.images import read_rgb
from komawari.models.loader import Loader
from komawari.pipeline.page_finder import FindOptions
from komawari.web.address import addresses, show_qr_code, token_for
from komawari.web.guard import Guard
from komawari.web.reader import pictures
from komawari.web.reader.page_cache import PageCache

HOSTILE = "3 <img src=x onerror=alert(1)>.png"


@pytest.fixture
def book(tmp_path):
    images = {"1.png": draw_page(), "2.png": Image.new("RGB", (800, 1140), "white"), HOSTILE: draw_page(FIVE[:3])}
    return write_zip(tmp_path / "book.cbz", [(name, encoded(image)) for name, image in images.items()])


def saved(tab, book):
    expect(tab.locator("#saved")).to_have_text("Saved")
    return read_labelled(book.with_name("book.cbz.labels"))[0].page


def test_query(visit, book):
    with hosting_book(book) as address:
        tab = visit(address)
        expect(tab.locator("#pages button").last).to_have_text(HOSTILE)
        for model, slack in (("fast", 3), ("ssd", 70)):  # the detector's boxes are not snapped
            tab.select_option("#model", label=model)
            tab.mouse.click(*on_screen(ready(tab), 400, 600))
            corners = re.findall(r"[\d.]+", tab.locator("polygon.answer").get_attribute("points"))
            assert list(map(float, corners)) == pytest.approx([50, 424, 750, 424, 750, 720, 50, 720], abs=slack)
            tab.mouse.click(*on_screen(tab, 10, 10))
            expect(tab.locator("#answer")).to_have_text("No frame here.")
        tab.check("#show-boxes")
        expect(tab.locator("polygon.text")).to_have_count(5)


def test_corrections_survive_a_reload_and_a_restart_and_are_exported(visit, cli, book):
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=correct")
        tab.mouse.click(*on_screen(tab, 200, 200))
        drag(tab, (420, 400), (380, 350))
        tab.get_by_label("Delete frame 5").click()
        tab.get_by_label("Delete frame 4").click()
        tab.keyboard.press("Control+z")
        tab.get_by_label("Read frame 1 later").click()
        for key, start, end in (("f", (400, 760), (700, 1000)), ("a", (100, 500), (200, 600))):
            tab.keyboard.press(key)
            drag(tab, start, end)
        tab.get_by_label("Faces", exact=True).check()
        tab.check("#checked")
        page = saved(tab, book)
        corners = [value for frame in page.frames for value in frame.corners[2]]
        assert corners == pytest.approx([750, 400, 380, 350, 750, 720, 330, 1080, 700, 1000], abs=4)
        assert [(box.category, box.frame) for box in page.boxes] == [("face", 2)]
        assert page.checked and page.labelled == ("frame", "face")
        drawn = tab.locator("polygon.frame").nth(1).bounding_box()
        tab.reload()
        assert ready(tab).locator("polygon.frame").nth(1).bounding_box() == pytest.approx(drawn, abs=1)
    with hosting_book(book, "ssd") as address:
        tab = visit(f"{address}#mode=correct")
        expect(tab.locator("#checked")).to_be_checked()
        assert tab.locator("polygon.frame").nth(1).bounding_box() == pytest.approx(drawn, abs=1)
    assert cli("detect", book, "--labels", "book.cbz.labels", "-o", "copy.cbz")[0] == 0
    first, _, third = json.loads(cli("convert", "copy.cbz")[1])["pages"]
    assert first["frames"][1]["corners"][2] == pytest.approx([380, 350], abs=4) and len(third["frames"]) == 3


def test_two_tabs_cannot_overwrite_each_other_silently(visit, book):
    with hosting_book(book) as address:
        first, second = (visit(f"{address}#mode=correct") for _ in range(2))
        first.get_by_label("Delete frame 1").click()
        assert len(saved(first, book).frames) == 4
        second.check("#checked")
        expect(second.get_by_role("alert")).to_contain_text("changed in another tab")
        second.click("#next")
        expect(second.locator("#saved")).to_have_text("Not saved")
        expect(second.locator("#number")).to_have_value("1")
        assert not saved(first, book).checked
        second.get_by_text("Load theirs").click()
        expect(second.locator("polygon.frame")).to_have_count(4)
        second.click("#undo")
        assert saved(second, book).checked


def test_only_an_address_beyond_loopback_gets_a_token():
    assert [token_for(address) for address in ("127.0.0.1", "127.8.9.1", "::1")] == [""] * 3
    tokens = {token_for(address) for address in ("0.0.0.0", "0.0.0.0", "::", "192.168.1.7")}
    assert len(tokens) == 4 and min(map(len, tokens)) > 20
    assert addresses("fd00::7", 80, "abc") == ["http://[fd00::7]:80/abc/"]
    assert urlsplit(addresses("0.0.0.0", 80, "abc")[0]).hostname not in ("0.0.0.0", "127.0.0.1")


def test_the_qr_code_holds_the_address(capsys):
    show_qr_code(address := "http://192.168.1.7:8765/a-Token_of_22_letters0/")
    rows = capsys.readouterr().err.splitlines()
    light = np.array([[block in halves for block in row] for row in rows for halves in ("█▀", "█▄")])
    assert cv2.QRCodeDetector().detectAndDecode(np.kron(light, np.full((8, 8), 255, np.uint8)))[0] == address


def test_a_token_guards_every_path_and_the_page_works_under_it(visit, book):
    token = token_for("0.0.0.0")
    with reader_of(book) as app, hosting(Guard(app, "0.0.0.0", token)) as root:
        tab = visit(f"{root}{token}#mode=correct")
        tab.check("#checked")
        assert saved(tab, book).checked
        labels = f"api/{tab.request.get(f'{root}{token}/api/book').json()['id']}/pages/0/labels"
        for path in ("", "main.js", "api/book", labels, f"{token[:-1]}/api/book", f"{token}x/", "%C3%A9/"):
            assert tab.request.get(f"{root}{path}").status == 403
        assert tab.request.delete(f"{root}{labels}", data={"revision": ""}).status == 403


@pytest.mark.slow
def test_foreign_hosts_and_origins_and_other_files_are_refused(book):
    with serving(book) as address:

        def ask(path, method="GET", body=None, **headers):
            connection = http.client.HTTPConnection(urlsplit(address).netloc)
            connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"} | headers)
            return connection.getresponse()

        assert urlsplit(address).hostname == "127.0.0.1"
        pages = f"/api/{json.load(ask('/api/book'))['id']}/pages"
        labels = json.load(ask(f"{pages}/0/labels"))
        assert ask("/api/book", Host="comics.example").status == 403
        for origin in ("http://comics.example", "http://127.0.0.1:1", "null"):
            assert ask(f"{pages}/0/labels", "PUT", labels, Origin=origin).status == 403
        for path in (f"{pages}/3/image", f"{pages}/-1/image", "/../api.py", "/%2e%2e/api.py", "/api/0/pages/0/image"):
            assert ask(path).status == 404
        assert ask(f"{pages}/0/labels", "PUT", labels | {"page": labels["page"] | {"width": 9}}).status == 422
        assert not book.with_name("book.cbz.labels").exists()
        assert [ask(f"{pages}/0/labels", "PUT", labels, Origin=address[:-1]).status for _ in "12"] == [200, 409]
    write_zip(book, [("1.png", encoded(draw_page(paper="grey")))])
    refused = subprocess.run(command("detect", book, "--labels", f"{book}.labels"), capture_output=True, text=True)
    assert refused.returncode == 1 and "corrected for another image" in refused.stderr


def test_a_page_is_read_once_and_the_next_one_ahead(book):
    with open_books([book]) as opened:
        reads = []
        for image in opened.images:
            image.source = lambda read=image.source, name=image.name: reads.append(name) or read()
        cache = PageCache(opened, FindOptions(), Loader())
        assert cache.prepared("fast", 0) is cache.prepared("fast", 0)
        cache.look_ahead("fast", 0, whole=True)
        cache._waiting.result()
        assert reads == ["1.png", "2.png"] and cache.prepared("fast", 1).page().frames == [] and len(reads) == 2


def test_folders_that_are_not_ours_are_not_written_to(refusal, book, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "notes.txt").touch()
    assert "already exists" in refusal("serve", book, "--labels", "theirs")
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "frame"}]}
    (tmp_path / "theirs" / "annotations.json").write_text(json.dumps(coco))
    assert "another tool's" in refusal("serve", book, "--labels", "theirs")


def test_a_large_page_that_no_browser_shows_is_sent_as_an_upright_jpeg(monkeypatch):
    monkeypatch.setattr(pictures, "LOSSY_FROM", 800 * 1140)
    (exif := Image.Exif())[0x112] = 6
    tiff, png = encoded(draw_page().rotate(90, expand=True), "TIFF", exif=exif), encoded(draw_page())
    content, suffix = pictures.picture_of(PageImage("1.tif", "1.tif", lambda: tiff))
    assert suffix == ".jpg" and np.abs(np.subtract(read_rgb(content), draw_page(), dtype=int)).mean() < 2
    assert pictures.picture_of(PageImage("1.png", "1.png", lambda: png)) == (png, ".png")
