"""The web page's Read mode, in a real Chromium."""

import io
import re

import numpy as np
import pytest
from browsing import PHONE, assert_place, correct, drag, hosting_book, on_screen, ready, touch
from helpers import FIVE, box, draw_page, encoded, pages_in, write_zip
from PIL import Image
from playwright.sync_api import expect

from comicpage import Box, Page
from comicpage.geometry import box_corners

TALL = [(40, 40, 760, 3000), (40, 3200, 760, 3900)]
WITH_TEXT = ("frame", "text")


@pytest.fixture
def book(tmp_path):
    """Five frames, one with a balloon over its border; a webtoon; a torn file; a page with no frames."""
    images = [encoded(draw_page()), encoded(draw_page(TALL, (800, 4000))), b"torn", encoded(draw_page([]))]
    path = write_zip(tmp_path / "book.cbz", [(f"{number}.png", image) for number, image in enumerate(images, 1)])
    said = Box("text", (340, 280, 440, 320), balloon=box_corners((300, 250, 500, 350)))
    first = Page(800, 1140, [box(*bounds) for bounds in FIVE], [said], labelled=WITH_TEXT)
    correct(path, [first, Page(800, 4000, [box(*bounds) for bounds in TALL], labelled=WITH_TEXT)])
    return path


def test_reading_a_book_by_touch(visit, book):
    with hosting_book(book) as address:
        tab = visit(address, **PHONE)
        assert_place(tab, 1, "Whole page")  # a cover
        tab.touchscreen.tap(330, 300)
        assert_place(tab, 1, "Frame 1 of 5")
        assert 0 < on_screen(tab, 50, 0)[0] < 15 and 340 < on_screen(tab, 500, 0)[0] < 360
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.touchscreen.tap(330, 300)
        touch(tab, ((300, 300), (100, 320)))
        assert_place(tab, 1, "Frame 3 of 5")
        touch(tab, ((300, 450), (240, 150)))
        touch(tab, ((150, 300), (70, 300)), ((210, 300), (290, 300)))
        assert on_screen(tab, 750, 0)[0] - on_screen(tab, 50, 0)[0] > 1000
        assert_place(tab, 1, "Frame 3 of 5")
        tab.touchscreen.tap(30, 300)
        assert_place(tab, 1, "Frame 2 of 5")

        tab.tap("#next")
        assert_place(tab, 2, "Frame 1 of 2")
        left, top = on_screen(tab, 40, 40)
        assert left < 30 and 50 < top < 70
        touch(tab, ((200, 500), (200, 100)))
        assert on_screen(tab, 40, 40) == pytest.approx([left, top - 400], abs=2)
        touch(tab, ((200, 550), (200, 70)))
        tab.touchscreen.tap(330, 300)
        assert_place(tab, 2, "Frame 2 of 2")

        tab.touchscreen.tap(330, 300)
        expect(tab.get_by_role("alert")).to_contain_text("3.png: is damaged")
        assert_place(tab, 3, "")
        tab.get_by_role("alert").get_by_text("Next page").tap()
        assert_place(tab, 4, "No frames")
        expect(tab.get_by_role("alert")).to_be_hidden()
        tab.touchscreen.tap(330, 300)
        expect(tab.get_by_text("The end")).to_be_visible()
        tab.get_by_text("Read again").tap()
        assert_place(tab, 1, "Whole page")
        for mode in ("Read", "Correct", "Query"):
            tab.get_by_role("button", name=mode, exact=True).tap()
            targets = ready(tab).locator(":is(button, select, label, #number):visible")
            assert min(targets.evaluate_all("all => all.map(e => Math.min(e.offsetWidth, e.offsetHeight))")) >= 44


