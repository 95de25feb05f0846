"""Correct spoils no labels, and loses no work."""

from contextlib import ExitStack

import pytest
from browsing import PHONE, correct, drag, hosting_book, labelled_book, on_screen, ready, touch
from helpers import box, draw_page, encoded, write_zip
from playwright.sync_api import expect

from comicpage import Box, Page
from comicpage.datasets.corrections import default_folder, holds_corrections
from comicpage.datasets.labelled import read_labelled
from comicpage.geometry import box_corners

SAID = Box("text", (60, 60, 100, 80), text="<b>HELLO</b>", balloon=box_corners((40, 40, 120, 100)), kind="caption")
PAGE = Page(400, 600, [box(20, 20, 380, 280), box(0, 320, 300, 600)], [SAID])


@pytest.fixture
def book(tmp_path):
    return tmp_path / "book.cbz"


@pytest.fixture
def edit(book, visit):
    with ExitStack() as stack:

        def open_tab(page=PAGE, **device):
            return visit(f"{stack.enter_context(hosting_book(labelled_book(book, page, PAGE)))}#mode=correct", **device)

        yield open_tab


def stored(tab, book):
    expect(tab.locator("#saved")).to_have_text("Saved")
    return read_labelled(default_folder(book))[0].page


def test_drags_start_and_end_beyond_the_edge(edit, book):
    tab = edit()
    tab.mouse.click(*on_screen(tab, 200, 200))
    drag(tab, (120, 17), (120, -8))
    drag(tab, (380, 280), (430, 280))
    assert stored(tab, book).frames[0].bounds == (20, 0, 400, pytest.approx(280, abs=1))
    tab.keyboard.press("f")
    drag(tab, (430, 320), (320, 500))
    assert stored(tab, book).frames[2].bounds[2] == 400
    tab.keyboard.press("s")
    drag(tab, (-30, 450), (310, 450))
    expect(tab.locator("polygon.frame")).to_have_count(4)


def test_a_text_keeps_its_kind_and_leaves_no_balloon_behind(edit, book):
    tab = edit()
    expect(tab.locator("polygon.balloon")).to_have_count(1)
    drag(tab, (70, 70), (80, 70))
    assert stored(tab, book).boxes[0].balloon is not None
    drag(tab, (80, 70), (250, 500))
    (moved,) = stored(tab, book).boxes
    assert (moved.balloon, moved.kind, moved.text, moved.frame) == (None, "caption", SAID.text, 1)
    expect(tab.locator("polygon.balloon")).to_have_count(0)


def test_sides_that_overlap_leave_a_triangle_and_arrows_move_a_corner(edit, book):
    tab = edit()
    tab.mouse.click(*on_screen(tab, 100, 450))
    drag(tab, (300, 320), (-30, 450))
    assert stored(tab, book).frames[1].shape.area == pytest.approx(300 * 150 / 2, rel=0.02)
    tab.mouse.click(*on_screen(tab, 300, 600))
    for key in ("ArrowRight", "Shift+ArrowUp"):
        tab.keyboard.press(key)
    assert [301, 590] in stored(tab, book).frames[1].corners.tolist()
    for key in ("Escape", "ArrowRight"):
        tab.keyboard.press(key)
    expect(tab.locator("#number")).to_have_value("2")


def test_escape_cancels_a_drag(edit):
    tab = edit()
    for tool in "smfv":
        tab.keyboard.press(tool)
        tab.mouse.move(*on_screen(tab, 200, 30))
        tab.mouse.down()
        tab.mouse.move(*on_screen(tab, 200, 400))
        tab.keyboard.press("Escape")
        tab.mouse.up()
    expect(tab.locator("polygon.frame").first).to_have_attribute("points", "20,20 380,20 380,280 20,280")
    expect(tab.locator("#undo")).to_be_disabled()
    expect(tab.get_by_role("alert")).to_be_hidden()


