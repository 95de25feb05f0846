"""Edits per true letter or digit in the strings that are read, with missed texts included.

python benchmarks/words.py MODEL LABELLED...

A found text counts as a reading of the true text that it overlaps best. Case and punctuation do not count.
"""

import sys
import unicodedata
from pathlib import Path

import numpy as np

import komawari
from comicpage.datasets.labelled import read_labelled
from comicpage.geometry import box_iou
from comicpage.page import Box, Page

LEAST_IOU = 0.05


def letters(box: Box) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKC", box.text or "").casefold() if letter.isalnum())


def levenshtein(first: str, second: str) -> int:
    above = list(range(len(second) + 1))
    for count, one in enumerate(first, 1):
        costs = [count]
        for place, other in enumerate(second):
            costs.append(min(costs[-1] + 1, above[place + 1] + 1, above[place] + (one != other)))
        above = costs
    return above[-1]


def errors_on(truth: Page, found: Page) -> tuple[int, int]:
    """The edits, and the true letters."""
    texts = [box for box in truth.boxes if box.category == "text"]
    readings = [""] * len(texts)
    for box in found.boxes if texts else ():
        ious = box_iou(np.array([box.bounds]), np.array([text.bounds for text in texts]))[0]
        if ious.max() > LEAST_IOU:
            readings[ious.argmax()] += letters(box)
    strings = list(map(letters, texts))
    return sum(map(levenshtein, strings, readings)), sum(map(len, strings))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    model = komawari.load(sys.argv[1], read_text=True)
    for name in sys.argv[2:]:
        samples = [s for s in read_labelled(Path(name), ("text",)) if any(box.text for box in s.page.boxes)]
        if not samples:
            sys.exit(f"{name}: has no texts with strings")
        edits, total = np.sum([errors_on(s.page, model.detect(s.path, s.page.direction)) for s in samples], 0)
        print(f"{name}: {edits} edits in {total} letters, {edits / total:.3f}")
