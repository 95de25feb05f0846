"""Other people's class names and layouts: every label is used, or named."""

import json

import numpy as np
import pytest
import yaml
from helpers import box, complaints, encoded, pages_in, write_folder
from PIL import Image, ImageDraw
from pycocotools import mask as masks

from comicpage import KomawariError, Page
from comicpage.datasets.labelled import read_labelled
from comicpage.formats.classes import parse_classes
from comicpage.metrics.frames import f1, score_page

IMAGE = encoded(Image.new("L", (100, 200), 255))
ROW = b"0 0.5 0.25 0.8 0.3\n"


def coco_set(names, **fields):
    content = {
        "images": [{"id": 1, "file_name": "a.png", "width": 100, "height": 200}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(["never used", *names])],
        "annotations": [
            {"image_id": 1, "category_id": n + 1, "bbox": [9, 9, 9, 9], **fields} for n in range(len(names))
        ],
    }
    return [("annotations.json", json.dumps(content).encode()), ("images/a.png", IMAGE)]


def yolo_set(names):
    rows = "".join(f"{number} 0.5 0.5 0.2 0.2\n" for number in range(len(names)))
    settings = yaml.safe_dump({"train": "images", "val": "images", "names": names})
    return [("data.yaml", settings.encode()), ("images/a.png", IMAGE), ("labels/a.txt", rows.encode())]


def studio_set(names, results=None):
    place = {"y": 5, "width": 5, "height": 5}
    results = results or [{"value": place | {"x": 9 * n, "rectanglelabels": [name]}} for n, name in enumerate(names)]
    tasks = [{"data": {"image": "a.png"}, "annotations": [{"result": results}]}]
    return [("annotations.json", json.dumps(tasks).encode()), ("a.png", IMAGE)]


def categories_in(page):
    return ["frame"] * len(page.frames) + sorted(box.category for box in page.boxes)


@pytest.mark.parametrize("make", [coco_set, yolo_set, studio_set])
def test_classes_are_mapped_or_named(cli, capfd, tmp_path, make):
    root = write_folder(tmp_path / "set", make(["Panels", "Text", "speech bubble", "kao"]))
    status, output, errors = cli("convert", "set")
    assert status == 1 and categories_in(*pages_in(output)) == ["frame", "text"]
    assert "1 of class 'speech bubble', 1 of class 'kao';" in errors and len(errors.splitlines()) == 1
    status, output, errors = cli("convert", "set", "--classes", "KAO=face, speech bubble=none")
    assert (status, errors, categories_in(*pages_in(output))) == (0, "", ["frame", "face", "text"])
    (sample,) = read_labelled(root, classes=parse_classes("kao=frame"))
    assert categories_in(sample.page) == ["frame", "frame", "text"] and "'speech bubble'" in capfd.readouterr().err


@pytest.mark.parametrize("make", [coco_set, yolo_set, studio_set])
def test_balloons_alone_are_no_frames(refusal, tmp_path, make):
    write_folder(tmp_path / "set", make(["balloon"]))
    message = refusal("convert", "set")
    assert "balloon" in message and "--classes" in message


@pytest.mark.parametrize("text", ["koma", "=frame", "koma=cell", "a=frame,a=text"])
def test_a_wrong_map_is_refused(text):
    with pytest.raises(KomawariError, match="classes: "):
        parse_classes(text)


def test_a_set_without_a_label_of_the_categories_is_refused(tmp_path):
    write_folder(tmp_path, [*yolo_set(["text", "frame"]), ("labels/a.txt", ROW)])
    assert len(read_labelled(tmp_path, ("frame", "text"))) == 1
    with pytest.raises(KomawariError, match="set with frame labels"):
        read_labelled(tmp_path)


def test_f1_over_no_frames_is_not_perfect():
    blank, framed = Page(9, 9), Page(9, 9, [box(1, 1, 8, 8)])
    assert (f1([], 0.9), f1([score_page(blank, blank)], 0.9), f1([score_page(framed, framed)], 0.9)) == (0, 0, 1)


