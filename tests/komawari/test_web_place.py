"""Read and Query keep the reader's place, and lose no input."""

import pytest
from browsing import (
    PHONE,
    assert_place,
    correct,
    hosting,
    hosting_book,
    labelled_book,
    on_screen,
    reader_of,
    ready,
    touch,
)
from helpers import box, draw_page, draw_person, encoded, write_zip
from PIL import ImageDraw
from playwright.sync_api import expect

from comicpage import Box, Frame, Page
from komawari.web.guard import Guard

TWO = Page(200, 300, [box(10, 10, 95, 290), box(105, 10, 190, 290)])
WEBTOON = Page(200, 1600, [box(10, 10, 190, 1200), box(10, 1300, 190, 1500)])


@pytest.fixture
def book(tmp_path):
    return labelled_book(tmp_path / "book.cbz", TWO, TWO, TWO)


def test_an_address_without_its_token_gets_a_page_that_a_phone_can_read(visit, book):
    with reader_of(book) as app, hosting(Guard(app, "127.0.0.1", "a-token-of-16-letters")) as root:
        tab = visit(f"{root}a-token-of-16-letters/", **PHONE)
        assert tab.goto(root).status == 403
        expect(tab.get_by_role("paragraph")).to_contain_text("with its token")
        assert tab.evaluate("innerWidth") == 360
        assert "with its token" in tab.request.get(root).json()["error"]


def test_taps_count_while_a_page_loads_and_the_last_one_shows_the_end(visit, book):
    with hosting_book(book) as address:
        tab, held = visit(f"{address}#page=2", routed=True, **PHONE), []
        tab.route("**/pages/2/views?*", lambda route: held.append(route), times=1)
        with tab.expect_request("**/pages/2/views?*"):
            tab.tap("#next")
        tab.touchscreen.tap(330, 300)
        held[0].continue_()
        assert_place(tab, 3, "Frame 2 of 2")
        tab.touchscreen.tap(330, 300)
        again = tab.get_by_text("Read again").bounding_box()
        touch(tab, ((100, 200), (300, 200)))
        expect(tab.locator("#end")).to_be_hidden()
        tab.touchscreen.tap(again["x"] + 20, again["y"] + 20)
        expect(tab.locator("#end")).to_be_visible()
        tab.get_by_role("button", name="Back").tap()
        assert_place(tab, 3, "Frame 2 of 2")


def test_each_book_on_a_port_keeps_its_own_place(visit, book, tmp_path):
    other = labelled_book(tmp_path / "other.cbz", TWO, TWO, TWO)
    with reader_of(book) as first, reader_of(other) as second, hosting(guard := Guard(first, "127.0.0.1")) as address:
        tab = visit(f"{address}#mode=read")
        bookmark = tab.url
        for key in ("PageDown", "PageDown", " "):
            tab.keyboard.press(key)
        assert_place(tab, 3, "Frame 2 of 2")
        guard.app = second
        tab.reload()
        expect(ready(tab).locator("#number")).to_have_value("1")
        guard.app = first
        for link in (bookmark, f"{address}#page=2&view=1"):
            tab.goto("about:blank")
            tab.goto(link)
            assert_place(tab, 3, "Frame 2 of 2")
        tab.get_by_text("Go to page 2").click()
        assert_place(tab, 2, "Frame 1 of 2")


def test_a_step_after_scrolling_skips_nothing_and_a_swipe_up_goes_on(visit, tmp_path):
    with hosting_book(labelled_book(tmp_path / "book.cbz", WEBTOON)) as address:
        tab = visit(address, **PHONE)

        def rows():
            _, top, _, height = map(float, tab.locator("#stage").get_attribute("viewBox").split())
            return top, top + height

        touch(tab, ((200, 500), (200, 210)))
        _, bottom = rows()
        tab.touchscreen.tap(330, 300)
        assert rows()[0] <= bottom < rows()[1]
        tab.mouse.move(200, 300)
        top, _ = rows()
        tab.mouse.wheel(0, 150)
        tab.wait_for_function("top => stage.viewBox.baseVal.y > top + 10", arg=top)
        top, _ = rows()
        tab.keyboard.press("Shift+ ")
        assert rows()[0] < top <= rows()[1]
        while rows()[1] < 1200:
            touch(tab, ((200, 550), (200, 80)))
        assert_place(tab, 1, "Frame 1 of 2")
        touch(tab, ((200, 500), (200, 300)))
        assert_place(tab, 1, "Frame 2 of 2")