def test_the_list_and_the_page_select_together(edit, book):
    faces = [Box("face", (10 * n, 330, 10 * n + 9, 350)) for n in range(25)]
    tab = edit(Page(400, 600, PAGE.frames, [SAID, *faces]))
    tab.mouse.click(*on_screen(tab, 245, 340))
    expect(tab.locator("#shapes li").last).to_be_in_viewport()
    expect(tab.get_by_label("Select text")).to_have_text(f"text 1: {SAID.text}")
    tab.get_by_label("Select frame 1").click()
    drag(tab, (80, 70), (90, 70))
    page = stored(tab, book)
    assert page.frames[0].bounds[0] == pytest.approx(30, abs=1) and page.boxes[0].bounds == SAID.bounds


def test_a_finger_moves_a_small_box_and_adds_and_removes_corners(edit, book):
    tab = edit(**PHONE)
    tab.touchscreen.tap(*on_screen(tab, 80, 70))
    touch(tab, (on_screen(tab, 80, 70), on_screen(tab, 180, 170)))
    assert stored(tab, book).boxes[0].bounds == pytest.approx((160, 160, 200, 180), abs=3)
    tab.touchscreen.tap(*on_screen(tab, 300, 100))
    touch(tab, [on_screen(tab, 200, 280)] * 2, seconds=1)
    expect(tab.locator(".handle.corner")).to_have_count(5)
    touch(tab, [on_screen(tab, 380, 280)] * 2, seconds=1)
    expect(tab.locator(".handle.corner")).to_have_count(4)
    assert stored(tab, book).frames[0].corners.tolist() == [[20, 20], [380, 20], [200, 280], [20, 280]]


def test_unsaved_work_stays_in_view_and_a_lost_answer_is_no_conflict(edit, book):
    tab = edit(routed=True)

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    tab.route("**/api/**", lose_the_answer)
    drag(tab, (70, 70), (83, 77))
    expect(tab.locator("#unsaved")).to_contain_text("Not saved")
    tab.keyboard.press("c")
    tab.keyboard.press("n")
    expect(tab.locator("#alert")).to_contain_text("does not answer")
    expect(tab.locator("#saved")).to_have_text("Not saved")
    tab.unroute("**/api/**")
    tab.get_by_text("Try again").click()
    assert stored(tab, book).checked
    expect(tab.get_by_role("alert")).to_have_count(0)

    tab.route("**/labels", lambda route: route.fulfill(status=409))
    tab.keyboard.press("c")
    tab.keyboard.press("s")
    expect(tab.get_by_text("Keep mine")).to_be_visible()
    drag(tab, (200, 100), (200, 130))
    expect(tab.locator("#alert")).to_contain_text("across a frame")
    expect(tab.get_by_text("Keep mine")).to_be_visible()


def test_a_page_can_be_taken_out_of_the_labels_after_a_reload(visit, book):
    with hosting_book(labelled_book(book, PAGE)) as address:
        tab = visit(f"{address}#mode=correct")
        tab.click("#discard")
        expect(tab.locator("#saved")).to_contain_text("not saved yet")
        assert not holds_corrections(default_folder(book))
        tab.click("#undo")
        assert stored(tab, book).boxes[0].text == SAID.text


def test_a_slice_shows_which_of_its_frames_are_joined(visit, book):
    strip = draw_page([(15, 20, 185, 330), (15, 370, 185, 700)], (200, 750))
    write_zip(book, [(f"{n}.png", encoded(strip.crop((0, 250 * n, 200, 250 * n + 250)))) for n in range(3)])
    rows = [[(20, 250)], [(0, 80), (120, 250)], [(0, 200)]]
    parts = [[box(15, top, 185, bottom) for top, bottom in spans] for spans in rows]
    correct(book, [Page(200, 250, frames, labelled=("frame", "text")) for frames in parts])
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=correct&page=2")
        marks = tab.locator("#marks text", has_text="joined")
        expect(marks).to_have_text(["joined ↑", "joined ↓"])
        tab.mouse.click(*on_screen(tab, 100, 180))
        drag(tab, (50, 250), (50, 230))
        expect(marks).to_have_text(["joined ↑"])
        drag(ready(tab), (50, 231), (50, 254))
        expect(marks).to_have_text(["joined ↑", "joined ↓"])
