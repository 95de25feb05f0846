"""Perfect predictions, as other tools write them, score 1; and those that do not fit the set are refused."""

import json
import shutil
from pathlib import Path

import pytest

from comicpage.datasets.labelled import read_labelled
from comicpage.metrics.boxes import boxes_of
from comicpage.page import CATEGORIES
from komawari.cli.main import main


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr("komawari.bench.metrics.RESAMPLES", 2)


@pytest.fixture(scope="module")
def sets(pages, tmp_path_factory):
    yolo = tmp_path_factory.mktemp("sets") / "yolo"
    assert main(["convert", str(pages), "--format", "yolo", "-o", str(yolo)]) == 0
    return {"shards": pages, "one": pages / "shard-00001", "yolo": yolo}


@pytest.fixture
def scored(cli):
    def run(data, *options):
        status, _, errors = cli("bench", f"data={data}", *options, "out=out")
        assert status == 0, errors
        (metrics,) = json.loads(Path("out/bench.json").read_text())["results"][str(data)].values()
        return metrics

    return run


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("komawari.bench.report._curves", lambda outcomes: None)


def ultralytics(data, first_class=1, named=True, split=""):
    """Sorted by confidence, and not in reading order."""
    return [
        {"image_id": int(sample.path.stem), "category_id": number, "bbox": [x0, y0, x1 - x0, y1 - y0], "score": 0.9}
        | ({"file_name": sample.path.name} if named else {})
        for sample in read_labelled(data)
        if sample.page.name.startswith(split)
        for number, category in enumerate(CATEGORIES, first_class)
        for x0, y0, x1, y1 in boxes_of(sample.page, category)[0][::-1].tolist()
    ]


def written(records):
    Path("predictions.json").write_text(json.dumps(records))
    return "models=predictions.json"


def yolo_texts(sets):
    """As `yolo predict save_txt save_conf` leaves them."""
    (folder := Path("predict/labels")).mkdir(parents=True)
    for file in (sets["yolo"] / "labels").rglob("*.txt"):
        (folder / file.name).write_text("".join(f"{row} 0.9\n" for row in file.read_text().splitlines()[::-1]))
    return folder


def assert_perfect(metrics, pages):
    assert metrics["pages"] == pages and metrics["AP50"] == pytest.approx(dict.fromkeys([*CATEGORIES, "mAP"], 1))


@pytest.mark.parametrize("name", ["shards", "one", "yolo"])
@pytest.mark.parametrize(("first_class", "named"), [(1, True), (0, False)], ids=["today's", "older"])
def test_ultralytics_results(scored, sets, name, first_class, named):
    metrics = scored(sets[name], written(ultralytics(sets[name], first_class, named)))
    assert_perfect(metrics, 3 if name == "one" else 6)
    assert name != "yolo" or metrics["page"]["pages_right"] == 1


def test_where_ids_and_stems_both_fit_the_boxes_decide(scored, pages):
    book = pages / "shard-00000"  # its stems are 0, 1, 2 and its ids 1, 2, 3
    by_stem = [record for record in ultralytics(book, named=False) if record["image_id"]]
    by_id = [record | {"image_id": record["image_id"] + 1} for record in ultralytics(book, named=False)]
    for records in (by_stem, [record for record in by_id if record["image_id"] < 3]):
        assert scored(book, written(records))["best_F"]["frame"]["precision"] == 1


@pytest.mark.parametrize("name", ["shards", "yolo"])
def test_a_folder_of_yolo_files(scored, sets, name):
    folder = yolo_texts(sets)
    (folder.parent / "args.yaml").write_text("task: detect")
    assert_perfect(scored(sets[name], "models=predict"), 6)
    assert_perfect(scored(sets[name], f"models={folder}", "limit=5"), 5)


def test_predictions_for_one_split_are_scored_on_that_split(scored, sets):
    metrics = scored(sets["yolo"], written(ultralytics(sets["yolo"], split="val/")))
    assert metrics["pages"] == 1 and metrics["AP50"]["mAP"] == pytest.approx(1)
    assert scored(sets["yolo"], f"models={sets['yolo']}/labels/train")["pages"] == 5


