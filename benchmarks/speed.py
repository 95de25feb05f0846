"""Processor time and peak memory for finding frames, and for all four categories. On Linux.

python benchmarks/speed.py PAGES [OTHER_PYTHON]

PAGES is a folder of images. OTHER_PYTHON is the interpreter of another install, such as the last release's: its time
for frames is then the unit. The contenders take turns page by page, so that a busy machine slows all alike.
"""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from comicpage.io.images import list_images

WORKER = """
import sys, time, komawari
model = komawari.load(categories=sys.argv[1].split(","))
for line in sys.stdin:
    start = time.process_time()
    model.detect(line.rstrip("\\n"))
    peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
    print(time.process_time() - start, peak, flush=True)
"""


def ask(worker: "subprocess.Popen[str]", page: Path) -> list[float]:
    """Seconds for a page, and the peak kilobytes so far."""
    assert worker.stdin and worker.stdout
    print(page, file=worker.stdin, flush=True)
    return [float(value) for value in worker.stdout.readline().split()]


def main(pages: list[Path], other: list[str]) -> None:
    contenders = [*((python, "frame") for python in other), (sys.executable, "frame")]
    contenders.append((sys.executable, "frame,text,face,body"))
    with ExitStack() as stack:
        pipe = subprocess.PIPE
        workers = [
            stack.enter_context(
                subprocess.Popen([python, "-P", "-c", WORKER, names], stdin=pipe, stdout=pipe, text=True)
            )
            for python, names in contenders
        ]
        _, *rows = ([ask(worker, page) for worker in workers] for page in [pages[0], *pages])  # the first warms up
    seconds = [sum(row[number][0] for row in rows) / len(rows) for number in range(len(workers))]
    for (python, names), own, (_, peak) in zip(contenders, seconds, rows[-1], strict=True):
        print(
            f"{python}, {names}: {1000 * own:.1f} ms a page, {own / seconds[0]:.2f} of the first, {peak / 1024:.0f} MB"
        )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(list_images(Path(sys.argv[1])), sys.argv[2:])
