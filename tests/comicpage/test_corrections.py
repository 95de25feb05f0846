import pytest
from helpers import box, complaints, pages_in, tile, write_zip
from pycocotools.coco import COCO

from comicpage import Page
from comicpage.books.loader import open_books
from comicpage.datasets.corrections import Corrections, StaleRevision, holds_corrections, revision_of
from comicpage.datasets.labelled import read_labelled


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


def test_two_programs_share_a_folder_whose_file_stays_coco(tmp_path, labels):
    with open_books([tmp_path / "book.cbz"]) as book:
        one, other = (Corrections(labels, book) for _ in "12")
        for corrections, image, width in ((one, 1, 5), (other, 0, 6), (one, 1, 7), (one, 1, 8)):
            image = book.images[image]
            corrections.put(image, page_with(width), revision_of(corrections.get(image)))
        assert widths(other, book) == [6, 8]
    coco = COCO(labels / "annotations.json")
    stored = [(coco.imgs[record["image_id"]]["file_name"], record["bbox"][2]) for record in coco.anns.values()]
    assert stored == [("1.png", 6), ("2.png", 8)]


def test_a_forgotten_page_leaves_the_training_data(tmp_path, labels):
    with open_books([tmp_path / "book.cbz"]) as book:
        corrections, (first, second) = Corrections(labels, book), book.images
        with pytest.raises(StaleRevision):
            corrections.put(first, None, "")
        assert corrections.put(first, None, revision_of(corrections.get(first))) == ""
        assert [sample.path for sample in read_labelled(labels)] == list((labels / "images").iterdir())
        assert widths(corrections, book) == [None, 12]
        corrections.put(second, None, revision_of(corrections.get(second)))
        assert not holds_corrections(labels) and widths(Corrections(labels, book), book) == [None, None]


def test_a_direction_that_was_set_beats_the_books_own_but_not_the_flag(cli, tmp_path):
    entries = [("1.png", tile(1)), ("2.png", tile(2)), ("ComicInfo.xml", "<ComicInfo><Manga>No</Manga></ComicInfo>")]
    with open_books([write_zip(tmp_path / "book.cbz", entries)]) as book:
        corrections = Corrections(tmp_path / "labels", book)
        corrections.put(book.images[0], Page(24, 32, [box(0, 0, 9, 30), box(12, 0, 24, 30)]), "")
        corrections.turn("rtl")
    for flags, direction, left in (((), "rtl", 12), (("--direction", "ltr"), "ltr", 0)):
        pages = pages_in(cli("detect", "book.cbz", "--labels", "labels", *flags)[1])
        assert [page.direction for page in pages] == [direction] * 2 and pages[0].frames[0].bounds[0] == left
