"""The web page's Download dialog."""

import json
import threading
import zipfile
from concurrent.futures import CancelledError
from contextlib import closing

import pytest
from browsing import LOADER, hosting_book, labelled_book, ready
from helpers import box, write_zip
from playwright.sync_api import expect

from comicpage import Box, Page
from comicpage.books.book import PageImage
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections, default_folder
from komawari.pipeline.page_finder import FindOptions
from komawari.web.reader.downloads import Download, Downloads
from komawari.web.reader.page_cache import PageCache
from komawari.web.reader.pages import ReaderPages

SAID = Box("text", (20, 20, 60, 40), text="HELLO", balloon=[(15, 15), (65, 15), (65, 45), (15, 45)])
PAGE = Page(200, 300, [box(10, 10, 190, 140), box(10, 150, 190, 290)], [SAID], checked=True)


@pytest.fixture
def book(tmp_path):
    return labelled_book(tmp_path / "my book.cbz", PAGE, PAGE)


def download(tab, kind):
    tab.select_option("#kind", kind)
    with tab.expect_download(timeout=120_000) as coming:
        tab.click("#download-start")
    return coming.value.suggested_filename, coming.value.path()


def test_a_checked_book_is_offered_in_each_kind_as_detect_writes_it(visit, cli, book, tmp_path):
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=correct")
        tab.get_by_label("Delete frame 2").click()
        tab.keyboard.press("n")
        expect(tab.get_by_role("dialog")).to_contain_text("Every page is checked")
        tab.keyboard.press("c")  # is not for the page behind the dialog
        name, path = download(tab, "json")
        assert name == "my book.labels.json"
        assert [(len(p["frames"]), p["checked"]) for p in json.loads(path.read_text())["pages"]] == [
            (1, True),
            (2, True),
        ]
        name, path = download(tab, "koreader")
        assert name == "my book.json" and json.loads(path.read_text())["total_pages"] == 2
        assert download(tab, "transcript")[1].read_text().count("HELLO") == 2
        assert len(json.loads(download(tab, "coco")[1].read_text())["images"]) == 2
        assert json.loads(download(tab, "mokuro")[1].read_text())["pages"][0]["blocks"][0]["lines"] == ["HELLO"]
        tab.select_option("#kind", "epub")
        tab.fill("#language", "ja")
        epub = zipfile.ZipFile(download(tab, "epub")[1])
        assert b">ja</dc:language>" in epub.read("EPUB/book.opf")
        tab.select_option("#kind", "device")
        tab.select_option("#device", "kobo-libra")
        assert download(tab, "device")[0] == "my book (kobo-libra).kepub.epub"
        name, path = download(tab, "cbz")
        assert name == "my book (guided).cbz"
        assert cli("detect", book, "--labels", default_folder(book), "-o", tmp_path / name)[0] == 0
        assert cli("convert", tmp_path / name)[1] == cli("convert", path.rename(tmp_path / "web.cbz"))[1]
        tab.goto("about:blank")
        tab.set_content(epub.read("EPUB/p1.xhtml").decode())
        assert "paragraph: HELLO" in tab.get_by_role("region", name="Frame 1").aria_snapshot()


def test_a_download_shows_progress_can_be_cancelled_and_names_a_torn_page(visit, book, monkeypatch):
    with zipfile.ZipFile(book) as archive:
        files = [(name, archive.read(name)) for name in archive.namelist()]
    write_zip(book, [*files, ("3.png", b"torn")])
    go_on, advance = threading.Event(), Download.advance

    def advance_and_wait(self, count):
        advance(self, count)
        assert not count or go_on.wait(120)

    monkeypatch.setattr(Download, "advance", advance_and_wait)
    with hosting_book(book) as address:
        tab = visit(f"{address}#mode=read")
        ready(tab).get_by_role("button", name="Download").click()
        tab.click("#download-start")
        expect(tab.locator("#download-status")).to_have_text("Reading page 2 of 3")
        with tab.expect_response(lambda response: response.request.method == "DELETE") as answer:
            tab.get_by_role("button", name="Cancel").click()
        go_on.set()
        assert tab.request.get(f"{answer.value.url}/file").status == 422
        expect(tab.locator("#download-status")).to_have_text("Cancelled.")
        assert len(json.loads(download(tab, "json")[1].read_text())["pages"]) == 2
        expect(tab.locator("#omissions")).to_contain_text("3.png: is damaged")


def test_cancelling_stops_the_writer_too_and_leaves_no_file(book, monkeypatch):
    with (
        open_books([book]) as opened,
        closing(PageCache(opened, FindOptions(), LOADER)) as cache,
        closing(Downloads(ReaderPages(cache, Corrections(default_folder(book), opened), None))) as downloads,
    ):
        content = PageImage.content

        def cancel_while_writing(image):
            if downloads._latest and downloads._latest.stage == "writing":
                downloads.cancel()
            return content(image)

        monkeypatch.setattr(PageImage, "content", cancel_while_writing)
        job = downloads.start("cbz", "", "fast")
        with pytest.raises(CancelledError):
            job.work.result()
        assert (job.stage, job.done) == ("writing", 1)
    assert not job.destination.path.parent.exists()
