"""Times each command and each interface on small and large inputs that it makes itself. On Linux, with the dev extra.

python benchmarks/interfaces.py [--list] [PATTERN ...]

A row is named as `http:scan:fast`. With patterns, such as `http:*` or `*:sam`, only the rows that fit one are run.
Each ratio is of processor time, to a baseline that is measured in the same run.
"""

import argparse
import http.client
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from typing import Any
from urllib.parse import urlsplit

import cv2
import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import sync_playwright

import komawari
from comicpage.io.images import encoded
from komawari.generating import load_generator

SEED, DISTINCT_PAGES = 2016, 10
SCAN, STRIP, SLICE = (4961, 7016), (800, 40_000), 1000  # A4 at 600 dpi; a webtoon's episode, and its files' height
BOOKS = {"book20": 20, "book2000": 2000}  # pages
LIBRARIES = {"books2": 2, "books25": 25}  # of 10 pages each
REPEATS = {"page": 20, "scan": 5, "strip": 2}
KOMAWARI = [sys.executable, "-P", "-m", "komawari"]
# A child is charged with its parent's memory, so a small process starts each command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""
# Resolves to the milliseconds from the next move of the pointer to the change of the frame that is shown.
NEXT_HOVER = """() => { window.hovered = new Promise((done) => addEventListener("pointermove", () => {
    const start = performance.now();
    const shown = document.querySelector("polygon.hover");
    new MutationObserver(() => done(performance.now() - start)).observe(shown, { attributes: true });
}, { once: true, capture: true })); }"""

scratch = tempfile.TemporaryDirectory()
model_named = cache(komawari.load)


@dataclass
class Cost:
    clock: float  # seconds
    processor: float
    megabytes: float | None = None


Row = tuple[str, Cost, str, Cost]  # what is timed and its cost; then the same of its baseline


@cache
def generated(style: str) -> list[np.ndarray]:
    generator = load_generator(f"style={style}", f"seed={SEED}", f"style.{style}.width=[800,800]")
    return [generator.page(number)[0] for number in range(DISTINCT_PAGES)]


def write_book(path: Path, pages: list[np.ndarray], count: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for number, content in enumerate(islice(cycle([encoded(page, "JPEG") for page in pages]), count)):
            archive.writestr(f"{number:04d}.jpg", content)


def strip_pixels() -> np.ndarray:
    return np.resize(np.concatenate(generated("webtoon")), (STRIP[1], STRIP[0], 3))


@cache
def made(name: str) -> Path:
    """An input, by the name that the rows give it."""
    path = Path(scratch.name, name + {"page": ".jpg", "scan": ".jpg", "strip": ".jpg", "huge": ".png"}.get(name, ""))
    if name == "page":
        path.write_bytes(encoded(generated("western")[0], "JPEG"))
    elif name == "scan":
        grain = np.random.default_rng(SEED).integers(0, 12, (SCAN[1], SCAN[0], 3), np.uint8)
        path.write_bytes(encoded(cv2.subtract(cv2.resize(generated("western")[0], SCAN), grain), "JPEG"))
    elif "." in name:  # one of those, in another format
        Image.open(made(path.stem)).save(path, compress_level=1)
    elif name == "strip":
        path.write_bytes(encoded(strip_pixels(), "JPEG"))
    elif name == "huge":
        Image.new("1", (14_000, 14_000)).save(path)
    elif name == "slices":
        write_book(path := path.with_suffix(".cbz"), np.split(strip_pixels(), STRIP[1] // SLICE), STRIP[1] // SLICE)
    elif name in BOOKS:
        write_book(path := path.with_suffix(".cbz"), generated("western"), BOOKS[name])
    elif name in LIBRARIES:
        path.mkdir()
        for number in range(LIBRARIES[name]):
            write_book(path / f"{number}.cbz", generated("western"), DISTINCT_PAGES)
    elif name == "labelled":
        command("generate", f"out={path}", "count=20", f"seed={SEED}")
    return path


def new_path(suffix: str = "") -> Path:
    return Path(tempfile.mkdtemp(dir=scratch.name), f"out{suffix}")


def launched(*arguments: object, status: int = 0) -> Cost:
    run = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *map(str, arguments)], capture_output=True, text=True)
    ended, *figures = map(float, run.stdout.split())
    if ended != status:
        sys.exit(f"{' '.join(map(str, arguments))} ended with status {ended:g}:\n{run.stderr}")
    return Cost(*figures)


def command(*arguments: object, status: int = 0) -> Cost:
    return launched(*KOMAWARI, *arguments, status=status)


def timed(work: Callable[[], object], repeats: int = 1, server: psutil.Process | None = None) -> Cost:
    """The mean cost of a call. With a server, the processor time is the server's."""

    def clocks() -> np.ndarray:
        if not server:
            return np.array([time.perf_counter(), time.process_time()])
        threads = Path(f"/proc/{server.pid}/task").glob("*/schedstat")  # in nanoseconds, where cpu_times has 10 ms
        return np.array([time.perf_counter(), sum(int(path.read_text().split()[0]) for path in threads) / 1e9])

    start = clocks()
    for _ in range(repeats):
        work()
    clock, processor = (clocks() - start) / repeats
    return Cost(clock, processor, peak_megabytes(server) if server else None)


def average(costs: list[Cost]) -> Cost:
    return Cost(mean(cost.clock for cost in costs), mean(cost.processor for cost in costs), costs[-1].megabytes)


def peak_megabytes(process: psutil.Process) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) / 1024


