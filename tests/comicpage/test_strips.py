"""Strips in slices, with a stand-in for the model that finds grey rectangles exactly."""

import tracemalloc
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

import cv2
import numpy as np
import pytest
from helpers import box, draw_page, encoded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from comicpage import Box, Frame, Page
from comicpage.books.book import PageImage
from comicpage.geometry import iou, moved_frame
from comicpage.strips.long_frames import with_long_frames_whole
from comicpage.strips.seams import are_slices, inked_rows
from comicpage.strips.slices import as_slice, linked, slice_of, with_uncut
from comicpage.strips.windows import read_strip

WIDTH = 200


def rectangles(pixels):
    stats = cv2.connectedComponentsWithStats(np.uint8(pixels[..., 0] < 255))[2][1:].tolist()
    frames = [box(x, y, x + width, y + height) for x, y, width, height, _ in sorted(stats, key=lambda row: row[1])]
    return Page(pixels.shape[1], len(pixels), frames, confidence=0.9)


def whole_frames(slices):
    return [moved_frame(f, p.strip_top - p.uncut.offset) for p in with_uncut(slices) for f in p.uncut.page.frames]


def cut(strip, height):
    return list(linked(slice_of(strip, top, height) for top in range(0, strip.height, height)))


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.integers(1, 1500), st.integers(20, 3000)), min_size=1, max_size=6),
    st.integers(60, 2500),
)
def test_each_frame_comes_out_once_and_whole_however_it_is_sliced(lengths, height):
    rows = list(accumulate(length for pair in lengths for length in pair))
    spans = list(pairwise(rows))[::2]
    pixels = np.full((rows[-1] + 10, WIDTH, 3), 255, np.uint8)
    for top, bottom in spans:
        pixels[top:bottom, 20:180] = 90
    slices = [pixels[top : top + height] for top in range(0, len(pixels), height)]
    pages = list(linked(read_strip(slices, rectangles)))
    assert [(page.height, page.confidence) for page in pages] == [(len(each), 0.9) for each in slices]
    assert all(0 <= f.bounds[1] < f.bounds[3] <= page.height for page in pages for f in page.frames)
    frames = whole_frames(pages)
    assert [len(frame.corners) for frame in frames] == [4] * len(spans)
    assert np.allclose([frame.bounds[1::2] for frame in frames], spans, atol=3)


@pytest.mark.parametrize("gutter", [0, 50])
def test_memory_does_not_grow_with_the_strip(gutter):
    """With no gutter, it is one endless frame."""

    def peak(count):
        def slices():
            for _ in range(count):
                pixels = np.full((400, WIDTH, 3), 90, np.uint8)
                pixels[200 : 200 + gutter] = 255
                yield pixels

        tracemalloc.start()
        assert sum(1 for _ in with_uncut(linked(read_strip(slices(), rectangles)))) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(70) < 1.2 * peak(25)


def test_slices_of_slightly_different_widths_are_one_strip():
    pixels = np.full((900, WIDTH, 3), 255, np.uint8)
    pixels[50:700, 20:180] = 90
    widths = [WIDTH, WIDTH + 1, WIDTH - 20]
    slices = [cv2.resize(part, (width, 300)) for part, width in zip(np.split(pixels, 3), widths, strict=True)]
    pages = list(linked(read_strip(slices, rectangles)))
    assert [page.width for page in pages] == widths
    assert pages[2].frames[0].bounds == pytest.approx((18, 0, 162, 100), abs=1)
    (frame,) = whole_frames(pages)
    assert len(frame.corners) == 4 and frame.bounds == pytest.approx((20, 50, 180, 700), abs=1)


@pytest.mark.parametrize(("gutter", "count"), [(None, 1), (slice(499, 501), 2), (slice(490, 510), 2)])
def test_pieces_of_a_long_frame_are_joined_where_no_border_parts_them(gutter, count):
    pixels = np.array(draw_page([(20, 20, 180, 1400)], (WIDTH, 1500), sparse=True))
    if gutter:
        pixels[gutter] = 0
    pieces = [box(20, 960, 180, 1400), box(20, 20, 180, 495), box(21, 505, 179, 990)]
    frames = with_long_frames_whole(pieces, pixels)
    assert len(frames) == count and sum(frame.shape.area for frame in frames) == pytest.approx(160 * 1380, rel=0.02)


def test_slanted_frames_and_insets_are_joined_to_their_own_parts():
    slanted, inset = Frame([(10, 20), (190, 60), (150, 280), (30, 190)]), box(60, 80, 110, 130)
    frames = whole_frames(cut(Page(WIDTH, 300, [slanted, inset]), 100))
    assert [round(iou(found.shape, true.shape), 2) for found, true in zip(frames, (slanted, inset), strict=True)] == [
        1,
        1,
    ]


def test_frames_that_only_meet_at_a_seam_stay_apart():
    slices = cut(Page(WIDTH, 200, [box(0, 0, WIDTH, 100.4), box(0, 99.7, WIDTH, 200)]), 100)
    assert [[frame.link for frame in page.frames] for page in slices] == [[None], [None]]


