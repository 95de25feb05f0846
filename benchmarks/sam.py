"""Processor time of `prepare`, `query` and `detect`, through Python and through the command line.

python benchmarks/sam.py MODEL PAGE...
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import komawari


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Milliseconds, and the result."""
    start = time.process_time()
    result = work()
    return 1000 * (time.process_time() - start), result


def command_seconds(*arguments: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-P", "-m", "komawari", *arguments], capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(name: str, pages: list[str]) -> None:
    model = komawari.load(name)
    model.detect(pages[0])  # warms up
    for page in pages:
        preparing, prepared = timed(partial(model.prepare, page))
        point = (prepared.width // 4, prepared.height // 5)
        first, again = (timed(partial(prepared.query, *point))[0] for _ in range(2))
        detecting = timed(partial(model.detect, page))[0]
        query = command_seconds("query", page, "{},{}".format(*point), "--model", name)
        detect = command_seconds("detect", page, "--direction", "ltr", "--model", name)
        print(
            f"{page} ({prepared.width}x{prepared.height}): prepare {preparing:.0f} ms, a first query {first:.0f} ms, "
            f"another {again:.1f} ms, detect {detecting:.0f} ms; commands: query {query:.2f} s, detect {detect:.2f} s"
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
