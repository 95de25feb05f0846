"""`komawari serve`, in a real Chromium."""

import http.client
import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from helpers import FIVE, command, draw_page, encoded, write_zip
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from comicpage.books.loader import open_books
from comicpage.datasets.labelled import read_labelled
from komawari.web.page_cache import PageCache

HOSTILE = "3 <img src=x onerror=alert(1)>.png"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def book(tmp_path):
    images = {"1.png": draw_page(), "2.png": Image.new("RGB", (800, 1140), "white"), HOSTILE: draw_page(FIVE[:3])}
    return write_zip(tmp_path / "book.cbz", [(name, encoded(image)) for name, image in images.items()])


@contextmanager
def serving(book, *flags):
    with subprocess.Popen(command("serve", book, "--port", 0, *flags), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


@pytest.fixture
def visit(browser):
    """Open a tab. In the end none may have raised an error, or asked another host for anything."""
    tabs, faults = [], []

    def open_tab(address, **device):
        tabs.append(tab := browser.new_page(**device))
        tab.on("pageerror", faults.append)
        tab.on("dialog", faults.append)
        tab.on("request", lambda request: urlsplit(request.url).hostname == "127.0.0.1" or faults.append(request))
        tab.goto(address)
        return ready(tab)

    yield open_tab
    for tab in tabs:
        tab.close()
    assert not faults


def ready(tab):
    expect(tab.locator("body")).to_have_attribute("data-state", "ready")
    return tab


def on_screen(tab, x, y):
    box = tab.locator("#picture").bounding_box()
    return box["x"] + x * box["width"] / 800, box["y"] + y * box["height"] / 1140


def drag(tab, start, end):
    tab.mouse.move(*on_screen(tab, *start))
    tab.mouse.down()
    tab.mouse.move(*on_screen(tab, *end), steps=3)
    tab.mouse.up()


def saved(tab, book):
    expect(tab.locator("#saved")).to_have_text("Saved")
    return read_labelled(book.with_name("book.cbz.labels"))[0].page


def test_query(visit, book):
    with serving(book) as address:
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
    with serving(book) as address:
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
    with serving(book, "--model", "ssd") as address:
        tab = visit(f"{address}#mode=correct")
        expect(tab.locator("#checked")).to_be_checked()
        assert tab.locator("polygon.frame").nth(1).bounding_box() == pytest.approx(drawn, abs=1)
    assert cli("detect", book, "--labels", "book.cbz.labels", "-o", "copy.cbz")[0] == 0
    first, _, third = json.loads(cli("convert", "copy.cbz")[1])["pages"]
    assert first["frames"][1]["corners"][2] == pytest.approx([380, 350], abs=4) and len(third["frames"]) == 3


def test_two_tabs_cannot_overwrite_each_other_silently(visit, book):
    with serving(book) as address:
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


@pytest.mark.parametrize(("direction", "onwards", "back"), [("ltr", "Right", "Left"), ("rtl", "Left", "Right")])
def test_reading_on_a_phone(visit, book, direction, onwards, back):
    with serving(book, "--direction", direction) as address:
        tab = visit(f"{address}#mode=read", viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
        x0, _, x1, _ = FIVE[direction == "rtl"]
        assert 0 < on_screen(tab, x0, 0)[0] < 30 and 330 < on_screen(tab, x1, 0)[0] < 360
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        places = [*(f"Frame {n} of 5" for n in range(2, 6)), "No frames", *(f"Frame {n} of 3" for n in (1, 2, 3, 3))]
        for place in places:
            tab.touchscreen.tap(330 if onwards == "Right" else 30, 300)
            expect(tab.locator("#place")).to_have_text(place)
        for place in ("Frame 2 of 3", "Frame 1 of 3", "No frames", "Frame 5 of 5"):
            tab.keyboard.press(f"Arrow{back}")
            expect(tab.locator("#place")).to_have_text(place)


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
        cache = PageCache(opened)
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