def test_keys_and_the_wheel_and_a_direction_that_lasts(visit, cli, book):
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=read", routed=True, reduced_motion="reduce")
        width = on_screen(tab, 800, 0)[0] - on_screen(tab, 0, 0)[0]
        tab.mouse.move(600, 300)
        tab.mouse.wheel(0, -300)
        tab.wait_for_function("width => Math.abs(stage.getScreenCTM().a * 400 - width) < 1", arg=width)
        tab.click("#number")
        tab.keyboard.type("x9\n")
        tab.click("#number")
        tab.keyboard.press("ArrowRight")
        assert_place(tab, 1, "Frame 1 of 5")
        tab.click("#number")
        tab.keyboard.type("2\n")
        tab.keyboard.press("ArrowLeft")  # while that page loads
        assert_place(tab, 1, "Frame 5 of 5")
        tab.focus("#direction")
        tab.select_option("#direction", "rtl")
        assert_place(tab, 1, "Whole page")
        tab.keyboard.press("ArrowLeft")
        assert_place(tab, 1, "Frame 1 of 5")
        assert on_screen(tab, (438 + 750) / 2, 0)[0] == pytest.approx(640, abs=1)
        tab.keyboard.press("ArrowLeft")
        tab.click("#whole")
        tab.keyboard.press(" ")
        assert_place(tab, 1, "Frame 3 of 5")
        tab.reload()
        assert_place(tab, 1, "Frame 3 of 5")
        tab.goto("about:blank")
        tab.goto(address)
        assert_place(tab, 1, "Frame 3 of 5")
        tab.route("**/pages/1/image?*", lambda route: route.fulfill(body="cut off"))
        tab.keyboard.press("PageDown")
        expect(tab.get_by_role("alert")).to_contain_text("2.png: this browser cannot show")
    with hosting_book(book) as address:
        expect(visit(f"{address}#mode=correct").locator("#direction")).to_have_value("rtl")
    pages = pages_in(cli("detect", book, "--labels", f"{book}.labels")[1])
    assert [page.direction for page in pages] == ["rtl"] * 3 and pages[0].frames[0].bounds == FIVE[1]


def test_a_frame_that_is_cut_across_slices_is_read_as_one(visit, tmp_path):
    """Of seven slices, the first and the last are blank, and the fourth holds only the middle of a frame."""
    spans = [(540, 840), (920, 1280), (1360, 2150), (2240, 2560), (2620, 2900)]
    strip = draw_page([(30, top, 370, bottom) for top, bottom in spans], (400, 3500))
    slices = [(f"{n + 1}.png", encoded(strip.crop((0, 500 * n, 400, 500 * n + 500)))) for n in range(7)]
    with hosting_book(write_zip(tmp_path / "book.cbz", slices)) as address:
        tab = visit(f"{address}#mode=read", viewport={"width": 400, "height": 1000}, reduced_motion="reduce")

        def assert_shown(page, span):
            """What is lit on the screen is that frame of the strip."""
            expect(tab.locator("#number")).to_have_value(str(page))
            lit = re.findall(r"[\d.]+", ready(tab).locator(".shade").get_attribute("d"))[8:]
            (x0, y0), (x1, y1) = on_screen(tab, *map(float, lit[:2])), on_screen(tab, *map(float, lit[4:6]))
            seen = Image.open(io.BytesIO(tab.screenshot())).convert("RGB").crop((x0, y0, x1, y1))
            frame = strip.crop((30, span[0], 370, span[1]))
            assert seen.height / seen.width == pytest.approx(frame.height / frame.width, rel=0.04)
            assert np.abs(np.subtract(seen.resize((16, 16)), frame.resize((16, 16)), dtype=int)).mean() < 8

        tab.keyboard.press("ArrowLeft")
        assert_shown(2, spans[0])
        tab.fill("#number", "3")
        tab.keyboard.press("Enter")
        assert_shown(3, spans[2])
        for key, page, span in (("ArrowRight", 5, 3), ("ArrowLeft", 3, 2), ("ArrowRight", 5, 3), (" ", 6, 4)):
            tab.keyboard.press(key)
            assert_shown(page, spans[span])
        tab.keyboard.press(" ")
        expect(tab.get_by_text("The end")).to_be_visible()
        tab.get_by_role("button", name="Back").click()
        assert_shown(6, spans[4])

        tab.get_by_role("button", name="Correct").click()
        expect(ready(tab).locator("#picture")).to_have_attribute("height", "500")
        drag(tab, (200, 260), (200, 260))
        drag(tab, (200, 400), (200, 450))
        expect(tab.locator("#saved")).to_have_text("Saved")
        tab.get_by_role("button", name="Read", exact=True).click()
        lit = re.findall(r"[\d.]+", ready(tab).locator(".shade").get_attribute("d"))[8:]
        assert float(lit[5]) - float(lit[1]) == pytest.approx(450 - 120, abs=5)
