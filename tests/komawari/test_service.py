"""`komawari serve` with no book: the HTTP API, through a real socket."""

import http.client
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import numpy as np
import pylibjxl
import pytest
from browsing import hosting, serving
from helpers import FIVE, draw_page, encoded, zipped
from PIL import Image

from comicpage.formats.results import frame_to_json, to_json
from komawari.web import request_body, service
from komawari.web.http_api import app, work_queue

DOCS = Path(__file__).parents[2] / "docs"
PAGE = encoded(draw_page(), "JPEG")
TOKEN = "a-token_of-my-own-0123"


def ask(address, path, body=None, method=None, **headers):
    """The response, with its parsed JSON or its bytes as `content`."""
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=120)) as connection:
        method = method or ("GET" if body is None else "POST")
        connection.request(method, urlsplit(address).path + path, body, {"Connection": "close"} | headers)
        response = connection.getresponse()
        content = response.read()
    response.content = json.loads(content) if "json" in response.getheader("Content-Type", "") and content else content
    return response


def started_upload(address, stated=100):
    """A connection that has sent a request's head, and half of its body."""
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request("POST", "/v1/detect", b"x" * 50, {"Content-Length": stated})
    return connection


def wait_until(address, requests):
    deadline = time.monotonic() + 60
    while ask(address, "health").content["requests"] != requests:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def host():
    """Start a service in this process, so that a test can lower its limits first."""
    with ExitStack() as stack:
        yield lambda **guard: stack.enter_context(hosting(replace(service.http_api(), **guard)))


@pytest.fixture(scope="module")
def address():
    with hosting(service.http_api()) as address:
        yield address


@pytest.mark.parametrize(
    "options",
    [
        "direction=ltr",
        "direction=RTL&order=columns&categories=frame,text,face,body&min-score=0.3",
        "direction=ltr&categories=text&format=coco",
        "direction=rtl&format=kumiko",
        pytest.param("direction=ltr&model=ssd&detector=fast&categories=frame,face", marks=pytest.mark.slow),
        pytest.param("direction=ltr&format=transcript", marks=pytest.mark.slow),
    ],
)
def test_an_answer_is_that_of_the_command(address, cli, options):
    page = encoded(draw_page(FIVE[:2]), "JPEG") if "transcript" in options else PAGE  # each text takes long to read
    Path("p.jpg").write_bytes(page)
    status, output, _ = cli("detect", "p.jpg", *(f"--{option}" for option in options.split("&")))
    answer = ask(address, f"v1/detect?name=p.jpg&{options}", page)
    assert (status, answer.status) == (0, 200)
    assert answer.content == (output.encode() if "transcript" in options else json.loads(output))


def test_images_as_clients_send_them(address):
    expected, exif = ask(address, "v1/detect", encoded(draw_page())).content, Image.Exif()
    assert len(expected["pages"][0]["frames"]) == len(FIVE)
    exif[0x112] = 6
    turned = encoded(draw_page().rotate(90, expand=True), exif=exif)
    tiff = encoded(draw_page().convert("RGBA"), "TIFF")
    assert len(tiff) > work_queue.IN_MEMORY
    thumbnail = draw_page().resize((8, 11))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    scanned = encoded(draw_page(), "TIFF", save_all=True, append_images=[thumbnail])
    jpeg_xl = pylibjxl.encode(np.asarray(draw_page()), lossless=True, effort=1)
    for body in (turned, scanned, jpeg_xl, tiff, iter([tiff[:999], tiff[999:]])):  # the last goes in chunks
        form = {"Content-Type": "application/x-www-form-urlencoded"}  # what curl says unless told
        assert ask(address, "v1/detect", body, **form).content == expected


