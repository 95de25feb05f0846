"""The graph as docs/graph.md shows it: bare, in the packed npm package, and in the demo page."""

import json
import re
import runpy
import shutil
import subprocess
from ast import literal_eval
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from browsing import PHONE, hosting, ready
from helpers import FIVE, assert_frames, draw_page, encoded, pages_in, write_zip, zipped
from PIL import Image
from playwright.sync_api import expect
from starlette.staticfiles import StaticFiles

from comicnet.runtime import open_session
from comicpage import Frame, Page
from tests.komawari.conftest import browser  # noqa: F401

ROOT = Path(__file__).parents[2]
JS, MODEL = ROOT / "js", ROOT / "komawari/weights/fast.onnx"
FROM_THE_RIGHT = [FIVE[number] for number in (1, 0, 2, 4, 3)]
STRIP = [(30, 40, 370, 420), (30, 470, 190, 830), (215, 470, 370, 830), (30, 880, 370, 1400), (30, 1450, 370, 1860)]

pytestmark = pytest.mark.slow


def example(language):
    (code,) = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/graph.md").read_text(), re.DOTALL)
    return code


def run(folder, *command, given=None):
    done = subprocess.run([shutil.which(command[0]), *command[1:]], cwd=folder, input=given, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def in_node(folder, code):
    """What a module prints, as JSON."""
    return json.loads(run(folder, "node", "--input-type=module", given=code.encode()))


@cache
def bare_graph(rtl=False):
    """Python's outputs for the drawn page."""
    session = open_session(MODEL, threads=1)
    inputs = {"image": np.asarray(draw_page()), "rtl": np.array(rtl), "with_boxes": np.array(True)}
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))


def assert_as_bare_graph(corners, rtl=False):
    np.testing.assert_allclose(corners, bare_graph(rtl)["frames"][:, ::12], atol=1)


def assert_corners(corners, boxes):
    assert_frames(Page(*np.max(boxes, 0)[2:], [Frame(np.array(own, float)) for own in corners]), boxes, 0.9)


def corners_in(page):
    return [frame["corners"] for frame in page["frames"]]


def sideways_scan():
    """The drawn page, large enough to be shrunk, and stored as a camera that was held sideways would."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(draw_page().resize((1600, 2280)).rotate(90, expand=True), "JPEG", exif=exif, quality=95)


@pytest.fixture(scope="module")
def tools():
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    installed = JS / "node_modules/.package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (JS / "package-lock.json").stat().st_mtime:
        run(JS, "npm", "ci", "--prefer-offline")


@pytest.fixture(scope="module")
def project(tools, tmp_path_factory):
    """A user's folder, in which the packed package is installed."""
    folder = tmp_path_factory.mktemp("project")
    run(JS, "npm", "pack", "--pack-destination", folder)
    (folder / "package.json").write_text('{"type": "module"}')
    sharp = "sharp@" + json.loads((JS / "package.json").read_text())["devDependencies"]["sharp"]
    run(folder, "npm", "install", "--prefer-offline", "--no-audit", *folder.glob("*.tgz"), sharp)
    (folder / "page.jpg").write_bytes(encoded(draw_page()))  # a PNG, so that all decoders give the same pixels
    return folder


@pytest.fixture(scope="module")
def answers(project):
    """A page or an error's message for each call. One process makes them all, and all at once."""
    (project / "scan.jpg").write_bytes(sideways_scan())
    draw_page(STRIP, (400, 1900)).save(project / "strip.png")
    draw_page().convert("L").save(project / "grey.png")
    inked = np.array(draw_page().convert("RGBA"))
    inked[(inked == 255).all(2)] = 0  # its paper is transparent black
    inked.tofile(project / "inked.rgba")
    (project / "example.js").write_text(example("js"))
    calls = """
        import { readFileSync } from "node:fs";
        import { detect } from "komawari";
        const [print, printed] = [console.log, []];
        console.log = (line) => printed.push(JSON.parse(line));
        await import("./example.js");
        const calls = {
          boxes: detect(readFileSync("page.jpg"), { boxes: true }),
          absent: detect("absent.png"),
          text: detect(Buffer.from("no image")),
          short: detect({ data: new Uint8Array(10), width: 4, height: 4 }),
          direction: detect("page.jpg", { direction: "up" }),
          model: detect("page.jpg", { model: "page.jpg" }),
          rtl: detect({ data: readFileSync("inked.rgba"), width: 800, height: 1140 }, { direction: "rtl" }),
          scan: detect(new Blob([readFileSync("scan.jpg")])),
          grey: detect("grey.png"),
          strip: detect("strip.png"),
          blank: detect({ data: new Uint8Array(20 * 20000 * 3).fill(255), width: 20, height: 20000 }),
        };
        for (const name in calls) calls[name] = calls[name].catch((error) => error.message);
        for (const name in calls) calls[name] = await calls[name];
        print(JSON.stringify({ ...calls, printed }));
    """
    return in_node(project, calls)


