"""The detectors in examples/, at a tiny size."""

import importlib
import json
import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.slow
@pytest.mark.parametrize(("module", "name"), [("faster_rcnn", "FasterRcnn"), ("yolov2", "YoloV2")])
def test_a_detector_trains_resumes_and_is_scored(cli, pages, capfd, monkeypatch, module, name):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr("komawari.bench.metrics.RESAMPLES", 2)
    example = importlib.import_module(module)

    def run(*arguments):
        example.main(getattr(example, name), list(map(str, arguments)))
        return capfd.readouterr().out

    train = ("train", pages, "model.pt", "--pixels", 9000, "--batch-size", 2, "--no-pretrained", "--minutes")
    assert run(*train, 1e-6).startswith("step 1,")
    assert run(*train, 1e-6) == "resuming from step 1\n"
    with pytest.raises(SystemExit, match="holds another run"):
        run(*train, 1)
    run("predict", "model.pt", pages, "found.json")
    assert len({record["file_name"] for record in json.loads(Path("found.json").read_text())}) == 6
    status, output, errors = cli("bench", f"data={pages}", "models=found.json", "min_score=0.5")
    assert status == 0 and "mAP" in output, errors


def test_the_examples_import_nothing_of_ours():
    imported = {
        name for file in EXAMPLES.glob("*.py") for name in re.findall(r"(?m)^(?:from|import) (\w+)", file.read_text())
    }
    assert "torch" in imported and imported.isdisjoint({"komawari", "comicpage", "comicnet", "procgen", "sam_corners"})
