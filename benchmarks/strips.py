"""Webtoons in slices: which books are taken for one, and how many frames come out right.

python benchmarks/strips.py [BOOK...] [OPTION=VALUE...]

The options are the generator's, such as `art=DIR`. Each BOOK is an ordinary one. It is tried as it is, cropped so that
every page bleeds, and stacked and sliced, which should be taken for a strip.
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from comicpage.books.book import Book, PageImage, Volume
from comicpage.books.loader import open_books
from comicpage.geometry import iou_matrix, moved_frame
from comicpage.io.images import encoded
from comicpage.page import Frame
from comicpage.runtime.progress import Report
from comicpage.strips.seams import are_slices
from komawari.generating import load_generator
from komawari.pipeline.book_pages import BookPages
from komawari.pipeline.page_finder import FindOptions

STRIPS, WIDTH, SLICE = 8, 720, 1280


def as_images(pages: list[np.ndarray]) -> list[PageImage]:
    return [PageImage(f"{n}.jpg", f"{n}.jpg", partial(bytes, encoded(page, "JPEG"))) for n, page in enumerate(pages)]


def sliced(strip: np.ndarray) -> list[PageImage]:
    return as_images([strip[top : top + SLICE] for top in range(0, len(strip), SLICE)])


def recognition(paths: list[str]) -> None:
    taken: Counter[str] = Counter()
    books = 0
    for path in paths:
        with open_books([Path(path)]) as book:
            if len(book.images) < 3:
                continue
            books += 1
            pages = [cv2.resize(i.pixels(), (WIDTH, 1024), interpolation=cv2.INTER_AREA) for i in book.images[:20]]
            kinds = {
                "as they are": book.images,
                "of one size": as_images(pages),
                "bleeding": as_images([page[100:-100, 60:-60] for page in pages]),
                "between black bars": as_images([np.pad(page, ((0, 0), (40, 40), (0, 0))) for page in pages]),
                "sliced": sliced(np.concatenate(pages)[300:]),
            }
            taken.update({kind: int(are_slices(images)) for kind, images in kinds.items()})
    for kind, count in taken.items():
        print(f"books {kind}: {count} of {books} are taken for strips")


def frames(options: list[str]) -> None:
    style = ("style=webtoon", f"style.webtoon.width=[{WIDTH},{WIDTH}]", "style.webtoon.aspect=[14,14]", "split=test")
    generator, finder = load_generator(*style, *options), FindOptions().load()
    counts = {strip: np.zeros(4) for strip in (False, True)}
    recognised = 0
    for pixels, truth in map(generator.page, range(STRIPS)):
        images = sliced(pixels)
        recognised += are_slices(images)
        book = Book("strip", images, volumes=[Volume("strip", images=images, forced=True)])
        for strip in counts:
            start, found = time.process_time(), list[Frame]()
            for number, result in enumerate(BookPages(book, partial(replace, finder), Report(print), strip=strip)):
                page, offset = (u.page, u.offset) if (u := result.page.uncut) else (result.page, 0)
                found += [moved_frame(frame, number * SLICE - offset) for frame in page.frames]
            seconds = time.process_time() - start
            right = (iou_matrix([f.shape for f in truth.frames], [f.shape for f in found]).max(1) >= 0.8).sum()
            counts[strip] += right, len(truth.frames), len(found), seconds
    print(f"generated strips: {recognised} of {STRIPS} are recognised")
    for strip, (right, true, total, seconds) in counts.items():
        way = "as a strip" if strip else "as pages"
        print(f"{way}: {right:.0f} of {true:.0f} frames right, {total:.0f} found, {seconds:.1f} CPU-s")


if __name__ == "__main__":
    recognition([argument for argument in sys.argv[1:] if "=" not in argument])
    frames([argument for argument in sys.argv[1:] if "=" in argument])
