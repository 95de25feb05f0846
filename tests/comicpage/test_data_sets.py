"""Other people's labels, on invented fixtures."""

import base64
import json

import manga109api
import numpy as np
import pytest
from helpers import encoded
from PIL import Image

from comicpage.datasets.labelled import read_labelled
from comicpage.formats.results import from_json
from comicpage.page import CATEGORIES

VOLUME = """<book title="{title}">
<characters><character id="00001e10" name="ハル"/></characters>
<pages><page index="0" width="330" height="234"/><page index="1" width="330" height="234">
<frame id="00000b01" xmin="10" ymin="10" xmax="155" ymax="100"/>
<face id="00000b02" xmin="200" ymin="30" xmax="230" ymax="60" character="00001e10"/>
<frame id="00000b03" xmin="175" ymin="130" xmax="320" ymax="224"/>
<text id="00000b04" xmin="280" ymin="20" xmax="300" ymax="90">雨だ\nよ</text>
<onomatopoeia id="00000b07"/>
<frame id="00000b05" xmin="175" ymin="10" xmax="320" ymax="120"/>
<body id="00000b06" xmin="190" ymin="20" xmax="250" ymax="118" character="00001e10"/>
</page></pages></book>"""

DRAWING = """<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"><style>a{}</style>
<svg class="Page"><image width="200" height="300" xlink:href="ROE_RAIN_DAY_01.jpg"/>
<metadata readingDirection="leftToRight"/></svg>
<svg class="Panel">
<polygon points="10,160 190,160 190,290 10,290 10,160"><metadata rank="10"/></polygon>
<polygon points="10,10 190,10 190,150 10,150 10,10"><metadata rank="9"/></polygon></svg>
<svg class="Balloon"><polygon points="15,15 95,15 95,60 15,15"><metadata idBalloon="B01"/></polygon></svg>
<svg class="Line">
<polygon points="20,20 90,20 90,30 20,30 20,20"><metadata idBalloon="B01"> ÇA </metadata></polygon>
<polygon points="30,32 80,32 80,42 30,42 30,32"><metadata idBalloon="B01">VA?</metadata></polygon>
<polygon points="20,200 60,200 60,220 20,220 20,200"><metadata idBalloon="">BAM</metadata></polygon></svg>
<svg class="Character"><polygon points="100,40 150,40 150,140 100,140 100,40"/><metadata idCharacter="C07"/></svg>
</svg>"""


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(Image.new("RGB", content, "white"), "JPEG") if isinstance(content, tuple) else content)


@pytest.fixture
def manga109(tmp_path):
    titles = ("RainDay", "YoumaKourin")
    save(tmp_path / "set" / "books.txt", "\n".join(titles).encode())
    for title in titles:
        save(tmp_path / "set" / "annotations" / f"{title}.xml", VOLUME.format(title=title).encode())
        for name in ("000.jpg", "001.jpg"):
            save(tmp_path / "set" / "images" / title / name, (330, 234))
    return tmp_path / "set"


def test_manga109_agrees_with_its_own_parser(manga109):
    parser = manga109api.Parser(manga109)
    _, spread = read_labelled(manga109, volumes="train")
    theirs = parser.get_annotation("RainDay")["page"][1]
    assert spread.path.samefile(parser.img_path("RainDay", 1)) and spread.page.labelled == CATEGORIES
    for category in CATEGORIES:
        ours = spread.page.frames if category == "frame" else [b for b in spread.page.boxes if b.category == category]
        edges = [tuple(item[f"@{edge}"] for edge in ("xmin", "ymin", "xmax", "ymax")) for item in theirs[category]]
        assert sorted(item.bounds for item in ours) == sorted(edges)
    assert [(box.text, box.character) for box in spread.page.boxes] == [("雨だ\nよ", None), *[(None, "ハル")] * 2]
    assert [frame.bounds[:2] for frame in spread.page.frames] == [(175, 10), (175, 130), (10, 10)]


@pytest.mark.slow
def test_manga109_trains_on_some_volumes_and_is_scored_on_the_others(cli, manga109, tmp_path):
    (manga109 / "books.txt").write_bytes("RainDay\r\nYoumaKourin\r\n\r\n".encode("utf-8-sig"))
    status, _, errors = cli("bench", f"data={manga109}", "models=halford", "out=report")
    (figures,) = json.loads((tmp_path / "report" / "bench.json").read_text())["results"][str(manga109)].values()
    assert status == 0 and "lacks the test volumes UltraEleven" in errors
    assert [book.rpartition("/")[2] for book in figures["books"]] == ["YoumaKourin"]
    (manga109 / "images" / "YoumaKourin" / "001.jpg").unlink()
    options = ("model=ssd", "model.pretrained=false", "model.pixels=20000", "steps=1", "batch_size=1")
    assert cli("train", *options, f"data={manga109}", "out=run")[0] == 0