def test_classes_in_another_order_are_refused_until_they_are_mapped(scored, refusal, sets):
    swapped = [
        r | {"category_id": {1: 2, 2: 1}.get(r["category_id"], r["category_id"])} for r in ultralytics(sets["one"])
    ]
    assert "number their classes differently" in refusal("bench", f"data={sets['one']}", written(swapped))
    assert_perfect(scored(sets["one"], written(swapped), "classes=1=text,2=frame"), 3)
    for file in (folder := yolo_texts(sets)).iterdir():
        file.write_text("".join(f"{3 - int(row[0])}{row[1:]}\n" for row in file.read_text().splitlines()))
    assert "number their classes differently" in refusal("bench", f"data={sets['yolo']}", "models=predict")
    (folder / "classes.txt").write_text("body\nface\ntext\npanel\n")
    assert_perfect(scored(sets["yolo"], "models=predict"), 6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: r | {"file_name": f"other-{r['file_name']}"}, "such as other-00000003.jpg, are not in"),
        (lambda r: r | {"file_name": None, "image_id": 70}, "such as image_id 70, are not in"),
        (lambda r: r | {"category_id": 17}, "has class 17, but the set's classes are 1 frame, 2 text"),
        (lambda r: r | {"bbox": [value * 3 for value in r["bbox"]]}, "lie off their pages"),
        (lambda r: r | {"bbox": [value / 1000 for value in r["bbox"]]}, "under a pixel"),
        (lambda r: r | {"bbox": [1, 2]}, "not a file of COCO results"),
    ],
)
def test_results_that_do_not_fit_are_refused(refusal, sets, change, cause):
    error = refusal("bench", f"data={sets['one']}", written(list(map(change, ultralytics(sets["one"])))))
    assert "predictions.json" in error and cause in error


def test_yolo_files_that_do_not_fit_are_refused(refusal, sets):
    folder, bench = yolo_texts(sets), ("bench", f"data={sets['yolo']}", "models=predict")
    shutil.copy(folder / "00000001.txt", folder / "cover.txt")
    assert "such as cover.txt, are not in" in refusal(*bench)
    (folder / "cover.txt").unlink()
    (folder / "00000001.txt").write_text("4 0.5 0.5 0.2 0.2 0.9\n")
    assert "has class 4" in refusal(*bench)
    for row in ("0 200 200 40 40 0.9", "0 0,5 0,5 0,2 0,2"):
        (folder / "00000001.txt").write_text(row)
        assert "00000001.txt, line 1" in refusal(*bench)
    assert "holds no prediction" in refusal("bench", f"data={sets['one']}", written([]))


def test_predictions_for_other_pages_of_the_same_names_get_a_warning(cli, sets):
    assert "another set" not in cli("bench", f"data={sets['yolo']}", f"models={sets['yolo']}/labels")[2]
    first, *others = sorted(yolo_texts(sets).iterdir())
    contents = [file.read_text() for file in (*others, first)]
    for file, content in zip((first, *others), contents, strict=True):
        file.write_text(content)
    assert "is it for another set?" in cli("bench", f"data={sets['yolo']}", "models=predict")[2]


def test_a_name_that_two_books_share_needs_its_folder(scored, refusal, sets, tmp_path):
    for book in ("a", "b"):
        shutil.copytree(sets["one"], tmp_path / "books" / book)
    records = ultralytics(sets["one"])
    assert "fits several pages" in refusal("bench", "data=books", written(records))
    placed = [r | {"file_name": f"{book}/images/{r['file_name']}"} for book in "ab" for r in records]
    assert_perfect(scored("books", written(placed)), 6)


def test_faint_predictions_can_be_kept_out_of_the_page_metrics(scored, sets):
    records = ultralytics(sets["yolo"])
    faint = written([*records, records[0] | {"bbox": [5, 5, 30, 30], "score": 0.01}])
    assert scored(sets["yolo"], faint)["page"]["pages_right"] < 1
    assert scored(sets["yolo"], faint, "min_score=0.5")["page"]["pages_right"] == 1


def test_a_generated_sets_own_labels_have_every_kind_and_speaker_right(scored, pages):
    assert scored(pages, f"models={pages}")["script"] == dict.fromkeys(
        ["text_F1", "text_order", "kinds_right", "speakers_right"], 1
    )
    plain = scored(pages, written(ultralytics(pages)))["script"]
    assert plain["text_F1"] == 1 and plain["kinds_right"] is plain["speakers_right"] is None


def test_a_point_on_the_speaker_stands_in_for_boxes(scored, pages, tmp_path):
    book = shutil.copytree(pages / "shard-00000", tmp_path / "book")
    coco = json.loads((book / "annotations.json").read_text())
    text = {"image_id": 1, "category_id": 2, "kind": "speech"}
    spoken = [
        text | {"bbox": [10, y, 50, 20], "speaker_at": at} for y, at in ((0, [120, 20]), (50, None), (90, [5, 5]))
    ]
    (book / "annotations.json").write_text(json.dumps(coco | {"annotations": spoken}))
    face = {"image_id": 1, "category_id": 3, "bbox": [100, 0, 40, 40], "character": "a"}
    found = [face, spoken[0] | {"character": "a"}, spoken[1], spoken[2] | {"character": "a"}]
    assert scored(book, written(found))["script"]["speakers_right"] == pytest.approx(2 / 3)