def repeats(name: str, model: str) -> int:
    return REPEATS[name] if model == "fast" else 1


@cache
def detection(name: str, model: str = "fast") -> Cost:
    """`detect` in Python, on a model that is loaded: the baseline of most rows."""
    model_named(model).detect(made("page"))
    return timed(lambda: model_named(model).detect(made(name)), repeats(name, model))


def detections(count: int) -> Cost:
    """Of so many of the books' pages."""
    pages = cycle([encoded(page, "JPEG") for page in generated("western")])
    detection("page")
    one = timed(lambda: model_named("fast").detect(next(pages)), 2 * DISTINCT_PAGES)
    return Cost(count * one.clock, count * one.processor)


@cache
def start_up() -> Cost:
    return launched(sys.executable, "-P", "-c", "import cv2, numpy, onnxruntime, PIL.Image")


@cache
def torch_start_up() -> Cost:
    return launched(sys.executable, "-P", "-c", "import torch, torchvision")


@contextmanager
def serving(*arguments: object) -> Iterator[tuple[psutil.Process, str]]:
    line = [*KOMAWARI, "serve", "--port", "0", *map(str, arguments)]
    with psutil.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.kill()


def client(address: str) -> Callable[..., Any]:
    connection = http.client.HTTPConnection(urlsplit(address).netloc)

    def ask(path: str, body: bytes | None = None) -> Any:
        connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        content = response.read()
        assert response.status < 300, content
        return json.loads(content) if "json" in response.getheader("Content-Type", "") else content

    return ask


def python(name: str, model: str) -> Iterator[Row]:
    path, loaded, whole = made(name), model_named(model), detection(name, model)
    yield "detect", whole, "Pillow's decoding", timed(lambda: Image.open(path).load(), REPEATS[name])
    yield "prepare", timed(lambda: loaded.prepare(path), repeats(name, model)), "detect", whole
    prepared = loaded.prepare(path)
    yield "first query", timed(query := partial(prepared.query, 300, 300)), "detect", whole
    yield "later query", timed(query, 10), "detect", whole


def python_book(name: str) -> Iterator[Row]:
    path, one = made(name), detections(1)
    yield "detect_book, to its first page", timed(lambda: next(model_named("fast").detect_book(path))), "a page", one


def detect_image(name: str, model: str) -> Iterator[Row]:
    base = start_up() if model == "fast" else torch_start_up()
    own = detection(name, model)
    both = Cost(base.clock + own.clock, base.processor + own.processor)
    yield "", command("detect", made(name), "--model", model), "imports + Python", both


def query_image(name: str, model: str) -> Iterator[Row]:
    base = start_up() if model == "fast" else torch_start_up()
    yield "", command("query", made(name), "300,300", "--model", model), "imports", base


def detect_book(name: str) -> Iterator[Row]:
    baseline = detections(BOOKS[name]) if name in BOOKS else detection("strip")
    yield "", command("detect", made(name), "-o", new_path(".json")), "Python", baseline