def test_the_manuals_python_example(cli, capfd):
    assert cli("export", "--model", "fast", "-o", "graph")[0] == 0
    draw_page().save("page.jpg")
    exec(example("python"), {})
    assert_corners(map(literal_eval, re.findall(r"^frame \d (.*)", capfd.readouterr().out, re.MULTILINE)), FIVE)


def test_the_manual_names_every_input_and_output():
    session, manual = open_session(MODEL, threads=1), (ROOT / "docs/graph.md").read_text()
    assert [end.name for end in session.get_inputs() + session.get_outputs() if f"`{end.name}`" not in manual] == []


def test_the_package_holds_the_wheels_model_and_names_no_registry(project):
    assert (project / "node_modules/komawari/dist/model.onnx").read_bytes() == MODEL.read_bytes()
    assert '"resolved"' not in (JS / "package-lock.json").read_text()
    runtime = json.loads((JS / "package.json").read_text())["dependencies"]["onnxruntime-web"]
    assert runpy.run_path(ROOT / "tools/web_runtime.py")["PACKAGE"] == f"onnxruntime-web@{runtime}"


def test_node_finds_the_frames_of_the_bare_graph(answers):
    assert_as_bare_graph(answers["printed"])
    assert_as_bare_graph(corners_in(answers["rtl"]), rtl=True)
    assert_corners(corners_in(answers["rtl"]), FROM_THE_RIGHT)
    assert answers["rtl"]["boxes"] == []


def test_node_finds_the_boxes_of_the_bare_graph_and_python_reads_its_page(answers):
    (page,) = pages_in(json.dumps({"format_version": 1, "pages": [answers["boxes"] | {"name": "page.jpg"}]}))
    graph = bare_graph()
    assert page.confidence == pytest.approx(graph["confidence"], abs=0.1)
    sure = np.flatnonzero(
        graph["box_scores"] > 0.6
    )  # the runtimes round differently, so a faint box may be in one only
    assert len(sure)
    for row in sure:
        box = min(page.boxes, key=lambda box: np.abs(box.bounds - graph["boxes"][row]).max())
        assert box.bounds == pytest.approx(graph["boxes"][row], abs=4)
        assert box.category == ("text", "face", "body")[graph["box_classes"][row] - 1]
        assert (-1 if box.frame is None else box.frame) == graph["box_frames"][row]
        assert (box.kind is None) == (graph["box_kinds"][row] < 0)


def test_node_reads_scans_strips_grey_pages_and_slivers(answers):
    assert_corners(corners_in(answers["scan"]), 2 * np.array(FIVE))
    assert_corners(corners_in(answers["strip"]), STRIP)
    assert_corners(corners_in(answers["grey"]), FIVE)
    assert (answers["blank"]["width"], answers["blank"]["height"]) == (20, 20000)


def test_node_says_what_is_wrong_with_a_call(answers):
    assert re.match("Cannot read the image: .*absent.png", answers["absent"])
    assert answers["text"].startswith("Cannot read the image")
    assert answers["short"] == "10 values are not the RGB or RGBA bytes of 4 by 4 pixels"
    assert answers["direction"] == 'direction is "ltr" or "rtl", not up'
    assert answers["model"].startswith("Cannot load the model page.jpg")


@pytest.mark.parametrize("way", ["down", "ltr", "rtl"])
def test_tiles_are_joined_in_order_with_long_frames_whole_and_speakers_kept(project, way):
    """Each tile reports exactly what it shows. The second frame's middle lies beyond the third's, and past a seam."""
    frames = [(0, 0, 400, 300), (0, 320, 190, 1200), (210, 320, 400, 600), (210, 620, 400, 1200), (0, 1250, 400, 3900)]
    boxes = [("text", (20, 340, 120, 400), 1), ("text", (50, 3700, 150, 3800), 4), ("face", (20, 900, 120, 1000), 1)]

    def laid(x0, y0, x1, y1):
        along = (8000 - 2 * y1, 8000 - 2 * y0) if way == "rtl" else (2 * y0, 2 * y1)
        return [x0, y0, x1, y1] if way == "down" else [along[0], x0, along[1], x1]

    frames = [laid(*bounds) for bounds in frames]
    boxes = [{"category": category, "bounds": laid(*bounds), "frame": frame} for category, bounds, frame in boxes]
    code = """
        import { joined } from "./node_modules/komawari/dist/joining.js";
        import { tilesOf } from "./node_modules/komawari/dist/tiling.js";
        const tiles = tilesOf(...size, way === "rtl" ? "rtl" : "ltr");
        const parts = tiles.map(({ bounds: tile }, number) => {
          const cut = (bounds) => bounds.map((side, n) => Math.min(Math.max(side, tile[n % 2]), tile[2 + (n % 2)]));
          const shows = (bounds) => (([x0, y0, x1, y1]) => x1 > x0 && y1 > y0)(cut(bounds));
          const shown = frames.filter(shows);
          return {
            confidence: 1 / (1 + number),
            frames: shown.map(cut).map(([a, b, c, d]) => ({ corners: [[a, b], [c, b], [c, d], [a, d]], score: 1 })),
            boxes: boxes.filter((box) => shows(box.bounds)).map((box) =>
              ({ ...box, bounds: cut(box.bounds), score: 1, frame: shown.indexOf(frames[box.frame]), character: "0" })),
          };
        });
        console.log(JSON.stringify({ ...joined(parts, tiles), tiles: tiles.length }));
    """
    given = json.dumps([frames, boxes, laid(0, 0, 400, 4000)[2:], way])
    page = in_node(project, f"const [frames, boxes, size, way] = {given};{code}")
    assert [corners[0] + corners[2] for corners in corners_in(page)] == frames
    assert [{key: box[key] for key in boxes[0]} for box in page["boxes"]] == boxes
    speaker, other, face = (box["character"] for box in page["boxes"])
    assert speaker == face != other
    assert page["confidence"] == 1 / page["tiles"] < 0.2


