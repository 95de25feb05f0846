"""Memory against a book's length, refusals of oversized pages, and the cost of a click. On Linux.

python benchmarks/books.py PAGE.jpg [MODEL]
"""

import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from PIL import Image
from start_up import measure

import komawari


def median_milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(30):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def write_book(path: Path, page: Path, count: int) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(count):
            archive.write(page, f"{number}{page.suffix}")
    return path


def clicks(book: Path, page: Path, model: str) -> None:
    """The clicks start as soon as the page is ready, so the next is being prepared meanwhile."""
    prepared = komawari.load(model).prepare(page)
    own = median_milliseconds(lambda: prepared.query(prepared.width / 3, prepared.height / 3))
    command = [sys.executable, "-P", "-m", "komawari", "serve", str(book), "--port", "0", "--model", model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        connection = http.client.HTTPConnection(urlsplit(server.stdout.readline().strip()).netloc)

        def ask(path: str) -> dict[str, str]:
            connection.request("GET", path)
            return json.load(connection.getresponse())

        try:
            first = f"/api/{ask('/api/book')['id']}/pages/0"
            ask(f"{first}/ready")
            served = median_milliseconds(lambda: ask(f"{first}/query?x={prepared.width / 3}&y={prepared.height / 3}"))
        finally:
            server.terminate()
    print(f"{model}: a query takes {own:.1f} ms, and {served:.1f} ms through the server")


def memory(scratch: Path, page: Path) -> None:
    for count in (100, 1000):
        seconds, megabytes = measure("-m", "komawari", "detect", str(write_book(scratch / "book.cbz", page, count)))
        print(f"a CBZ of {count} pages: {seconds:.0f} s, {megabytes:.0f} MB")


def refusal(scratch: Path) -> None:
    Image.new("1", (14_000, 14_000)).save(scratch / "huge.png")
    start = time.perf_counter()
    run = subprocess.run([sys.executable, "-P", "-m", "komawari", "detect", scratch / "huge.png"], capture_output=True)
    print(f"196 megapixels: exit status {run.returncode} after {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        scratch, page = Path(folder), Path(sys.argv[1])
        if len(sys.argv) == 2:  # first, since a child is charged with its parent's memory
            memory(scratch, page)
            refusal(scratch)
        clicks(write_book(scratch / "short.cbz", page, 2), page, sys.argv[2] if sys.argv[2:] else "fast")