@pytest.mark.parametrize(
    "content",
    [
        DRAWING.encode(),
        DRAWING.replace(' xmlns="http://www.w3.org/2000/svg"', "").replace("xlink:href", "href").encode("utf-16"),
        ('<?xml version="1.0" encoding="windows-1252"?>' + DRAWING).encode("cp1252"),
    ],
    ids=["plain", "bare UTF-16", "cp1252"],
)
def test_ebdtheque(tmp_path, content):
    save(tmp_path / "GT" / "ROE_RAIN_DAY_01.SVG", content)
    save(tmp_path / "logo.svg", b"<svg/>")
    save(tmp_path / "Pages" / "ROE_RAIN_DAY_01.jpg", (200, 300))
    (sample,) = read_labelled(tmp_path)
    assert sample.pixels().shape == (300, 200, 3) and sample.page.labelled == ("frame", "text", "body")
    assert [(len(frame.corners), frame.bounds[1]) for frame in sample.page.frames] == [(4, 10), (4, 160)]
    assert [(box.bounds, box.text or box.character) for box in sample.page.boxes] == [
        ((20, 20, 90, 42), "ÇA\nVA?"),
        ((20, 200, 60, 220), "BAM"),
        ((100, 40, 150, 140), "C07"),
    ]
    assert sample.page.boxes[0].balloon.tolist() == [[15, 15], [95, 15], [95, 60]]


def test_label_studio(tmp_path):
    polygon = {"value": {"points": [[90, 90], [90, 60], [10, 50], [10, 90]]}}
    turned = {"value": {"x": 50, "y": 10, "width": 20, "height": 10, "rotation": 90}}
    tasks = [
        {"data": {"image": "pages/a.jpg"}, "annotations": [{"was_cancelled": True}, {"result": [polygon, turned]}]},
        {"data": {"image": "/data/local-files/?d=home/pages/b%20c.jpg"}, "completions": [{"result": []}]},
        {"data": {"image": "pages/a.jpg"}, "annotations": [], "predictions": [{"result": [polygon]}]},
    ]
    save(tmp_path / "annotations.json", json.dumps(tasks).encode())
    for name in ("a.jpg", "b c.jpg"):
        save(tmp_path / "pages" / name, (200, 400))
    first, empty = (sample.page for sample in read_labelled(tmp_path))
    assert (empty.name, empty.frames) == ("pages/b c.jpg", [])
    assert first.frames[0].bounds == pytest.approx((60, 40, 100, 80))
    assert np.allclose(first.frames[1].corners, [[20, 200], [180, 240], [180, 360], [20, 360]])


def test_yolo_as_other_tools_save_it(refusal, tmp_path):
    save(tmp_path / "data.yaml", b"\xef\xbb\xbftrain: ../train/images\r\nval: valid/images\r\nnames: [cat, Frame]\r\n")
    for split in ("train", "valid"):
        save(tmp_path / split / "images" / "p.JPG", (200, 400))
    save(tmp_path / "train" / "labels" / "p.txt", b"\xef\xbb\xbf1 0.5 0.25 0.8 0.3\r\n\r\n0 0.5 0.5 0.1 0.1\r\n")
    labelled, empty = (sample.page for sample in read_labelled(tmp_path))
    assert [frame.bounds for frame in labelled.frames] == [pytest.approx((20, 40, 180, 160))] and not empty.frames
    save(tmp_path / "train" / "labels" / "p.txt", b"1 100 100 160 120\n")
    assert "p.txt, line 1" in refusal("convert", "data.yaml")


def test_acbf_with_embedded_images_and_a_missing_one(cli, tmp_path):
    picture = base64.b64encode(encoded(Image.new("L", (100, 150)))).decode()
    text = f"""<ACBF xmlns="http://www.fictionbook-lib.org/xml/acbf/1.2">
    <meta-data><book-info><coverpage><image href="../elsewhere.png"/></coverpage>
    <reading-direction>RTL</reading-direction></book-info></meta-data>
    <body><page><image href="#one"/><frame points="5,80  95,80 95,140 "/><frame points="5,5 95,5 95,70 5,70"/>
    <text-layer lang="en"><text-area points="10,10 40,10 40,30"><p>So <strong>wet</strong>!</p></text-area></text-layer>
    </page></body><data><binary id="one" content-type="image/png">{picture}</binary></data></ACBF>"""
    save(tmp_path / "book.acbf", text.encode())
    status, output, errors = cli("convert", "book.acbf")
    (page,) = from_json(json.loads(output), tmp_path)
    assert status == 1 and "elsewhere.png" in errors
    assert (page.width, page.direction, page.labelled, page.boxes[0].text) == (100, "rtl", ("frame",), "So wet!")
    assert [len(frame.corners) for frame in page.frames] == [3, 4]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"format_version": 2, "pages": []}', "format version 2"),
        ("a.json", '{"format_version": 1, "pages": [{"name": "a"}]}', "'frames' is missing"),
        ("a.json", '[{"panels": [[1, 2]], "size": [5, 5]}]', "Kumiko"),
        ("a.json", "[]", "holds no pages"),
        ("a.xml", "<book><pages><page/></pages></book>", "'width' is missing"),
        ("a.xml", "<ComicInfo/>", "holds no pages as Manga109 or ACBF"),
        ("a.acbf", "<ACBF>", "not valid XML"),
        ("a.yaml", "names: [", "not valid YAML"),
        ("a.svg", "<svg/>", "holds no pages as an eBDtheque page"),
    ],
)
def test_bad_labels_get_one_line(refusal, tmp_path, name, content, cause):
    save(tmp_path / name, content.encode())
    message = refusal("convert", name)
    assert cause in message and name in message
