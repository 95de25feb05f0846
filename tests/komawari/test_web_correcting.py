"""The tools of the web page's Correct mode."""

import numpy as np
import pytest
from browsing import PHONE, correct, drag, hosting_book, on_screen, ready, touch
from helpers import FIVE, box, draw_page, encoded, write_zip
from PIL import Image
from playwright.sync_api import expect

from comicpage import Frame, KomawariError, Page
from comicpage.datasets.corrections import default_folder, holds_corrections
from comicpage.datasets.labelled import read_labelled
from komawari.web.reader.editing import merge_frames, split_frames, storable


def five(**more):
    return Page(800, 1140, [box(*bounds) for bounds in FIVE], **more)


@pytest.fixture
def book(tmp_path):
    blots = Image.fromarray(np.random.default_rng(0).integers(0, 256, (9, 6), np.uint8)).resize((800, 1140), 0)
    images = [draw_page(), draw_page(FIVE[:3]), blots]
    return write_zip(tmp_path / "book.cbz", [(f"{n}.png", encoded(image)) for n, image in enumerate(images, 1)])


def assert_stored(tab, book, count, expected):
    expect(tab.locator("polygon.frame")).to_have_count(count)
    expect(tab.locator("#saved")).to_have_text("Saved")
    page = read_labelled(default_folder(book))[0].page
    assert len(page.frames) == count
    for number, bounds in expected.items():
        assert page.frames[number].bounds == pytest.approx(bounds, abs=6)
    return page


def test_a_split_spares_a_neighbour_that_the_line_only_enters():
    frames = split_frames(five(direction="rtl"), ((200, 380), (200, 760)), "rows")
    assert [frame.bounds for frame in frames] == [*FIVE[:2], (200, 424, 750, 720), (50, 424, 200, 720), *FIVE[3:]]
    with pytest.raises(KomawariError, match="across a frame"):
        split_frames(five(), ((200, 430), (200, 450)), "rows")


def test_a_merge_fills_the_gutter_and_covers_no_third_frame():
    row, *rest = merge_frames(five(), ((500, 200), (200, 200)))
    assert row.corners.tolist() == [[50, 60], [750, 60], [750, 400], [50, 400]] and len(rest) == 3
    bent, *_ = merge_frames(five(), ((200, 200), (200, 500)))
    assert bent.corners == pytest.approx(np.array([[50, 60], [420, 60], [420, 424], [750, 424], [750, 720], [50, 720]]))
    with pytest.raises(KomawariError, match="inside another"):
        merge_frames(five(), ((200, 200), (10, 10)))


def test_a_frame_that_crosses_itself_is_refused_unless_it_was_stored_so():
    page = Page(800, 1140, [Frame([(0, 0), (90, 90), (90, 0), (0, 50)])])
    with pytest.raises(KomawariError, match="frame 1 crosses itself"):
        storable(page, five())
    assert len(storable(page, page).frames) == 1


def test_the_tools(visit, book):
    correct(book, [five(checked=True)])
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=correct")
        tab.mouse.click(*on_screen(tab, 200, 200))
        drag(tab, (120, 400), (120, 350))
        assert_stored(tab, book, 5, {0: (50, 60, 420, 350)})
        drag(tab, (50, 60), (500, 200))
        expect(tab.get_by_role("alert")).to_contain_text("may not cross")
        tab.get_by_label("Select frame 1").click()
        tab.keyboard.press("f")
        drag(tab, (418, 352), (300, 410))
        assert_stored(tab, book, 6, {0: (50, 60, 420, 350), 5: (300, 352, 418, 410)})
        tab.get_by_label("Delete frame 2").dblclick()
        assert_stored(tab, book, 5, {1: FIVE[2]})
        tab.keyboard.press("s")
        drag(tab, (600, 415), (600, 730))
        assert_stored(tab, book, 6, {1: (50, 424, 600, 720), 2: (600, 424, 750, 720)})
        tab.keyboard.press("m")
        drag(tab, (200, 900), (500, 900))
        assert assert_stored(tab, book, 5, {3: (50, 744, 750, 1080)}).checked
        tab.select_option("#direction", "rtl")
        ready(tab).click("#redetect")
        expect(tab.locator("#checked")).not_to_be_checked()
        assert not assert_stored(tab, book, 5, {0: FIVE[1], 1: FIVE[0]}).checked

        tab = visit(f"{address}#mode=correct", **PHONE)
        for _ in "12":  # before it is selected, and after
            touch(tab, (on_screen(tab, 200, 560), on_screen(tab, 260, 800)))
            tab.touchscreen.tap(*on_screen(tab, 200, 560))
        expect(tab.locator("#undo")).to_be_disabled()
        touch(tab, (on_screen(tab, 750, 570), on_screen(tab, 600, 570)))
        assert_stored(tab, book, 5, {2: (50, 424, 600, 720)})


def test_checking_a_book_and_taking_it_all_back(visit, book):
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=correct")
        tab.get_by_label("Delete frame 1").click()
        tab.keyboard.press("c")
        expect(tab.locator("#tally")).to_have_text("1 of 3 pages checked")
        progress = f"{address}api/{tab.request.get(f'{address}api/book').json()['id']}/progress"
        while None in (rated := [page["confidence"] for page in tab.request.get(progress).json()["pages"]]):
            tab.wait_for_timeout(200)
        assert rated[2] != rated[1]
        for number in "323" if rated[2] < rated[1] else "232":
            tab.keyboard.press("n")
            expect(tab.locator("#number")).to_have_value(number)
        expect(tab.locator("#saved")).to_contain_text("not saved yet")
        tab.locator("#pages button").first.click()
        for key in ("Control+z", "Control+z"):
            ready(tab).keyboard.press(key)
        expect(tab.locator("#saved")).to_contain_text("not saved yet")
        expect(tab.locator("#pages button").first).to_have_class("")
        assert not holds_corrections(default_folder(book))

        other = visit(f"{address}#mode=correct")
        other.keyboard.press("c")
        expect(other.locator("#saved")).to_have_text("Saved")
        tab.evaluate("dispatchEvent(new Event('focus'))")
        expect(tab.locator("#checked")).to_be_checked()
        expect(tab.locator("#pages button").first).to_have_class("checked")