def test_a_screen_of_another_shape_opens_at_the_same_frame(visit, tmp_path):
    page = Page(
        200, 700, [box(10, 10, 70, 290), box(80, 10, 190, 290), *(box(10, y, 190, y + 120) for y in (300, 430))]
    )
    with hosting_book(labelled_book(tmp_path / "book.cbz", page)) as address:
        tab = visit(address, **PHONE)
        for _ in "12":
            tab.touchscreen.tap(330, 300)
        assert_place(tab, 1, "Frame 3 of 4")
        tab.goto("about:blank")
        tab.set_viewport_size({"width": 640, "height": 360})
        tab.goto(address)
        assert_place(tab, 1, "Frame 3 of 4")


def test_text_and_art_outside_every_frame_come_once_and_in_their_turn(visit, tmp_path):
    """The fourth of four frames is missed: on the first page it holds a text, and on the second a drawing."""
    cells = [(20, 20, 190, 280), (210, 20, 380, 280), (20, 300, 190, 580)]
    slanted = Frame([(20, 20), (190, 20), (100, 280), (20, 280)])
    texts = [Box("text", (150, 240, 185, 270)), Box("text", (320, 295, 380, 315))]
    pages = [
        Page(400, 600, [slanted, *(box(*cell) for cell in cells[1:])], texts, labelled=("frame", "text")),
        Page(400, 600, [box(*cell) for cell in cells], labelled=("frame", "text")),
    ]
    images = [draw_page([], (400, 600)), draw_page(cells, (400, 600))]
    draw_person(ImageDraw.Draw(images[1]), 295, 400, 50, "navy")
    correct(book := write_zip(tmp_path / "b.cbz", [(f"{n}.png", encoded(i)) for n, i in enumerate(images)]), pages)
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=read")
        tab.keyboard.press(" ")  # past the cover, shown whole
        for page in (1, 2):
            for place in ("Frame 1 of 3", "Frame 2 of 3", "Frame 3 of 3", "Between frames"):
                assert_place(tab, page, place)
                tab.keyboard.press(" ")
        expect(tab.locator("#end")).to_be_visible()


def test_the_page_catches_up_with_the_server_and_with_other_tabs(visit, book):
    with hosting_book(book) as address:
        tab = visit(address, routed=True, reduced_motion="reduce")
        for mode, action in (("Query", lambda: tab.mouse.click(640, 400)), ("Read", lambda: tab.keyboard.press(" "))):
            tab.get_by_role("button", name=mode, exact=True).click()
            for _ in range(2 if mode == "Read" else 0):  # to the first page's last view
                ready(tab).keyboard.press(" ")
            ready(tab).route("**/api/**", lambda route: route.abort())
            action()
            expect(tab.get_by_role("alert")).to_contain_text("does not answer")
            tab.unroute("**/api/**")
            action()
            expect(tab.get_by_role("alert")).to_be_hidden()
        assert_place(tab, 2, "Frame 1 of 2")

        identity = tab.request.get(f"{address}api/book").json()["id"]
        tab.request.put(f"{address}api/{identity}/direction", data={"direction": "rtl"})
        with tab.expect_request("**/views?*"):
            tab.evaluate("dispatchEvent(new Event('focus'))")
        assert on_screen(ready(tab), 147.5, 0)[0] == pytest.approx(640, abs=1)
        tab.mouse.click(100, 400)
        assert_place(tab, 2, "Frame 2 of 2")


def test_query_shows_corrections_and_all_fits_a_small_phone(visit, book):
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=query", routed=True, **PHONE | {"viewport": {"width": 320, "height": 568}})
        tab.check("#show-frames")
        expect(tab.locator("polygon.frame").first).to_have_attribute("points", "10,10 95,10 95,290 10,290")
        tab.touchscreen.tap(*on_screen(tab, 50, 150))
        expect(tab.locator("#answer")).not_to_be_empty()
        expect(tab.locator("#answer")).to_be_in_viewport(ratio=1)
        tab.route("**/*model=1*", lambda route: route.abort())
        tab.select_option("#model", "1")
        expect(tab.locator("body")).to_have_attribute("data-state", "failed")
        for mode in ("Read", "Correct"):
            tab.get_by_role("button", name=mode, exact=True).tap()
            buttons = ready(tab).locator("button:visible")
            cut = "e => e.scrollWidth > e.clientWidth || e.getBoundingClientRect().right > 320"
            assert buttons.evaluate_all(f"all => all.filter({cut}).map(e => e.textContent)") == []
