import pytest
from helpers import box, complaints, pages_in, tile, write_zip

from comicpage import Page
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections, revision_of


def page_with(width):
    return Page(24, 32, [box(0, 0, width, 9)])


def widths(corrections, book):
    return [page and page.frames[0].bounds[2] for page in map(corrections.get, book.images)]


@pytest.fixture
def labels(tmp_path):
    """Of two pages that look alike."""
    with open_books([write_zip(tmp_path / "book.cbz", [("1.png", tile(1)), ("2.png", tile(2))])]) as book:
        for image, width in zip(book.images, (11, 12), strict=True):
            Corrections(tmp_path / "labels", book).put(image, page_with(width), "")
    return tmp_path / "labels"


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({"a/x.png": tile(2), "a/y.png": tile(1)}, [12, 11]),
        ({"1.png": tile(99), "2.png": tile(1), "3.png": tile(2)}, [None, 11, 12]),
        ({"01.webp": tile(1, "WEBP", lossless=True), "2.png": tile(2, optimize=True)}, [11, 12]),
    ],
    ids=["renamed", "renumbered after a new cover", "saved again"],
)
def test_a_corrected_page_is_found_again(tmp_path, labels, entries, expected):
    with open_books([write_zip(tmp_path / "book.cbz", entries.items())]) as book:
        corrections = Corrections(labels, book)
        assert widths(corrections, book) == expected and not corrections.unused()
        first = book.images[0]
        corrections.put(first, page_with(20), revision_of(corrections.get(first)))
        assert widths(Corrections(labels, book), book) == [20, *expected[1:]]


def test_corrections_that_fit_no_page_are_named(cli, tmp_path, labels):
    write_zip(tmp_path / "book.cbz", [("1.png", tile(1))])
    status, output, errors = cli("detect", "book.cbz", "--labels", labels)
    assert status == 1 and pages_in(output)[0].frames[0].bounds[2] == 11
    assert [line.rpartition(": ")[2] for line in complaints(errors)] == ["2.png"]