def refusal(name: str) -> Iterator[Row]:
    yield "196 megapixels are refused", command("detect", made(name), status=1), "imports", start_up()


def convert(name: str) -> Iterator[Row]:
    pages = list(model_named("fast").detect_book(made("book20")))
    named = [replace(p, name=f"{n:04d}.jpg") for n, p in zip(range(BOOKS[name]), cycle(pages))]
    komawari.write(named, labels := new_path(".json"), images=made(name))
    for kind, suffix in (("coco", ".json"), ("cbz", ".cbz"), ("yolo", "")):
        cost = command("convert", labels, "--images", made(name), "--format", kind, "-o", new_path(suffix))
        yield f"to {kind}", cost, "imports", start_up()


def library(name: str) -> Iterator[Row]:
    run = partial(command, "library", made(name), new_path(), "--workers", 1)
    yield "one worker", (first := run()), "Python", detections(LIBRARIES[name] * DISTINCT_PAGES)
    yield "a rerun", run(), "the first run", first


def generate(name: str) -> Iterator[Row]:
    count = int(name.removeprefix("pages"))
    cost = command("generate", f"out={(out := new_path())}", f"count={count}", f"seed={SEED}", "workers=1")
    pages = [np.asarray(Image.open(path)) for path in out.rglob("*.jpg")]
    yield "", cost, "their JPEG encoding", timed(lambda: [encoded(page, "JPEG") for page in pages])


def other_command(name: str) -> Iterator[Row]:
    data, out = made("labelled"), new_path()
    without_torch: dict[str, list[object]] = {"demo": ["-o", out], "sheet": [data, "-o", out.with_suffix(".jpg")]}
    with_torch: dict[str, list[object]] = {
        "bench": [f"data={data}", "models=[fast]", f"out={out}"],
        "train": [f"data={data}", "init=fast", "steps=2", "mix=null", f"out={out}"],
        "index": [f"art={data}", "clip=quick", f"out={out}"],
        "export": ["--model", "sam", "-o", out],
    }
    baseline = start_up() if name in without_torch else torch_start_up()
    yield "", command(name, *(without_torch | with_torch)[name]), "imports", baseline


def service(name: str, model: str) -> Iterator[Row]:
    """The server and Python take turns, so that a busy machine slows both alike."""
    body, loaded = made(name).read_bytes(), model_named(model)
    with serving("--model", model) as (server, address):
        ask = client(address)
        ask("/v1/detect", made("page").read_bytes())
        loaded.detect(made("page"))
        turns = [
            (timed(lambda: ask("/v1/detect", body), server=server), timed(lambda: loaded.detect(body)))
            for _ in range(max(repeats(name, model), 3))
        ]
        yield "POST /v1/detect", average([turn[0] for turn in turns]), "Python", average([turn[1] for turn in turns])
        query = partial(ask, f"/v1/pages/{ask('/v1/pages', body)['id']}/query?x=300&y=300")
        query()
        yield "a point", timed(query, 20, server), "a whole page", detection(name, model)


def crowd(name: str) -> Iterator[Row]:
    body = made(name).read_bytes()
    with serving() as (server, address), ThreadPoolExecutor(32) as clients:
        alone, answers = client(address)("/v1/detect", body), list[object]()
        cost = timed(
            lambda: answers.extend(clients.map(lambda _: client(address)("/v1/detect", body), range(32))), 1, server
        )
    assert answers == [alone] * 32
    yield "32 clients, each", Cost(cost.clock / 32, cost.processor / 32, cost.megabytes), "Python", detection(name)


def reader(name: str) -> Iterator[Row]:
    path, start = made(name), time.perf_counter()
    with serving(path) as (server, address):
        ask = client(address)
        page = f"/api/{ask('/api/book')['id']}/pages/0"
        ask(f"{page}/views?width=360&height=640")
        first = Cost(time.perf_counter() - start, sum(server.cpu_times()[:2]), peak_megabytes(server))
        yield "serve, to its first views", first, "imports", start_up()


