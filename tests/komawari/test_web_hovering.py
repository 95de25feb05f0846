"""The frame that follows the pointer, in a real Chromium; and the runtime that it needs."""

import io
import re
import runpy
import shutil
import tarfile
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from browsing import hosting, hosting_book, on_screen, ready
from helpers import FIVE, draw_page, encoded, write_zip
from playwright.sync_api import expect

from comicpage.geometry import box_corners
from komawari.models.loader import Loader
from komawari.web.reader import app as api

ROOT = Path(__file__).parents[2]
LONG = [(60, 80 + 700 * row, 740, 660 + 700 * row) for row in range(8)]
needs_runtime = pytest.mark.skipif(not api.RUNTIME.is_file(), reason="needs python3 tools/web_runtime.py")


@contextmanager
def reader(folder, name, model):
    """The web page of a page and a long one. The model is the one that the session has loaded."""
    pages = [("1.png", encoded(draw_page())), ("2.png", encoded(draw_page(LONG, (800, 5640))))]
    path = write_zip(folder / "book.cbz", pages)
    loader = Loader()
    read = loader.checkpoint
    loader.checkpoint = lambda asked: model._predictor if asked == name else read(asked)
    with hosting_book(path, name, loader) as address:
        yield address


def corners_of(polygon):
    return np.array(re.findall(r"[-\d.e]+", polygon.get_attribute("points")), float).reshape(-1, 2)


def hover_over(tab, bounds):
    """Point at a frame's middle, and return the corners that then show around that point."""
    x, y = np.mean(box_corners(bounds), 0).tolist()
    tab.mouse.move(*on_screen(tab, x, y))
    for _ in range(3000):
        if tab.evaluate("([x, y]) => document.querySelector('.hover').isPointInFill(new DOMPoint(x, y))", [x, y]):
            break
        tab.wait_for_timeout(20)
    return corners_of(tab.locator(".hover"))


def requests_of(tab):
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    return asked


@needs_runtime
def test_sam_answers_hovers_in_the_browser_and_clicks_on_the_server(visit, sam, tmp_path, monkeypatch):
    # Whatever the shipped checkpoint does, a long page is to have tiles.
    monkeypatch.setattr(sam._predictor, "config", replace(sam._predictor.config, width=0, height=0))
    with reader(tmp_path, "sam", sam) as address:
        tab = visit(address)
        expect(tab.locator("#hovers")).to_contain_text("in this browser")
        asked = requests_of(tab)
        for bounds in FIVE:
            assert hover_over(tab, bounds) == pytest.approx(box_corners(bounds), abs=40)
        tab.mouse.move(*on_screen(tab, 10, 10))
        expect(tab.locator(".hover")).to_have_attribute("points", "")
        assert asked == []
        tab.mouse.click(*on_screen(tab, 400, 600))
        assert corners_of(tab.locator("polygon.answer")) == pytest.approx(box_corners(FIVE[2]), abs=3)

        tab.click("#next")
        expect(ready(tab).locator("#hovers")).to_contain_text("in this browser")
        asked.clear()
        tab.evaluate("view.scrollTo(0, view.scrollHeight)")
        for bounds in (LONG[-1], LONG[-2], LONG[-1]):
            assert hover_over(tab, bounds) == pytest.approx(box_corners(bounds), abs=90)
        assert asked and len(set(asked)) == len(asked) and all("/embedding?" in url for url in asked)


@pytest.mark.parametrize(("model", "lack"), [("fast", "decoder"), ("sam", "runtime"), ("sam", "WebAssembly")])
def test_the_server_answers_hovers_where_the_browser_cannot(visit, request, tmp_path, monkeypatch, model, lack):
    if lack == "runtime":
        monkeypatch.setattr(api, "RUNTIME", tmp_path / "absent")
    with reader(tmp_path, model, request.getfixturevalue(model)) as address:
        tab = visit(f"{address}#mode=read")
        if lack == "WebAssembly":
            tab.evaluate("delete window.WebAssembly")
        asked = requests_of(tab)
        tab.get_by_role("button", name="Query").click()
        expect(tab.locator("#hovers")).to_contain_text("by the server")
        assert hover_over(tab, FIVE[2]) == pytest.approx(box_corners(FIVE[2]), abs=3)
        assert lack == "WebAssembly" or not any("onnx" in url or "/decoder?" in url for url in asked)
        tab.mouse.move(1, 1)
        expect(tab.locator(".hover")).to_have_attribute("points", "")


@needs_runtime
@pytest.mark.download
def test_the_manuals_example(browser, tmp_path, monkeypatch):
    server, page = re.findall(r"```(?:python|html)\n(.*?)```", (ROOT / "docs/browser.md").read_text(), re.S)
    assert len(list(filter(None, (server + page).splitlines()))) <= 20
    monkeypatch.chdir(tmp_path)
    Path("site").mkdir()
    Path("server.py").write_text(server)
    Path("site/index.html").write_text(page)
    draw_page().save("site/page.jpg")
    with hosting(runpy.run_path("server.py")["app"]) as address, closing(browser.new_page()) as tab:
        asked = requests_of(tab)
        tab.goto(address)
        expect(tab.locator("#view")).to_have_attribute("viewBox", "0 0 800 1140")
        view = tab.locator("#view").bounding_box()
        for bounds in FIVE:
            before = tab.locator("#frame").get_attribute("points")
            tab.mouse.move(*np.mean(box_corners(bounds), 0) * view["height"] / 1140 + (view["x"], view["y"]))
            expect(tab.locator(f'#frame[points]:not([points="{before}"])')).to_have_count(1)
            assert corners_of(tab.locator("#frame")) == pytest.approx(box_corners(bounds), abs=40)
        assert all(url.startswith(address) for url in asked) and sum("/v1/pages" in url for url in asked) == 2

        decoder = f"{address}komawari/v1/decoder/decoder.onnx"
        tag = tab.request.get(decoder).headers["etag"]
        assert tab.request.get(decoder, headers={"If-None-Match": tag}).status == 304
        assert "no decoder" in tab.request.get(f"{decoder}?model=fast").json()["error"]
        embedding = next(url for url in asked if "embedding" in url)
        assert tab.request.get(embedding.replace("tile=0", "tile=-1")).status == 422


@pytest.mark.slow
def test_the_runtime_is_left_out_without_npm_or_with_another_checksum(tmp_path, monkeypatch, capsys):
    bring = runpy.run_path(ROOT / "tools/web_runtime.py")["bring"]
    if shutil.which("npm"):
        with tarfile.open(other := tmp_path / "other.tgz", "w:gz") as archive:
            (entry := tarfile.TarInfo("package/package.json")).size = len(about := b'{"name":"a","version":"1.0.0"}')
            archive.addfile(entry, io.BytesIO(about))
        monkeypatch.setitem(bring.__globals__, "PACKAGE", str(other))
        assert not bring(tmp_path) and "another checksum" in capsys.readouterr().err
        other.unlink()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not bring(tmp_path) and "npm is not installed" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