def test_a_cut_text_is_said_once_and_is_whole_in_its_frames_view():
    text = Box("text", (50, 180, 150, 230), text="HELLO", balloon=box(30, 170, 170, 260).corners)
    slices = list(with_uncut(cut(Page(WIDTH, 400, [box(10, 20, 190, 225)], [text]), 100)))
    assert [[(each.text, each.link) for each in page.boxes] for page in slices[1:3]] == [[(None, 2)], [("HELLO", 2)]]
    (whole,) = slices[0].uncut.page.boxes
    assert (whole.bounds, whole.text) == (text.bounds, "HELLO")
    assert [len(page.views()) for page in slices[:3]] == [1, 0, 0]
    assert slices[0].views()[0] == pytest.approx((10, 20, 190, 261.6))


def test_art_in_no_frame_gets_a_view_and_a_gutter_none():
    pixels = np.full((900, WIDTH, 3), 255, np.uint8)
    pixels[20:120, 10:190] = pixels[400:520, 60:90] = 0
    slices = list(with_uncut(cut(Page(WIDTH, 900, [box(10, 20, 190, 120)]), 300)))
    for page in slices:
        page.uncut.inked = inked_rows(pixels[page.strip_top :][:300])
    assert [page.views() for page in slices] == [[(10, 20, 190, 120)], [(0, 100, WIDTH, 220)], []]


def test_corrected_parts_are_linked_where_they_come_near_the_seam():
    upper, lower = (
        Page(WIDTH, 100, [box(10, 40, 190, 98.5)]),
        Page(WIDTH, 100, [box(12, 1, 189, 50), box(10, 60, 190, 90)]),
    )
    frames = whole_frames(linked([as_slice(upper, 0), as_slice(lower, 100)]))
    assert [frame.bounds for frame in frames] == [(10, 40, 190, 150), (10, 160, 190, 190)]


def test_links_do_not_reach_into_another_strip():
    first, second = cut(Page(WIDTH, 200, [box(10, 50, 190, 150)]), 100)
    assert [len(page.uncut.page.frames) for page in with_uncut([first, replace(second, strip_top=0)])] == [1, 1]


def images(pictures, kind="JPEG"):
    return [PageImage(str(n), str(n), partial(encoded, picture, kind)) for n, picture in enumerate(pictures)]


def sliced(strip, height):
    return [
        strip.crop((0, top, strip.width, min(top + height, strip.height))) for top in range(0, strip.height, height)
    ]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("height", [130, 450, 1050])
def test_slices_are_recognised(height, sparse):
    strip = draw_page([(20, top, 280, top + 300) for top in range(30, 3700, 400)], (300, 4100), sparse=sparse)
    assert are_slices(images(sliced(strip, height)))
    if not sparse:  # empty frames of one width fit each other in any order
        assert not are_slices(images(sliced(strip, height)[::-1]))


def test_a_cover_and_a_damaged_slice_do_not_hide_a_strip():
    strip = draw_page([(20, top, 280, top + 300) for top in range(30, 3700, 400)], (300, 4100))
    book = images([Image.new("RGB", (500, 700), "red"), *sliced(strip, 450)])
    book[4].source = lambda: b"damaged"
    assert are_slices(book)


def test_a_strip_is_recognised_though_few_seams_cut_a_frame():
    cut_frames = [(20, top - 150, 180, top + 150) for top in (300, 6900, 8400)]
    whole_ones = [(20, top + 60, 180, top + 240) for top in range(900, 6300, 600)]
    assert are_slices(images(sliced(draw_page(cut_frames + whole_ones, (WIDTH, 9000)), 300)))


@pytest.mark.parametrize(("count", "nights"), [(2, [0]), (3, [1]), (8, [2]), (12, [1, 4, 7])])
@pytest.mark.parametrize("level", [0, 30])
def test_dark_frames_that_bleed_into_each_other_make_no_strip(count, nights, level):
    pages = [draw_page([(15, 15, 285, 150 + n), (15, 160 + n, 285, 385)], (300, 400)) for n in range(count)]
    for number in nights:
        pages[number].paste((level,) * 3, (0, 200, 140, 400))
        pages[number + 1].paste((level,) * 3, (0, 0, 140, 150))
    assert not are_slices(images(pages))


def test_a_dark_strip_is_recognised():
    strip = Image.new("RGB", (300, 3000), "white")
    for top in range(100, 2800, 500):
        strip.paste((20, 20, 40), (20 + top // 40, top, 280, top + 350))
    assert are_slices(images(sliced(strip, 330)))


def test_pages_are_no_slices():
    bleeding = [draw_page([(0, 0, 140 + 9 * n, 190), (0, 200, 300 - 20 * n, 400)], (300, 400)) for n in range(6)]
    margined = [draw_page([(20, 20, 280, 100 + 40 * n)], (300, 400)) for n in range(6)]
    columns = [draw_page([(20, -20, 140, 180 + n), (20, 200 + n, 140, 420)], (300, 400), sparse=True) for n in range(6)]
    barred = [ImageOps.expand(page, (30, 0), "black") for page in margined]
    black = [Image.new("RGB", (300, 400))] * 4
    one_pair = margined[:3] * 2 + columns[:2] + margined
    for book in (bleeding, bleeding[:1] * 5, margined, columns, barred, black, one_pair, bleeding[:1]):
        assert not are_slices(images(book))