def test_the_manuals_web_page(project, browser):  # noqa: F811
    (project / "index.html").write_text(example("html"))
    with hosting(StaticFiles(directory=project, html=True)) as address, browser.new_page() as tab:
        asked = []
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto(address)
        tab.set_input_files("#picker", project / "page.jpg")
        expect(tab.locator("#found")).to_contain_text("frames")
        assert_as_bare_graph(corners_in(json.loads(tab.inner_text("#found"))))
    assert all(url.startswith(address) for url in asked)


@pytest.fixture(scope="module")
def demo(tools, browser):  # noqa: F811
    """The demo page on a phone, opened from the disk. It may raise no error, and ask for nothing."""
    run(JS, "npm", "run", "demo")
    faults, address = [], (JS / "site/index.html").as_uri()
    with browser.new_page(**PHONE) as tab:
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("request", lambda request: request.url.startswith((address, "blob:", "data:")) or faults.append(request))
        tab.goto(address)
        yield ready(tab)
    assert not faults


def pick(tab, name, content):
    tab.set_input_files("#files", {"name": name, "mimeType": "application/octet-stream", "buffer": content})


def shown(tab, name):
    """The outlines on the screen, once they are those of this page."""
    expect(tab.locator("#status")).to_contain_text(f"{name}: ")
    points = ready(tab).locator("#marks polygon").evaluate_all("all => all.map(one => one.getAttribute('points'))")
    assert tab.locator("#crops canvas").count() == len(points)
    return [[literal_eval(point) for point in outline.split()] for outline in points]


def test_the_demo_shows_a_dropped_page_in_either_direction(demo):
    files = demo.evaluate_handle(
        "bytes => { const files = new DataTransfer(); files.items.add(new File([Uint8Array.from(bytes)], '<i>.png'));"
        " return files }",
        list(encoded(draw_page())),
    )
    demo.dispatch_event("main", "drop", {"dataTransfer": files})
    assert_as_bare_graph(shown(demo, "<i>.png"))
    demo.select_option("#direction", "rtl")
    assert_as_bare_graph(shown(demo, "<i>.png"), rtl=True)
    demo.select_option("#direction", "ltr")
    assert demo.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_the_demo_turns_the_pages_of_a_book(demo, tmp_path):
    page = encoded(draw_page())
    strays = [(name, page) for name in ("__MACOSX/b/._1.png", "b/._2.png", "b/.thumbnails/1.png", "ComicInfo.xml")]
    pages = [("b/10.png", encoded(draw_page(STRIP, (400, 1900)))), ("b/9.png", b"lost"), ("b/2.JPG", sideways_scan())]
    demo.set_input_files("#files", write_zip(tmp_path / "book.cbr", strays + pages))
    assert_corners(shown(demo, "b/2.JPG"), 2 * np.array(FIVE))
    expect(demo.locator("#count")).to_have_text("of 3")
    demo.click("#next")
    expect(demo.locator("#error")).to_contain_text("b/9.png: it is damaged")
    expect(demo.locator("#result")).to_be_hidden()
    demo.keyboard.press("ArrowRight")
    assert_corners(shown(demo, "b/10.png"), STRIP)
    expect(demo.locator("#error")).to_be_empty()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.png", b"", "the file is empty"),
        ("notes.txt", b"some words", "it is damaged, or not an image"),
        ("book.cbz", b"Rar!\x1a\x07\x00", "this is a RAR archive"),
        ("half.cbz", zipped([("1.png", bytes(99))])[:50], "the archive is damaged"),
        ("words.zip", zipped([("notes.txt", "some words")]), "the archive holds no images"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_the_demo_says_what_is_wrong_with_a_file(demo, name, content, message):
    pick(demo, name, content)
    expect(demo.locator("#error")).to_contain_text(f"{name}: {message}")


def test_the_demo_holds_the_licences_of_its_parts(demo):
    licences = demo.text_content("footer pre")
    assert all(owner in licences for owner in ("Komawari authors", "Microsoft", "Gildas Lormeau", "protobuf"))