def test_bad_input_gets_a_status_and_a_cause(address):
    two_pages = encoded(Image.new("L", (9, 9)), "TIFF", save_all=True, append_images=[Image.new("L", (9, 9))])
    for options, body, status, cause in [
        ("", b"", 400, "empty"),
        ("", b"no image", 415, "no image"),
        ("", zipped([("1.jpg", PAGE)]), 415, "a book"),
        ("", b"--boundary\r\nContent-Disposition: form-data\r\n\r\n" + PAGE, 415, "--data-binary"),
        ("", PAGE[: len(PAGE) // 2], 422, "truncated"),
        ("", two_pages, 422, "2 pages"),
        ("", b"P4 14000 14000 ", 413, "178 megapixels"),
        ("direction=up", PAGE, 422, "direction: .*'ltr' or 'rtl'"),
        ("min_score=nan", PAGE, 422, "min_score"),
        ("categories=frame,cat", PAGE, 422, "among frame, text"),
        ("categories=", PAGE, 422, "among frame, text"),
        ("format=cbz", PAGE, 422, "one of json, coco"),
        ("directoin=rtl", PAGE, 422, "directoin: no such option"),
        ("model=komawari/weights/fast.onnx", PAGE, 422, "one of fast"),
        ("detector=komawari/weights/fast.onnx", PAGE, 422, "one of fast"),
    ]:
        answer = ask(address, f"v1/detect?{options}", body)
        assert answer.status == status and re.search(cause, answer.content["error"]), answer.content
    assert [ask(address, path).status for path in ("v1/detect", "docs", "redoc", "api/book")] == [405, 404, 404, 404]


def test_a_client_that_is_still_sending_hears_why_it_is_refused(host):
    address, large = host(most_bytes=1_000_000), bytes(20_000_000)
    for body in (large, iter([large])):
        answer = ask(address, "v1/detect", body)
        assert (answer.status, answer.content) == (413, {"error": "the request is above the limit of 1 MB"})
    assert ask(address, "v1/detect?order=none", large[:900_000]).status == 422
    with closing(started_upload(address, stated=10**12)) as connection:  # and it need not send it all
        assert connection.getresponse().status == 413


def test_a_prepared_page_answers_points_until_it_leaves_the_cache(host, fast, monkeypatch):
    monkeypatch.setattr(app, "CACHE_BYTES", 2.5 * (app.NETWORK_BYTES + 800 * 1140 * 3))
    address, page = host(), encoded(draw_page())
    first, second = (ask(address, "v1/pages", image).content for image in (page, encoded(draw_page(FIVE[:2]))))
    assert (first["width"], first["height"]) == (800, 1140)
    first, second = (f"v1/pages/{prepared['id']}" for prepared in (first, second))
    assert ask(address, f"{second}/query?x=400&y=600").content is None
    expected = frame_to_json(fast.prepare(draw_page()).query(400, 600))
    assert ask(address, f"{first}/query?x=400&y=600").content == expected
    assert ask(address, f"{first}?direction=rtl").content == ask(address, "v1/detect?direction=rtl", page).content
    wordless = ask(address, f"{first}?format=transcript")
    assert wordless.status == 422 and "read_text" in wordless.content["error"]
    for point in ("x=900&y=1", "x=nan&y=1", "x=1"):
        assert ask(address, f"{first}/query?{point}").status == 422
    assert ask(address, "v1/pages", page).status == 201
    assert [ask(address, path).status for path in (first, second)] == [200, 404]
    assert [ask(address, first, method="DELETE").status for _ in "12"] == [204, 404]
    assert ask(address, "health").content["pages"] == 1


def test_openapi_describes_the_real_answers(address):
    document = ask(address, "openapi.json").content
    operation = document["paths"]["/v1/detect"]["post"]
    assert {"direction", "categories", "min_score", "read_text"} < {p["name"] for p in operation["parameters"]}
    assert "application/octet-stream" in operation["requestBody"]["content"]
    results = ask(address, "v1/detect?categories=frame,text", PAGE).content
    for status, answer in (("200", results), ("4XX", ask(address, "v1/detect", b"").content)):
        schema = operation["responses"][status]["content"]["application/json"]["schema"]
        jsonschema.validate(answer, schema | {"components": document["components"]})
    (page,), described = results["pages"], document["components"]["schemas"]
    for name, records in (("Page", [page]), ("Frame", page["frames"]), ("Box", page["boxes"])):
        assert records and {key for record in records for key in record} <= set(described[name]["properties"])
    jsonschema.validate(results, json.loads((DOCS / "results.schema.json").read_text()))


@pytest.mark.slow
def test_32_clients_each_get_their_own_answer(address, fast, monkeypatch):
    monkeypatch.setattr(app, "LARGE_FROM", 800 * 1142)  # so that half of the pages take turns
    pages = [draw_page(FIVE[: 1 + n % 5], (800, 1140 + n)) for n in range(6)]
    cases = [(page, direction) for page in pages for direction in ("ltr", "rtl")]
    expected = [to_json([replace(fast.detect(*case), name="page")]) for case in cases]
    bodies = [(f"v1/detect?direction={direction}", encoded(page, "BMP")) for page, direction in cases]
    with ThreadPoolExecutor(32) as clients:
        answers = clients.map(lambda body: ask(address, *body).content, bodies * 3)
    assert list(answers) == expected * 3


def test_a_full_queue_answers_503_and_recovers(host, monkeypatch):
    monkeypatch.setattr(work_queue, "MOST_REQUESTS", 2)
    address = host()
    with closing(started_upload(address)), closing(started_upload(address)):
        wait_until(address, requests=2)
        refused = ask(address, "v1/detect", bytes(20_000_000))
        assert (refused.status, refused.getheader("Retry-After")) == (503, "1")
    wait_until(address, requests=0)
    monkeypatch.setattr(work_queue, "MOST_WAITING_BYTES", len(PAGE))
    assert [ask(address, "v1/detect", body).status for body in (PAGE, PAGE + b"\0", PAGE)] == [200, 503, 200]


def test_a_stalled_upload_gives_up_its_place(host, monkeypatch):
    monkeypatch.setattr(request_body, "STALL_SECONDS", 0.05)
    with closing(started_upload(address := host())) as connection:
        assert connection.getresponse().status == 408
        assert ask(address, "health").content["requests"] == 0


@pytest.mark.slow
def test_the_command_with_its_token_its_guards_and_the_manuals_examples(monkeypatch, tmp_path):
    monkeypatch.setenv("KOMAWARI_TOKEN", TOKEN)
    with serving(None, "--direction", "rtl") as address:
        root = address.removesuffix(f"{TOKEN}/")
        assert root != address and urlsplit(root).hostname == "127.0.0.1"
        assert ask(address, "v1/detect", PAGE).content["pages"][0]["direction"] == "rtl"
        assert ask(address, "openapi.json").content["servers"] == [{"url": f"/{TOKEN}"}]
        assert {ask(root, path).status for path in ("", "health", "openapi.json", "v1/detect")} == {403}
        for header in ({"Host": "comics.example"}, {"Origin": "http://comics.example"}):
            assert ask(address, "v1/detect", PAGE, **header).status == 403

        (tmp_path / "page.jpg").write_bytes(PAGE)
        (example,) = re.findall(r"```python\n(.*?)```", (DOCS / "http.md").read_text(), re.S)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        exec(example.replace("http://127.0.0.1:8765/", address), names := {})
        assert names["frame"]["corners"][2] == pytest.approx([420, 400], abs=3)


def test_what_the_command_refuses(refusal, monkeypatch):
    assert "name the book" in refusal("serve", "--labels", "mine")
    monkeypatch.setenv("KOMAWARI_TOKEN", "short")
    assert "KOMAWARI_TOKEN" in refusal("serve", "--port", 0)


@pytest.mark.slow
def test_a_page_that_was_prepared_with_its_strings_gives_a_transcript(address):
    page = ask(address, "v1/pages?read_text=true", encoded(draw_page(FIVE[:1]))).content["id"]
    assert b"FINE DAY" in ask(address, f"v1/pages/{page}?format=transcript").content


def test_a_screen_adds_views_also_to_a_page_prepared_without_texts(address):
    (page,) = ask(address, "v1/detect?screen=Kobo-Libra", PAGE).content["pages"]
    prepared = ask(address, "v1/pages", PAGE).content["id"]
    (later,) = ask(address, f"v1/pages/{prepared}?screen=1264x1680").content["pages"]
    assert page["views"] == later["views"] and len(page["views"]) >= len(FIVE) and "text" in later["labelled"]
    assert ask(address, "v1/detect?format=koreader", PAGE).content["total_pages"] == 1
    for wrong in ("screen=nook", "screen=600x800&format=coco"):
        assert ask(address, f"v1/detect?{wrong}", PAGE).status == 422


def test_only_the_listed_hosts_and_origins_are_let_in_and_only_with_the_token(host):
    root = host(token=TOKEN, hosts=["Komawari_1", "comics.example"], origins=["http://localhost:3000/"])
    own, reader = f"{root}{TOKEN}/", {"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"}
    question = reader | {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
    assert ask(own, "health", Host="komawari_1:8765").status == 200
    assert ask(own, "health", Host="comics.example", Origin="https://comics.example").status == 200
    for answer in (ask(own, "health", **reader), ask(own, "v1/detect", method="OPTIONS", **question)):
        assert (answer.status, answer.getheader("Access-Control-Allow-Origin")) == (200, reader["Origin"])
    for headers in ({"Host": "other.example"}, {"Origin": "http://localhost:3001"}, {"Origin": "null"}):
        answer = ask(own, "health", **reader | headers)
        assert answer.status == 403
        assert "Origin" not in headers or not answer.getheader("Access-Control-Allow-Origin")
    assert ask(root, "health", **reader).status == ask(root, "health", method="OPTIONS", **question).status == 403


def test_by_default_no_other_origin_is_let_in_and_no_wildcard_can_be_listed(address, refusal):
    assert ask(address, "health", Origin="http://localhost:3000").status == 403
    assert "is no origin" in refusal("serve", "--allow-origin", "*")
    assert "is no host's name" in refusal("serve", "--allow-host", "http://comics.example")