def picture(name: str) -> Iterator[Row]:
    """What the reader asks for at every page, and Correct at every change."""
    with serving(made(name), "--direction", "ltr") as (server, address):
        ask, decoding = client(address), timed(lambda: Image.open(made(name)).load())
        page = f"/api/{ask('/api/book')['id']}/pages/0"
        labels = json.dumps({"page": ask(f"{page}/labels")["page"]}).encode()
        yield "the page's picture", timed(lambda: ask(f"{page}/image"), 2, server), "Pillow's decoding", decoding
        yield (
            "sorting its frames",
            timed(lambda: ask(f"{page}/order", labels), 2, server),
            "Pillow's decoding",
            decoding,
        )


def hover(name: str, model: str) -> Iterator[Row]:
    """By the clock, a hover's median. Its processor time is the mean, of the tab's main thread and of the server."""
    path = made(name)
    prepared = model_named(model).prepare(path)
    (query := partial(prepared.query, 300, 300))()
    with serving(path, "--model", model) as (server, address), sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(address)
        where = tab.locator("#hovers:not(:empty)").text_content(timeout=120_000)
        stage, seconds = tab.locator("#stage").bounding_box(), []
        assert stage and where
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent() -> float:
            metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
            return metrics["TaskDuration"] + sum(server.cpu_times()[:2])

        before = spent()
        for x, y in np.random.default_rng(SEED).uniform(0.05, 0.95, (40, 2)) * stage["width"]:
            tab.evaluate(NEXT_HOVER)
            tab.mouse.move(stage["x"] + x, stage["y"] + y)
            seconds.append(tab.evaluate("hovered") / 1000)
        cost, ask = Cost(median(seconds), (spent() - before) / len(seconds)), client(address)
        click = partial(ask, f"/api/{ask('/api/book')['id']}/pages/0/query?x=300&y=300")
        own = timed(query, 20)
        yield where.rstrip(".").removeprefix("Hovers are "), cost, "Python's query", own
        yield "a click", timed(click, 20, server), "Python's query", own


def rows() -> dict[str, Callable[[], Iterator[Row]]]:
    fast = [(name, "fast") for name in REPEATS]
    sam = [("page", "sam"), ("scan", "sam")]
    table: list[tuple[str, Callable[..., Iterator[Row]], list[Any]]] = [
        ("python", python, [*fast, *sam, ("page", "ssd")]),
        ("python", python_book, list(BOOKS)),
        ("detect", detect_image, [*fast, sam[0]]),
        ("detect", detect_book, [*BOOKS, "slices"]),
        ("detect", refusal, ["huge"]),
        ("query", query_image, [*fast, sam[1]]),
        ("convert", convert, list(BOOKS)),
        ("library", library, list(LIBRARIES)),
        ("generate", generate, ["pages4", "pages200"]),
        ("http", service, [*fast, sam[0]]),
        ("crowd", crowd, ["page", "scan"]),
        ("reader", reader, ["page", "scan", "book2000", "slices"]),
        ("picture", picture, ["page.webp", "scan", "scan.png", "scan.tif"]),
        ("hover", hover, [fast[0], *sam, ("strip", "sam")]),
        ("other", other_command, ["demo", "sheet", "bench", "train", "index", "export"]),
    ]
    cases = [(kind, run, [case] if isinstance(case, str) else case) for kind, run, cases in table for case in cases]
    return {":".join([kind, *case]): partial(run, *case) for kind, run, case in cases}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    options = parser.parse_args()
    chosen = {name: run for name, run in rows().items() if any(fnmatch(name, p) for p in options.patterns)}
    if options.list or not chosen:
        sys.exit(print(*chosen, sep="\n") if chosen else "No row fits; see --list.")
    print("| Row | What | Clock, ms | Processor, ms | Peak, MB | Ratio | To |")
    print("| --- | --- | ---: | ---: | ---: | ---: | --- |")
    for name, run in chosen.items():
        for what, cost, to, baseline in run():
            figures = f"{1000 * cost.clock:,.1f} | {1000 * cost.processor:,.1f}"
            peak = f"{cost.megabytes:,.0f}" if cost.megabytes else ""
            ratio = cost.processor / baseline.processor
            print(f"| `{name}` | {what} | {figures} | {peak} | {ratio:.3g} | {to} |", flush=True)
    print(f"\nAll this took {sum(psutil.Process().cpu_times()[:4]):.0f} s of processor time.")


if __name__ == "__main__":
    with scratch:
        main()
