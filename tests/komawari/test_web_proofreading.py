"""Strings, kinds, order, speakers and names in the web page's Correct mode."""

from dataclasses import replace

from browsing import PHONE, correct, drag, hosting_book, labelled_book, on_screen, ready, touch
from helpers import box, encoded, write_zip
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from comicpage import Box, Page
from comicpage.datasets.corrections import default_folder
from comicpage.datasets.labelled import read_labelled
from komawari.pipeline.completion import with_missing_boxes
from komawari.web.reader.editing import arrangement

FRAMES = [box(10, 10, 390, 290), box(10, 310, 390, 590)]
NAME = "<img src=x onerror=alert(1)> & Co"


def said(x, y, string=None, **fields):
    return Box("text", (x, y, x + 80, y + 40), text=string, **{"frame": int(y > 300)} | fields)


def person(x, y, character=None):
    face, body = (x + 20, y, x + 60, y + 40), (x, y - 10, x + 80, y + 130)
    return [Box(*each, character=character, frame=int(y > 300)) for each in (("face", face), ("body", body))]


TEXTS = [said(30, 30, "HELO", character="0"), said(250, 30, unread="illegible"), said(30, 330, "HOTEL")]
PAGE = Page(400, 600, FRAMES, [*TEXTS, *person(30, 140, "0"), *person(250, 140, "1"), *person(250, 440)])


def stored(tab, book, number=0):
    expect(tab.locator("#saved")).to_have_text("Saved")
    return read_labelled(default_folder(book))[number].page.boxes


def test_a_drawn_text_takes_its_place_and_texts_follow_their_frames():
    page = Page(400, 600, FRAMES, [said(250, 30), said(30, 330), said(30, 30), said(30, 400, frame=None)])
    assert arrangement(replace(page, boxes=page.boxes[:3]), [False] * 3) == [(0, 0), (1, 1), (2, 0)]
    swapped = replace(page, frames=FRAMES[::-1])
    assert arrangement(swapped, [False, False, False, True]) == [(1, 0), (3, 0), (0, 1), (2, 1)]


def test_found_boxes_take_the_names_of_corrected_people_and_no_ones_id():
    page = Page(400, 600, FRAMES, [person(30, 140, "Ann")[0], said(30, 90, character="0"), said(30, 30)])
    texts = [said(130, 200, character="5"), said(30, 330, character="0")]
    found = Page(400, 600, FRAMES, [*texts, *person(30, 140, "5")], labelled=("text", "body"))
    assert [(b.category, b.bounds[1], b.character) for b in with_missing_boxes(page, found).boxes] == [
        ("text", 90, "0"),
        ("text", 30, None),
        ("text", 200, "Ann"),
        ("text", 330, "1"),
        ("face", 140, "Ann"),
        ("body", 130, "Ann"),
    ]


def test_proofreading_a_page_into_a_transcript(visit, cli, tmp_path):
    book = labelled_book(tmp_path / "book.cbz", PAGE, PAGE)
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=correct")
        string, name, before = tab.locator("#string"), tab.locator("#person"), on_screen(tab, 0, 0)
        tab.keyboard.press("p")
        expect(string).to_be_focused()
        expect(string).to_have_value("HELO")
        assert tab.evaluate("crop.getScreenCTM().a / stage.getScreenCTM().a") > 2 and on_screen(tab, 0, 0) == before
        tab.keyboard.press("Control+a")
        tab.keyboard.type("can't <b>stop")  # each of these is a key of the page's too
        string.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
        expect(tab.locator("#proof-title")).to_have_text("1 of 3")
        tab.keyboard.press("Enter")
        tab.keyboard.type("WHY?")
        tab.keyboard.press("Alt+ArrowUp")
        expect(tab.locator("#proof-title")).to_have_text("1 of 3")
        assert [(b.text, b.unread) for b in stored(tab, book)[:2]] == [("WHY?", None), ("can't <b>stop", None)]
        tab.get_by_label("Select text 3").click()
        tab.get_by_role("button", name="Other").click()
        expect(name).to_be_disabled()

        tab.keyboard.press("l")
        drag(tab, (290, 50), (290, 250))
        expect(tab.locator(".speaks")).to_have_count(2)
        tab.keyboard.press("v")
        tab.mouse.click(*on_screen(tab, 70, 160))
        name.fill("12")
        name.press("Enter")
        expect(tab.get_by_role("alert")).to_contain_text("more than digits")
        name.fill(NAME)
        tab.mouse.click(*on_screen(tab, 290, 460))  # which leaves the field for another box
        expect(name).to_have_value("")
        assert [b.character for b in stored(tab, book)] == ["1", NAME, None, NAME, NAME, "1", "1", None, None]
        expect(tab.locator(".who")).to_have_text(NAME)

        tab.keyboard.press("PageDown")
        expect(tab.locator("#proof")).to_be_hidden()
        ready(tab).keyboard.press("Enter")
        expect(tab.locator("#names option")).to_have_attribute("value", NAME)
        tab.keyboard.type("ABC")
        tab.keyboard.press("Escape")
        tab.keyboard.press("Control+z")
        expect(tab.get_by_label("Select text 1")).to_have_text("text 1: HELO")
        tab.get_by_label("Read frame 2 earlier").click()
        expect(tab.get_by_label("Select text 1")).to_have_text("text 1: HOTEL")
        assert stored(tab, book, 1)[0].text == "HOTEL"
    assert cli("convert", default_folder(book), "--format", "transcript")[1].splitlines()[3:8] == [
        "  Frame 1",
        "    [speaker 1] WHY?",
        f"    [{NAME}] can't <b>stop",
        "  Signs and titles",
        "    HOTEL",
    ]


def test_proofreading_by_touch(visit, tmp_path):
    book = labelled_book(tmp_path / "book.cbz", PAGE)
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=correct", **PHONE)
        tab.tap("#tools [value=speaker]")
        touch(tab, (on_screen(tab, 290, 460), on_screen(tab, 290, 550)))
        touch(tab, (on_screen(tab, 70, 350), on_screen(tab, 290, 550)))
        for part in ("#crop", "#string"):
            expect(tab.locator(part)).to_be_in_viewport(ratio=0.99)
        tab.fill("#person", "Bo")
        tab.get_by_label("Move it up").tap()
        tab.get_by_label("Previous text").tap()
        expect(tab.locator("#string")).to_be_focused()
        assert [b.text or b.category for b in stored(tab, book) if b.character == "Bo"] == ["HOTEL", "face", "body"]
        assert stored(tab, book)[1].text == "HOTEL"
        assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_proofread_reads_the_texts_that_have_no_string(visit, tmp_path):
    image = Image.new("L", (400, 600), 255)
    for y in (35, 335):
        ImageDraw.Draw(image).text((35, y), "STOP", font=ImageFont.load_default(26))
    book = write_zip(tmp_path / "book.cbz", [("1.png", encoded(image))])
    correct(book, [Page(400, 600, FRAMES, [said(30, 30), said(30, 330, "MINE")])])
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=correct")
        tab.click("#proofread")
        expect(tab.locator("#string")).to_have_value("STOP")
        tab.fill("#string", "STOP!")
        first, second = stored(tab, book)[:2]
        assert ([line.text for line in first.lines], second.text) == (["STOP!"], "MINE")
        for _ in "12":
            tab.keyboard.press("Enter")
        tab.get_by_text("None is missing").click()
        expect(tab.get_by_label("Text", exact=True)).to_be_checked()
