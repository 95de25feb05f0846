"""The command line, Python, `library`, the reader and the HTTP API give the same frames."""

import json
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest
from browsing import correct, hosting, hosting_book
from helpers import FIVE, box, draw_page, encoded, write_zip

from comicpage import Page
from comicpage.formats.results import to_json
from komawari.web.service import http_api

RIGHT_TO_LEFT = ("ComicInfo.xml", b"<ComicInfo><Manga>YesAndRightToLeft</Manga></ComicInfo>")
SPANS = [(40, 340), (420, 780), (860, 1650), (1740, 1960)]  # of a strip, which is sliced every 500 rows


def ask(url, body=None, method=None):
    request = Request(url, body, {"Content-Type": "application/json"}, method=method)
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)


@contextmanager
def reading(book):
    """Yields the address under which the reader has the book's pages."""
    with hosting_book(book) as address:
        yield f"{address}api/{ask(f'{address}api/book')['id']}/pages"


def frames_of(pages):
    return [[frame["corners"] for frame in page["frames"]] for page in pages]


@pytest.fixture(scope="module")
def images():
    return [encoded(page, "JPEG") for page in (draw_page(FIVE[:2]), draw_page(), draw_page(FIVE[2:]))]


@pytest.fixture(scope="module")
def slices():
    strip = draw_page([(30, top, 370, bottom) for top, bottom in SPANS], (400, 2000))
    return [(f"{n}.png", encoded(strip.crop((0, 500 * n, 400, 500 * n + 500)))) for n in range(4)]


@pytest.mark.slow
def test_every_way_to_a_book_gives_the_same_frames(cli, fast, images, slices):
    Path("in").mkdir()
    manga = write_zip(Path("in/manga.cbz"), [*((f"{n}.jpg", image) for n, image in enumerate(images)), RIGHT_TO_LEFT])
    webtoon = write_zip(Path("in/webtoon.cbz"), slices)
    correct(manga, [Page(800, 1140, [box(*FIVE[4])], direction="rtl")])
    assert cli("library", "in", "out", "--workers", 1)[0] == 0
    for book, labels in ((webtoon, None), (manga, f"{manga}.labels")):
        pages = json.loads(cli("detect", book, *["--labels", labels] * bool(labels))[1])["pages"]
        expected = frames_of(pages)
        assert all(expected) and ("strip_top" in pages[0]) == (book == webtoon)
        assert frames_of(to_json(found := list(fast.detect_book(book, labels=labels)))["pages"]) == expected
        assert frames_of(json.loads(Path("out", f"{book.stem}.json").read_text())["pages"]) == expected
        with reading(book) as reader:
            in_correct = [ask(f"{reader}/{n}/labels")["page"] for n in range(len(pages))]
            in_read = [ask(f"{reader}/{n}/views?width=600&height=800")["frames"] for n in range(len(pages))]
        assert frames_of(in_correct) == expected
        assert in_read == [len((page.uncut.page if page.uncut else page).frames) for page in found]
    assert len(expected[0]) == 1
    with hosting(http_api(direction="rtl")) as address:
        assert frames_of(ask(f"{address}v1/detect", image)["pages"][0] for image in images[1:]) == expected[1:]


def test_checking_every_slice_in_correct_keeps_a_cut_frame_whole(fast, slices, tmp_path):
    book = write_zip(tmp_path / "webtoon.cbz", slices)
    with reading(book) as reader:
        for number in range(len(slices)):
            shown = ask(labels := f"{reader}/{number}/labels")
            ask(labels, json.dumps(shown | {"page": shown["page"] | {"checked": True}}).encode(), "PUT")
        fresh = ask(f"{reader}/2/labels?fresh=true")["page"]
    pages = list(fast.detect_book(book, labels=f"{book}.labels"))
    views = [(y0 + page.strip_top, y1 + page.strip_top) for page in pages for _, y0, _, y1 in page.views()]
    assert all(page.checked for page in pages) and np.allclose(views, SPANS, atol=5)
    assert np.allclose(frames_of([fresh])[0], [box(30, 0, 370, 500).corners], atol=5)
