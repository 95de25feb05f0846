"""The generator's speed, scaling and memory, on Linux.

python benchmarks/generator.py speed|scaling|memory [OVERRIDE ...]
"""

import io
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from PIL import Image

PAGES = 200
LONG_RUN = 600  # pages. After the first PAGES, most cut-outs and letters are in their caches
SCALING_PAGES = 600


@dataclass
class Usage:
    clock: float
    processor: float
    megabytes: float  # the greatest of any run so far


def generate(out: Path, *overrides: str) -> Usage:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-P", "-m", "komawari", "generate", f"out={out}", *overrides], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Usage(time.perf_counter() - start, processor, after.ru_maxrss / 1024)


def encoding_seconds(folder: Path) -> float:
    seconds = 0.0
    for path in folder.rglob("*.jpg"):
        with Image.open(path) as image:
            image.load()
            start = time.process_time()
            image.save(io.BytesIO(), "JPEG", quality=90)
            seconds += time.process_time() - start
    return seconds


def speed(scratch: Path, overrides: list[str]) -> None:
    """Start-up is measured as a run of one page, and taken off."""
    counts = (1, PAGES + 1, LONG_RUN + 1)
    costs = [
        (generate(scratch / str(count), *overrides, f"count={count}").processor, encoding_seconds(scratch / str(count)))
        for count in counts
    ]
    for (start, stop), (before, after) in zip(pairwise(counts), pairwise(costs), strict=True):
        seconds, encoding = after[0] - before[0], after[1] - before[1]
        print(
            f"pages {start} to {stop - 1}: {1000 * seconds / (stop - start):.1f} ms of CPU each, "
            f"{seconds / encoding:.1f} times Pillow's time to encode them"
        )
    size = sum(path.stat().st_size for path in (scratch / str(counts[-1])).rglob("*") if path.is_file())
    print(f"{size / counts[-1] / 1000:.0f} kB a page, with its labels")


def scaling(scratch: Path, overrides: list[str]) -> None:
    """By the clock, so it needs two idle cores. A run of one page for each worker is taken off."""
    clocks, overrides = [], ["shard_size=50", *overrides]
    for workers in (1, 2):
        short, long = (
            generate(scratch / f"{workers}-{count}", *overrides, f"count={count}", f"workers={workers}")
            for count in (workers, workers + SCALING_PAGES)
        )
        clocks.append(long.clock - short.clock)
    print(f"two workers are {clocks[0] / clocks[1]:.2f} times as fast as one, over {SCALING_PAGES} pages")


def memory(scratch: Path, overrides: list[str]) -> None:
    for count in (500, 5000):
        print(f"{count} pages: peak {generate(scratch / str(count), *overrides, f'count={count}').megabytes:.0f} MB")


if __name__ == "__main__":
    measures = {"speed": speed, "scaling": scaling, "memory": memory}
    if len(sys.argv) < 2 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        measures[sys.argv[1]](Path(folder), sys.argv[2:])
