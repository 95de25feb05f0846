"""What correcting a few pages gains: fine-tunes `fast` on a book's first 20 pages, and scores the rest and another set.

python benchmarks/fine_tuning.py BOOK OTHER OUT [OPTION=VALUE ...]

BOOK is a labelled folder that `fast` has not seen. The options go to `komawari train`.
"""

import sys
from pathlib import Path

from comicpage.datasets.labelled import read_labelled
from comicpage.formats.coco import to_coco
from comicpage.io.files import write_bytes, write_json
from komawari.cli.main import main as komawari

CORRECTED = 20

if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    book, other, out = map(Path, sys.argv[1:4])
    samples = read_labelled(book)
    for name, part in (("corrected", samples[:CORRECTED]), ("rest", samples[CORRECTED:])):
        for sample in part:
            write_bytes(out / name / "images" / sample.page.name, sample.content())
        write_json(out / name / "annotations.json", to_coco([sample.page for sample in part], scores=False))
    sys.exit(
        komawari(["train", "init=fast", f"data={out / 'corrected'}", f"out={out / 'tuned'}", *sys.argv[4:]])
        or komawari(
            ["bench", f"data=[{out / 'rest'},{other}]", f"models=[fast,{out / 'tuned'}]", f"out={out / 'report'}"]
        )
    )
