"""`komawari library`: two workers against one, and peak memory for few books and for many. On Linux.

python benchmarks/library.py [SCALE]

It takes about a minute on two quiet cores. SCALE multiplies the numbers of books.
"""

import io
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from komawari.generating import load_generator

PAGES = 12  # different ones
TIMED_BOOKS, TIMED_PAGES = 16, 24
FEW, MANY = 24, 300  # books of one page
COMIC_INFO = "<ComicInfo><Manga>No</Manga></ComicInfo>"


@dataclass
class Run:
    seconds: float = 0
    cpu_seconds: float = 0
    driver: float = 0  # peak megabytes
    worker: float = 0


def generated_pages() -> list[bytes]:
    generator, files = load_generator("style=western", "split=test"), [io.BytesIO() for _ in range(PAGES)]
    for number, file in enumerate(files):
        Image.fromarray(generator.page(number)[0]).save(file, "JPEG", quality=90)
    return [file.getvalue() for file in files]


def write_library(folder: Path, books: int, length: int, pages: list[bytes]) -> Path:
    for book in range(books):
        (series := folder / f"series {book // 10}").mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(series / f"{book}.cbz", "w") as archive:
            archive.writestr("ComicInfo.xml", COMIC_INFO)
            for number in range(length):
                archive.writestr(f"{number}.jpg", pages[(book + number) % PAGES])
    return folder


def peak_megabytes(pid: int | str) -> float:
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) / 1024 if peak else 0


def measure(library: Path, out: Path, workers: int) -> Run:
    """The whole command, with its start."""
    command = [sys.executable, "-P", "-m", "komawari", "library", str(library), str(out), "--workers", str(workers)]
    run, start, before = Run(), time.perf_counter(), os.times()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as driver:
        while driver.poll() is None:
            with suppress(OSError):  # a process has just ended
                run.driver = max(run.driver, peak_megabytes(driver.pid))
                children = Path(f"/proc/{driver.pid}/task/{driver.pid}/children").read_text().split()
                run.worker = max([run.worker, *map(peak_megabytes, children)])
            time.sleep(0.05)
    if driver.returncode:
        sys.exit(f"komawari library {library} failed")
    run.seconds, run.cpu_seconds = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
    return run


def main(scratch: Path, scale: float) -> None:
    pages, books = generated_pages(), round(TIMED_BOOKS * scale)
    library = write_library(scratch / "timed", books, TIMED_PAGES, pages)
    one, two = (measure(library, scratch / f"out {workers}", workers) for workers in (1, 2))
    for name, run in (("1 worker", one), ("2 workers", two), ("a rerun", measure(library, scratch / "out 2", 2))):
        print(f"{books} books of {TIMED_PAGES} pages, {name}: {run.seconds:.1f} s, {run.cpu_seconds:.1f} CPU-s")
    print(f"two workers reach {one.seconds / two.seconds:.2f} times one")
    for count in (round(FEW * scale), round(MANY * scale)):
        run = measure(write_library(scratch / f"{count}", count, 1, pages), scratch / f"out of {count}", 2)
        print(f"{count} books: the driver takes {run.driver:.0f} MB, and a worker {run.worker:.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), float(sys.argv[1]) if sys.argv[1:] else 1)
