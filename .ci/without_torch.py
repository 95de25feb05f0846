"""Uses an install that has no extras: what needs no torch works, and the rest says in one line what to install."""

import json
import subprocess
import sys
import urllib.error
import urllib.request
from importlib.util import find_spec
from pathlib import Path

import komawari

PAGE = "demo/sample-western.jpg"
ADVICE = "pip install 'komawari[torch]'"


def run(command: str) -> str:
    return subprocess.run(["komawari", *command.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


assert komawari.__file__.startswith(sys.prefix), komawari.__file__
assert not find_spec("torch")

run("demo")
frames = komawari.load().detect(PAGE).frames
assert len(frames) > 1
assert any(box.balloon is not None for box in komawari.load(categories=["text"]).detect(PAGE).boxes)
run(f"detect {PAGE} -o guided.cbz")
assert len(json.loads(run("convert guided.cbz"))["pages"][0]["frames"]) == len(frames)
x, y = frames[0].corners.mean(0)
assert json.loads(run(f"query {PAGE} {x},{y}"))[0]["corners"]
run("generate out=pages count=3")
run("sheet pages")
run("generate -m out=sweep count=1 seed=1,2")

for command in (
    f"detect {PAGE} --model sam",
    f"query {PAGE} 1,1 --model ssd",
    "serve demo --model sam",
    "index art=demo out=refused",
    "train data=pages out=refused",
    "train -m data=pages out=refused seed=1,2",
    "bench data=pages out=refused",
):
    refused = subprocess.run(["komawari", *command.split()], capture_output=True, text=True)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1), refused
    assert ADVICE in refused.stderr, refused
assert not Path("refused").exists()

for call in (lambda: komawari.load("sam"), lambda: __import__("procgen.stream")):
    try:
        call()
        raise AssertionError("it ran without torch")
    except komawari.KomawariError as error:
        assert ADVICE in str(error)

with subprocess.Popen(["komawari", "serve", PAGE, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
    try:
        address, ask = (
            server.stdout.readline().strip(),
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open,
        )
        assert b"import" in ask(f"{address}main.js").read()
        book = json.load(ask(f"{address}api/book"))
        labels = f"{address}api/{book['id']}/pages/0/labels"
        assert len(json.load(ask(labels))["page"]["frames"]) == len(frames)
        try:
            ask(f"{labels}?model={book['models'].index('sam')}")
            raise AssertionError("sam ran without torch")
        except urllib.error.HTTPError as error:
            assert ADVICE in json.load(error)["error"]  # the web page shows it
    finally:
        server.terminate()

with subprocess.Popen(["komawari", "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
    try:
        detect = f"{server.stdout.readline().strip()}v1/detect"
        assert len(json.load(ask(detect, Path(PAGE).read_bytes()))["pages"][0]["frames"]) == len(frames)
        try:
            ask(f"{detect}?model=ssd", Path(PAGE).read_bytes())
            raise AssertionError("ssd ran without torch")
        except urllib.error.HTTPError as error:
            assert error.code == 501 and ADVICE in json.load(error)["error"]
    finally:
        server.terminate()
