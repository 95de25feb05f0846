"""Reading order alone: the pages of a labelled set whose true polygons it puts in another order.

python benchmarks/order.py LABELLED
"""

import sys
from pathlib import Path

from comicpage.datasets.labelled import read_labelled
from comicpage.order import reading_order

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    samples = [sample for sample in read_labelled(Path(sys.argv[1]), ("frame",)) if sample.page.ordered]
    wrong = 0
    for sample in samples:
        page = sample.page
        if reading_order(page.frames[::-1], page.width, page.height, page.direction) != page.frames:
            wrong += 1
            print(sample.path)
    print(f"{wrong} of {len(samples)} pages are in the wrong order")