def test_label_studio_counts_each_region_once(cli, tmp_path):
    first, second = ({"x": x, "y": 10, "width": 20, "height": 10} for x in (10, 50))
    results = [
        {"id": "a", "value": first},
        {"id": "a", "value": first | {"labels": ["text"]}},
        {"id": "a", "value": first | {"text": ["Rain!"]}},
        {"id": "b", "value": second | {"rectanglelabels": ["doubtful", "panel", "frame"]}},
        {"id": "c", "value": {"x": 50, "y": 70, "radiusX": 20, "radiusY": 10, "ellipselabels": ["panel"]}},
        {"id": "d", "type": "brushlabels", "value": {"rle": [0], "brushlabels": ["panel"]}},
        {"type": "relation", "from_id": "a", "to_id": "b"},
    ]
    write_folder(tmp_path / "set", studio_set([], results))
    status, output, errors = cli("convert", "set")
    (page,) = pages_in(output)
    assert [frame.bounds for frame in page.frames] == [(50, 20, 70, 40), (30, 120, 70, 160)]
    assert [(box.bounds, box.text) for box in page.boxes] == [((10, 20, 30, 40), "Rain!")]
    assert status == 1 and "brushlabels result on a.png" in errors and len(errors.splitlines()) == 1


def test_a_single_unknown_label_in_label_studio_is_frames(tmp_path):
    (sample,) = read_labelled(write_folder(tmp_path, studio_set(["case", "case"])))
    assert categories_in(sample.page) == ["frame", "frame"]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_run_length_mask_becomes_its_polygon(tmp_path, compressed):
    corners, mask = [(10, 20), (90, 40), (90, 180), (10, 120)], Image.new("L", (100, 200))
    ImageDraw.Draw(mask).polygon(corners, 1)
    changes = np.flatnonzero(np.diff(np.asarray(mask).T.ravel(), prepend=0, append=2))
    counts = (
        masks.encode(np.asfortranarray(mask))["counts"].decode() if compressed else np.diff(changes, prepend=0).tolist()
    )
    (sample,) = read_labelled(
        write_folder(tmp_path, coco_set(["panel"], segmentation={"size": [200, 100], "counts": counts}))
    )
    assert np.abs(sample.page.frames[0].corners - corners).max() < 2


def test_yolo_splits_in_any_form_are_read_and_kept(cli, tmp_path):
    files = [
        ("data.yaml", b"train: lists/a.txt\nval: [images/B]\ntest: images/absent\nnames: [frame]"),
        ("lists/a.txt", b"./Images/a/3.png\r\nC:\\old\\set\\Images\\a\\4.png\r\n"),
        *((f"Images/{name}.png", IMAGE) for name in ("b/1", "b/2", "a/3", "a/4")),
        *((f"LABELS/{name}.TXT", ROW) for name in ("b/1", "b/2", "a/3", "a/4")),
    ]
    write_folder(tmp_path / "set", files)
    status, _, errors = cli("convert", "set", "--format", "yolo", "-o", "out")
    assert status == 0 and "images/absent" in errors
    pages = pages_in(cli("convert", "out")[1])
    assert [page.name for page in pages] == ["train/a/3.png", "train/a/4.png", "val/b/1.png", "val/b/2.png"]
    assert [frame.bounds for page in pages for frame in page.frames] == [(10, 20, 90, 80)] * 4


def test_yolo_labels_and_listed_images_that_have_no_partner_are_named(cli, refusal, tmp_path):
    settings = ("data.yaml", b"train: images\nval: val.txt\nnames: [frame]")
    write_folder(tmp_path / "set", [settings, ("images/a.png", IMAGE), ("val.txt", b"images/gone.png")])
    assert "none of its images has a label file" in refusal("convert", "set")
    write_folder(tmp_path / "set", [("labels/a.txt", ROW), ("labels/b.txt", ROW), ("labels/classes.txt", b"frame")])
    status, _, errors = cli("convert", "set")
    missing, orphan = complaints(errors)
    assert status == 1 and "images/gone.png" in missing and "labels/b.txt" in orphan


def test_numbers_that_were_saved_as_text(cli, tmp_path):
    kumiko = b'[{"filename": "a.png", "size": ["100", "200"], "panels": [["9", "9", "9", "9"]]}]'
    write_folder(tmp_path / "set", [*coco_set(["text"], iscrowd="0"), ("kumiko.json", kumiko)])
    (lettered,), (framed,) = (pages_in(cli("convert", name)[1]) for name in ("set", "set/kumiko.json"))
    assert lettered.boxes[0].bounds == framed.frames[0].bounds == (9, 9, 18, 18)
