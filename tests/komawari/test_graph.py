"""The exported graph of `fast`, run with nothing but onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from helpers import FIVE, draw_page

import komawari
from comicpage.geometry import box_corners
from comicpage.page import CATEGORIES
from komawari.models.table import WEIGHTS

OF_BOXES = ["boxes", "box_scores", "box_classes", "box_frames", "box_kinds", "box_characters"]


@pytest.fixture(scope="module")
def session():
    return onnxruntime.InferenceSession(WEIGHTS / "fast.onnx")


def run(session, image, rtl=False, with_boxes=True):
    inputs = {"image": np.asarray(image), "rtl": np.array(rtl), "with_boxes": np.array(with_boxes)}
    names = ["frames", "frame_scores", "confidence", *OF_BOXES]
    return dict(zip(names, session.run(names, inputs), strict=True))


@pytest.mark.parametrize("model", ["fast", pytest.param(WEIGHTS / "fast.safetensors", marks=pytest.mark.slow)])
def test_an_export_is_one_small_file_of_standard_operators(cli, tmp_path, model):
    assert cli("export", "--model", model, "-o", "out")[0] == 0
    (path,) = (tmp_path / "out").glob("*.onnx")
    onnx.checker.check_model(graph := onnx.load(path))
    assert path.name == "model.onnx" and path.stat().st_size <= 8e6
    assert [opset.domain for opset in graph.opset_import] == [""]
    frames = run(onnxruntime.InferenceSession(path), draw_page())["frames"]
    assert np.abs(frames[:, ::12] - [box_corners(bounds) for bounds in FIVE]).max() < 5


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
def test_python_gives_the_graphs_page(session, direction):
    image = draw_page().resize((576, 832))  # which neither resizes
    bare = run(session, image, direction == "rtl")
    page = komawari.load(categories=CATEGORIES).detect(image, direction)
    assert np.abs(bare["frames"][:, ::12] - [frame.corners for frame in page.frames]).max() < 4  # Python snaps them
    assert bare["confidence"] == pytest.approx(page.confidence)
    assert np.allclose(bare["boxes"], [box.bounds for box in page.boxes]) and len(page.boxes) >= 5
    assert bare["box_classes"].tolist() == [CATEGORIES.index(box.category) for box in page.boxes]
    for output, field in (("box_frames", "frame"), ("box_characters", "character")):
        values = (getattr(box, field) for box in page.boxes)
        assert bare[output].tolist() == [-1 if value is None else int(value) for value in values]


def test_without_boxes_the_frames_are_the_same_and_the_rest_is_empty(session):
    whole, frames = (run(session, draw_page(), with_boxes=wanted) for wanted in (True, False))
    assert np.array_equal(whole["frames"], frames["frames"])
    for name in OF_BOXES:
        assert len(frames[name]) == 0 < len(whole[name])
        assert (frames[name].dtype, frames[name].shape[1:]) == (whole[name].dtype, whole[name].shape[1:])


@pytest.mark.parametrize("size", [(1, 1), (20, 20_000), (5000, 3), (333, 333)])
@pytest.mark.parametrize("noise", [False, True])
def test_any_image_gives_finite_results_on_it(session, size, noise):
    image = np.random.default_rng(0).integers(0 if noise else 255, 256, (*size[::-1], 3), np.uint8)
    outputs = run(session, image)
    assert all(np.isfinite(output).all() for output in outputs.values()) and 0 <= outputs["confidence"] <= 1
    for points in (outputs["frames"].reshape(-1, 2), outputs["boxes"].reshape(-1, 2)):
        assert ((points >= 0) & (points <= size)).all()
    assert (outputs["box_frames"] < len(outputs["frames"])).all()
