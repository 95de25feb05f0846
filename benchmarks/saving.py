"""How long a save takes in a folder that already holds many corrected pages, each of 6 frames and 12 boxes.

python benchmarks/saving.py [PAGES]
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from comicpage.books.book import Book, PageImage
from comicpage.datasets.corrections import Corrections, revision_of
from comicpage.formats.coco import write_folder
from comicpage.geometry import box_corners
from comicpage.io.images import encoded
from comicpage.page import Box, Frame, Page

SAVES = 10  # half to pages that are stored, and half to new ones

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    frames = [Frame(box_corners((1.25, 10 * row + 0.5, 40.75, 10 * row + 9.5))) for row in range(6)]
    page = Page(48, 64, frames, [Box("text", (2.5, 5 * row, 20.5, 5 * row + 4)) for row in range(12)])
    content = encoded(np.zeros((64, 48, 3), np.uint8), "PNG")
    names = [f"{number}.png" for number in range(count + SAVES // 2)]
    book = Book("book", [PageImage(name, name, (content + name.encode()).__bytes__) for name in names])
    with tempfile.TemporaryDirectory() as folder:
        write_folder(Path(folder), [replace(page, name=name) for name in names[:count]], book)
        started = time.process_time()
        corrections = Corrections(Path(folder), book)
        print(f"opening {count} pages: {time.process_time() - started:.2f} s of processor time")
        spent = []
        for image in book.images[-SAVES:]:
            start = np.array([time.perf_counter(), time.process_time()])
            corrections.put(image, replace(page, checked=True), revision_of(corrections.get(image)))
            spent.append((time.perf_counter(), time.process_time()) - start)
    for clock, seconds in zip(("the clock", "processor time"), np.transpose(spent), strict=True):
        print(f"a save, by {clock}: median {median(seconds):.3f} s, longest {max(seconds):.3f} s")
