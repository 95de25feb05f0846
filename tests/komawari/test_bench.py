import csv
import json
import re
from pathlib import Path

import pytest
import yaml
from helpers import FIVE, assert_frames, box, draw_page

from comicpage import Page
from comicpage.datasets.labelled import read_labelled
from comicpage.metrics.frames import page_metrics, point_metrics, score_page, score_point
from komawari.bench.baselines import Halford


def test_whole_page_metrics_on_a_case_worked_by_hand():
    first, second = box(0, 0, 100, 100), box(0, 200, 100, 300)
    truth = Page(300, 400, [first, second])
    found = [[first, second], [second, first], [box(0, 0, 100, 60), second, box(200, 0, 300, 100)], []]
    metrics = page_metrics([score_page(truth, Page(300, 400, frames)) for frames in found])
    assert metrics == pytest.approx(
        {"F1@0.5": 12 / 15, "F1@0.9": 10 / 15, "IoU": 5.6 / 8, "corner%": 0, "pages_right": 0.25, "pages_read": 0.25}
    )
    short = page_metrics([score_page(truth, Page(300, 400, [box(0, 0, 100, 60), second]))])
    assert (short["pages_right"], short["pages_read"]) == (0, 1)


def test_published_metrics_on_a_case_worked_by_hand():
    truth = box(0, 0, 500, 500)
    # Two corners are 200 of 1,000 pixels off: 0.4 on the published scale, where PCK's radius is 0.283.
    metrics = point_metrics([score_point(truth, answer, 1000) for answer in (box(0, 0, 300, 500), None)])
    assert metrics == pytest.approx({"IoU": 0.3, "PCK@0.1": 0.25, "PCK@0.01": 0.25, "L1": 0.2, "null": 0.5})


def test_halford_finds_clean_frames():
    assert_frames(Halford().detect(draw_page()), FIVE)


@pytest.mark.download
def test_bench_scores_every_model_and_baseline(cli, pages, tmp_path):
    status, output, _ = cli("bench", f"data={pages}", "limit=1", "out=report")
    assert status == 0 and "PCK@0.1" in output and "pages_right" in output
    results = json.loads((tmp_path / "report" / "bench.json").read_text())["results"][str(pages)]
    assert list(results) == ["fast", "sam", "ssd", "sam-untrained", "halford"]
    assert results["sam"]["point"]["IoU"] > results["sam-untrained"]["point"]["IoU"] > 0
    assert results["fast"]["cost"]["cpu_ms"] > 0


@pytest.mark.slow
def test_outside_predictions_by_book_and_the_report(cli, pages, tmp_path):
    (tmp_path / "<theirs>").mkdir()
    truth = json.loads((pages / "shard-00000" / "annotations.json").read_text())
    (tmp_path / "<theirs>" / "shard-00000.json").write_text(json.dumps(truth["annotations"]))  # COCO's bare results
    assert cli("convert", pages, "--format", "kumiko", "-o", "boxes.json")[0] == 0
    assert cli("bench", f"data={pages}", "models=['<theirs>',boxes.json]", "out=out")[0] == 0
    theirs, boxes = json.loads((tmp_path / "out" / "bench.json").read_text())["results"][str(pages)].values()
    right, absent = theirs["books"].values()
    assert right["page"]["pages_right"] == 1 and right["AP50"]["mAP"] == pytest.approx(1)
    assert absent["page"]["F1@0.5"] == absent["AP50"]["mAP"] == 0
    low, high = theirs["intervals"]["page"]["pages_right"]
    assert low < theirs["page"]["pages_right"] == 0.5 < high
    assert theirs["COCO_AP"]["frame"] == pytest.approx(theirs["AP50"]["frame"], abs=0.02)
    assert boxes["AP50"]["frame"] == boxes["AP50"]["mAP"] == pytest.approx(1) and boxes["AP50"]["text"] is None
    report = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;theirs&gt;" in report and "<theirs>" not in report
    addresses = {address[:15] for address in re.findall('(?:src|href)="([^#].*?)"', report)}
    assert addresses == {"data:,", "data:image/svg+", "data:image/jpeg"}
    missed = [sample.page for sample in read_labelled(pages / "shard-00001")]
    shown = report.partition("&lt;theirs&gt;: 3 wrong")[2].partition("</details>")[0]
    assert sorted(re.findall(r"<figcaption>shard-00001/(.*?):", shown)) == [page.name for page in missed]
    assert shown.count('class="unmatched"') == sum(len(page.frames) for page in missed)


@pytest.mark.slow
def test_a_sweep_is_ranked_on_a_chosen_metric_and_bench_scores_each_run(cli, tmp_path):
    small = ("style=western", "style.western.width=[300,300]", "count=2", "validation_count=3", "test_count=1")
    assert cli("generate", *small, "format=parquet", "out=set")[0] == 0
    train = ("train", "-m", "init=ssd", "model.pixels=40000", "mix=null", "steps=1", "batch_size=1", "metric=F1@0.5")
    still = ("learning_rate=1e-12", "matrix_learning_rate=1e-12")
    status, output, _ = cli(*train, *still, "style=strip", "data=set", "model.face_weight=0,0.4", "out=sweep")
    assert status == 0 and "No run beat its starting weights" in output and "--model" not in output
    faces = [
        list(csv.DictReader(path.read_text().splitlines()))[-1]["face"]
        for path in sorted(tmp_path.glob("sweep/*/curves.csv"))
    ]
    assert float(faces[0]) == 0 < float(faces[1])
    config = yaml.safe_load((tmp_path / "sweep" / "run-0" / "config.yaml").read_text())
    assert [Path(config[key]) for key in ("data", "validation")] == [Path("set/train"), Path("set/validation")]

    (tmp_path / "sweep" / "run-2").mkdir()  # as a run that failed leaves it
    status, output, errors = cli("bench", "data=set/validation", "models=[sweep]", "out=report")
    assert status == 0 and "run-2: it has no checkpoint" in errors and "model.face_weight" in output
    results = json.loads((tmp_path / "report" / "bench.json").read_text())["results"]["set/validation"]
    assert [metrics["options"] for metrics in results.values()] == [{"model.face_weight": w} for w in (0, 0.4)]
    for row in csv.DictReader((tmp_path / "sweep" / "ranking.csv").read_text().splitlines()):
        assert results[f"sweep/{row['run']}"]["page"]["F1@0.5"] == pytest.approx(float(row["validation"]), abs=1e-3)
        assert float(row["validation"]) > 0.3 and row["note"] == "no better than its starting weights"
    assert cli("convert", "set/test", "-o", "truth.json")[0] == 0
    assert "set: 1 pages" in cli("bench", "data=set", "models=truth.json")[1]


def test_a_mistyped_model_fails_at_once(refusal, pages):
    assert "fats: no such model" in refusal("bench", f"data={pages}", "models=[sam,fats]")


@pytest.mark.slow
def test_an_exported_folder_is_a_model_and_not_predictions(cli, pages, tmp_path):
    assert cli("export", "-o", "exported")[0] == 0
    status, output, errors = cli("bench", f"data={pages}", "models=[exported]", "limit=1")
    assert status == 0 and "prepare_ms" in output, errors
