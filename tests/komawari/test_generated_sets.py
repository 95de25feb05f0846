"""Shards in each format, parts and cards."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from helpers import LEAST_TRAINING, files_in
from PIL import Image

import komawari
from comicpage.datasets.labelled import read_labelled
from comicpage.formats.results import page_to_json
from comicpage.io.files import remove
from comicpage.runtime.engines import Workers
from komawari.cli.main import main
from komawari.generating import load_generator
from procgen.art import in_split
from procgen.encoding import PageEncoder
from procgen.shards import SHARD_FORMATS, ShardWriter, shards_of, write_shards

pytestmark = pytest.mark.slow

SMALL = ("style=western", "style.western.width=[300,300]")
SUFFIXES = {"webdataset": "tar", "parquet": "parquet"}
WORKS = [f"work-{a}{b}" for a in "abcd" for b in "abcdefghijklm"]


@pytest.fixture(scope="module")
def art(tmp_path_factory):
    root = tmp_path_factory.mktemp("art")
    rows = [["File", "Author", "Licence"]]
    for folder in ("scenes", "panels"):
        (root / folder).mkdir()
        for number, work in enumerate(WORKS):
            Image.new("RGB", (200, 200), (4 * number, 90, 200)).save(root / folder / f"{work}_1.png")
            rows.append([f"{folder}/{work}_1.png", f"=<b>{work}</b>|\n[x](y)", "CC0"])
    with (root / "credits.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    return f"art={root / 'scenes'}", f"panels={root / 'panels'}"


@pytest.fixture(scope="module")
def sets(tmp_path_factory, art):
    root = tmp_path_factory.mktemp("sets")
    for name in SHARD_FORMATS:
        run = ["generate", *SMALL, *art, "count=20", "validation_count=2", "test_count=3", "shard_size=18"]
        assert main([*run, f"format={name}", f"out={root / name}"]) == 0
    return root


@cache
def drawn_once(number):
    return PageEncoder(load_generator(*SMALL), 88)(number)


def leaves(value):
    if isinstance(value, dict):
        return leaves(list(chain(*value.items())))
    return list(chain(*map(leaves, value))) if isinstance(value, list) else [value]


@pytest.mark.parametrize("name", SUFFIXES)
def test_every_label_and_image_survives(sets, name):
    wanted, found = (read_labelled(sets / folder / "train") for folder in ("labelled", name))
    records = [page_to_json(sample.page) for sample in wanted]
    assert {"balloon", "character", "text", "tags", "ignore", "ignore_text"} <= set(leaves(records))
    # COCO rounds a box's width, and these round its right side.
    assert leaves([page_to_json(sample.page) for sample in found]) == pytest.approx(leaves(records), abs=0.011)
    assert [sample.content() for sample in found] == [sample.content() for sample in wanted]
    assert np.array_equal(found[17].pixels(), wanted[17].pixels())


@pytest.mark.parametrize("name", SUFFIXES)
def test_hugging_face_datasets_opens_them(sets, tmp_path, monkeypatch, name):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)  # it would report each load to its makers
    parts = datasets.load_dataset(str(sets / name), cache_dir=str(tmp_path))
    assert {part: len(rows) for part, rows in parts.items()} == {"train": 20, "validation": 2, "test": 3}
    row, page = parts["train"][19], read_labelled(sets / "labelled" / "train")[19].page
    image, record = (row["jpg"], row["json"]) if name == "webdataset" else (row["image"], row)
    assert image.size == (page.width, page.height) and record["style"] == "western"
    frames = [item["polygon"] for item in record["objects"] if item["category"] == "frame"]
    assert frames == [frame.corners.tolist() for frame in page.frames]
    shards = str(sets / name / "train" / "shard-*")  # without the card
    streamed = list(
        datasets.load_dataset(name, data_files=shards, split="train", streaming=True, cache_dir=str(tmp_path))
    )
    assert len(streamed) == 20 and streamed[19].get("json", streamed[19])["objects"] == record["objects"]


def test_the_webdataset_library_opens_them(sets):
    import webdataset

    shards = str(sets / "webdataset" / "train" / "shard-{00000..00001}.tar")
    rows = webdataset.WebDataset(shards, shardshuffle=False).decode("pil").to_tuple("jpg", "json")
    pages = [sample.page for sample in read_labelled(sets / "labelled" / "train")]
    assert [(image.size, record["name"]) for image, record in rows] == [((p.width, p.height), p.name) for p in pages]


@pytest.mark.parametrize("name", SUFFIXES)
def test_convert_and_sheet_read_them(cli, sets, tmp_path, name):
    for source in ("labelled", name):
        assert cli("convert", sets / source / "train", "--format", "labelled", "-o", source)[0] == 0
        assert cli("sheet", sets / source / "test", "--plain", "-o", f"{source}/sheet.png")[0] == 0
    images = files_in(tmp_path / name / "images")
    assert len(images) == 20 and images == files_in(tmp_path / "labelled" / "images")
    assert (tmp_path / name / "sheet.png").read_bytes() == (tmp_path / "labelled" / "sheet.png").read_bytes()
    assert len(json.loads(cli("convert", sets / name / "test" / f"shard-00000.{SUFFIXES[name]}")[1])["pages"]) == 3


@pytest.mark.parametrize("name", SHARD_FORMATS)
def test_a_yolo_set_of_frames_alone_keeps_their_images(cli, sets, tmp_path, name):
    convert = ("convert", sets / name / "test", "--format", "yolo")
    assert "painted grey" in cli(*convert, "-o", "all")[2]
    assert cli(*convert, "--classes", "text=none,face=none,body=none", "-o", "frames") == (0, "", "")
    originals = {sample.content() for sample in read_labelled(sets / name / "test")}
    assert (
        set(files_in(tmp_path / "frames/images").values())
        == originals
        != set(files_in(tmp_path / "all/images").values())
    )


def test_training_reads_the_same_pages_from_both(cli, sets, tmp_path):
    for name in SUFFIXES:
        assert cli(*LEAST_TRAINING, "batch_size=4", f"data={sets / name}", "workers=1", f"out={name}")[0] == 0
    assert len({(tmp_path / name / "best.safetensors").read_bytes() for name in SUFFIXES}) == 1
    assert not list(tmp_path.glob("*/.*.partial"))


@pytest.mark.parametrize("name", SUFFIXES)
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_shard_that_is_cut_short_is_named(refusal, sets, tmp_path, name, kept):
    shard = sets / name / "test" / f"shard-00000.{SUFFIXES[name]}"
    (tmp_path / shard.name).write_bytes(shard.read_bytes()[: int(kept * shard.stat().st_size)])
    assert f"{shard.name}: cannot read the shard" in refusal("convert", tmp_path)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def zero_the_rest(path):
    """As a crash or a stopped download leaves it. Its size is still right."""
    size = path.stat().st_size
    path.write_bytes(path.read_bytes()[:200].ljust(size, b"\0"))


def empty_long_ago(path):
    path.write_bytes(b"")
    os.utime(path, (0, 0))


@pytest.mark.parametrize("harm", [cut_short, zero_the_rest, empty_long_ago, Path.unlink])
@pytest.mark.parametrize("file", ["tar", "parquet", "annotations.json", "images/00000001.jpg"])
def test_a_rerun_mends_a_damaged_shard_and_draws_no_other(tmp_path, file, harm):
    name = next((name for name, suffix in SUFFIXES.items() if suffix == file), "labelled")
    shards = shards_of(tmp_path, 2, 1, SHARD_FORMATS[name])

    def write():
        return write_shards(shards, SHARD_FORMATS[name], drawn_once, Workers(1, lambda *job: (x for x in map(*job))))

    assert (write(), write()) == (2, 0)
    whole = files_in(tmp_path)
    os.utime(shards[1].tally, (time.time() - 5,) * 2)  # the harm comes later, by any clock
    assert write() == 0
    harm(shards[1].path / file if name == "labelled" else shards[1].path)
    assert write() == 1 and files_in(tmp_path) == whole


def test_a_rerun_keeps_edited_labels(cli, tmp_path):
    run = ("generate", *SMALL, "count=2", "out=set")
    assert cli(*run)[0] == 0
    labels, image = (tmp_path / "set" / "shard-00000" / name for name in ("annotations.json", "images/00000001.jpg"))
    coco, jpeg = json.loads(labels.read_text()), image.read_bytes()
    labels.write_text(edited := json.dumps(coco | {"annotations": coco["annotations"][:-1]}))
    assert "0 of them new" in cli(*run)[2]
    image.unlink()
    assert "00000001.jpg, which is not in" in cli(*run)[2]
    assert (labels.read_text(), image.read_bytes()) == (edited, jpeg)
    labels.write_text(mistyped := edited.replace(",", ";", 1))
    status, _, errors = cli(*run)
    assert status == 1 and "delete shard-00000 to have it drawn again" in errors and labels.read_text() == mistyped


@pytest.mark.parametrize(
    ("name", "gone", "named", "left"),
    [
        ("webdataset", "train/shard-00000.tar", "train: has lost shard-00000.tar", 7),
        ("parquet", "train/shard-00001.parquet", "train: has lost shard-00001.parquet", 23),
        ("parquet", "validation/shard-00000.parquet", "validation: has lost shard-00000.parquet", 23),  # the last
        ("labelled", "train/shard-00001/annotations.json", "train: has lost shard-00001", 23),
        ("labelled", "test", "set: has lost test", 22),
    ],
)
def test_a_lost_shard_is_named_by_every_reader(cli, capfd, sets, tmp_path, name, gone, named, left):
    shutil.copytree(sets / name, tmp_path / "set", ignore=shutil.ignore_patterns(".*"))  # as an upload leaves it
    remove(tmp_path / "set" / gone)
    status, output, errors = cli("convert", "set")
    assert status == 1 and named in errors and len(json.loads(output)["pages"]) == left
    assert len(read_labelled(tmp_path / "set")) == left and named in capfd.readouterr().err
    with pytest.raises(komawari.KomawariError, match=named):
        komawari.read_labels(tmp_path / "set")


def test_an_unfinished_set_is_read_with_a_notice_and_one_without_shards_is_refused(cli, refusal, sets, tmp_path):
    shutil.copytree(sets / "webdataset" / "train", tmp_path / "set")
    for name in ("README.md", "shard-00001.tar", ".tallies/shard-00001.json"):
        (tmp_path / "set" / name).unlink()
    status, _, errors = cli("convert", "set")
    assert status == 0 and "is unfinished, and lacks shard-00001.tar" in errors
    (tmp_path / "set" / "shard-00000.tar").unlink()
    assert "has lost shard-00000.tar, shard-00001.tar" in refusal("convert", "set")


def test_a_rerun_brings_the_credits_and_an_unedited_card_up_to_date(cli, refusal, tmp_path):
    (tmp_path / "art").mkdir()
    Image.new("RGB", (200, 200), "red").save(tmp_path / "art" / "a.png")
    table, card, credits = (tmp_path / name for name in ("art/credits.csv", "set/README.md", "set/credits.csv"))
    run = ("generate", *SMALL, "count=2", "art=art", "out=set")
    table.write_text("file,author\na.png,Zoë\n", "cp1252")
    assert "credits.csv: is not UTF-8" in refusal(*run) and not (tmp_path / "set").exists()
    table.unlink()
    assert cli(*run)[0] == 0 and "1 have no credit" in card.read_text()
    table.write_text("file,author\na.png,Zoë\n", "utf-8")
    assert cli(*run)[0] == 0 and "0 have no credit" in card.read_text("utf-8") and "Zoë" in credits.read_text("utf-8")
    card.write_text("My own words")
    assert "README.md" not in cli(*run)[2]
    table.write_text("file,author\na.png,Bo\n")
    assert "README.md: is out of date, but was edited" in cli(*run)[2]
    assert card.read_text() == "My own words" and "Bo" in credits.read_text()


def test_workers_write_the_same_packed_bytes_and_import_no_torch(sets, art, tmp_path):
    script = """if True:
        import sys
        from komawari.cli.main import main
        for name in ("webdataset", "parquet"):
            assert main([*sys.argv[1:], f"format={name}", f"out={name}"]) == 0
        assert "torch" not in sys.modules"""
    run = ["generate", *SMALL, *art, "count=3", "shard_size=18", "split=test-2", f"seed={2 * 2**32}", "workers=2"]
    subprocess.run([sys.executable, "-c", script, *run], cwd=tmp_path, check=True)
    for name, suffix in SUFFIXES.items():
        shard = f"shard-00000.{suffix}"
        assert (tmp_path / name / shard).read_bytes() == (sets / name / "test" / shard).read_bytes()


def test_parts_share_no_work_and_cards_count_and_credit_them(sets):
    root = sets / "labelled"
    for part, split in (("train", "train"), ("validation", "test-1"), ("test", "test-2")):
        rows = list(csv.DictReader(io.StringIO((root / part / "credits.csv").read_text())))
        assert rows and all(row["author"].startswith("'=<b>") for row in rows)
        for other in ("train", "test-1", "test-2"):
            assert {in_split(Path(row["file"]).name, other) for row in rows} == {other == split}
    card = (root / "README.md").read_text()
    parts = [[sample.page for sample in read_labelled(root / part)] for part in ("train", "validation", "test")]
    assert "| western | 20 | 2 | 3 |" in card and " 0 have no credit" in card and "    quality: 88" in card
    assert "| frame | {} | {} | {} |".format(*(sum(len(page.frames) for page in pages) for pages in parts)) in card
    faces = Counter(box.category for page in parts[2] for box in page.boxes)["face"]
    assert f"| face | {faces} |" in (root / "test" / "README.md").read_text()
    assert "<b>" not in card and r"\</b\>\| \[x\](y) | CC0 |" in card
    assert len({pages[0].frames[0].corners.tobytes() for pages in parts}) == 3


@pytest.mark.parametrize(
    ("count", "shared_folder", "whole", "by_page"), [(2, True, 0, 2), (9, True, 3, 3), (6, False, 3, 6)]
)
def test_what_goes_to_workers_as_shards_and_what_as_pages(tmp_path, count, shared_folder, whole, by_page):
    sent = Counter()

    def counting_map(work, tasks):
        if isinstance(work, ShardWriter) and not shared_folder:
            work = ShardWriter(work.encoder, work.format, tmp_path / "on another machine")
        for task in tasks:
            sent[type(task).__name__] += 1
            yield work(task)

    shard_format, encoder = SHARD_FORMATS["labelled"], PageEncoder(load_generator(*SMALL), 88)
    write_shards(shards_of(tmp_path, count, 2, shard_format), shard_format, encoder, Workers(3, counting_map))
    assert (sent["Shard"], sent["int"]) == (whole, by_page)
    assert [sample.page.name for sample in read_labelled(tmp_path)] == [f"{n:08d}.jpg" for n in range(count)]
