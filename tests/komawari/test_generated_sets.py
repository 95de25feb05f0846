"""Shards in each format, parts and cards."""

import csv
import io
import json
import subprocess
import sys
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from helpers import files_in
from PIL import Image

from comicpage.datasets.labelled import read_labelled
from comicpage.formats.results import page_to_json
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


def test_training_reads_the_same_pages_from_both(cli, sets, tmp_path):
    tiny = (
        "train",
        "model=ssd",
        "model.pixels=40000",
        "model.pretrained=false",
        "steps=2",
        "batch_size=2",
        "device=cpu",
    )
    for name in SUFFIXES:
        assert cli(*tiny, f"data={sets / name}", "workers=1", f"out={name}")[0] == 0
    assert len({(tmp_path / name / "best.safetensors").read_bytes() for name in SUFFIXES}) == 1
    assert not list(tmp_path.glob("*/.*.partial"))


@pytest.mark.parametrize("name", SUFFIXES)
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_shard_that_is_cut_short_is_named(refusal, sets, tmp_path, name, kept):
    shard = sets / name / "test" / f"shard-00000.{SUFFIXES[name]}"
    (tmp_path / shard.name).write_bytes(shard.read_bytes()[: int(kept * shard.stat().st_size)])
    assert f"{shard.name}: cannot read the shard" in refusal("convert", tmp_path)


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
