import json
import re

import pytest
from helpers import FIVE, assert_frames, box, draw_page

from comicpage import Page
from comicpage.metrics.frames import page_metrics, point_metrics, score_page, score_point
from komawari.bench.baselines import Halford


def test_whole_page_metrics_on_a_case_worked_by_hand():
    first, second = box(0, 0, 100, 100), box(0, 200, 100, 300)
    truth = Page(300, 400, [first, second])
    found = [[first, second], [second, first], [box(0, 0, 100, 60), second, box(200, 0, 300, 100)], []]
    metrics = page_metrics([score_page(truth, Page(300, 400, frames)) for frames in found])
    assert metrics == pytest.approx(
        {"F1@0.5": 12 / 15, "F1@0.9": 10 / 15, "IoU": 5.6 / 8, "corner%": 0, "pages_right": 0.25}
    )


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
    assert boxes["AP50"]["frame"] == pytest.approx(1) and boxes["AP50"]["text"] == 0
    report = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;theirs&gt;" in report and "<theirs>" not in report
    assert {address[:15] for address in re.findall('src="(.*?)"', report)} == {"data:image/svg+", "data:image/jpeg"}


def test_a_mistyped_model_fails_at_once(refusal, pages):
    assert "fats: no such model" in refusal("bench", f"data={pages}", "models=[sam,fats]")
