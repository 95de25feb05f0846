import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from helpers import FIVE, assert_frames, box, draw_page
from segment_anything.modeling import ImageEncoderViT

import komawari
from comicnet.embeddings import HasDecoder, HasEmbeddings
from comicnet.runtime import open_session
from komawari.models.table import WEIGHTS, Checkpoint
from sam_corners.config import SamConfig
from sam_corners.encoder import ImageEncoder
from sam_corners.learner import SamLearner
from sam_corners.predictor import SamPredictor
from sam_corners.torch_network import TorchNetwork

CENTRES = np.reshape(FIVE, (-1, 2, 2)).mean(1)
pytestmark = pytest.mark.slow


def decoded(model, prepared, points):
    """Corners in page pixels and `inside`, as a web page gets them."""
    (tile,) = prepared.tiles
    size = tile.bounds[2:]
    inputs = prepared.embedding(0) | {"points": np.float32(points / size)}
    corners, inside = open_session(model.decoder_onnx()).run(["corners", "inside"], inputs)
    return corners * size, inside


@pytest.mark.download
def test_the_float_export_agrees_with_torch_to_half_a_pixel_on_any_shape(shaped_checkpoint, export):
    learner = Checkpoint.read(shaped_checkpoint).learner()
    network = TorchNetwork(ImageEncoder(learner.config), learner.network.eval(), learner.config)  # in float32
    in_torch, in_onnx = SamPredictor(network, learner.config), komawari.load(export / "encoder-float.onnx")
    for size in ((800, 1140), (1500, 420)):
        image, points = draw_page().resize(size), CENTRES / (800, 1140) * size
        first, second = in_torch.prepare(image), in_onnx.prepare(image)
        wanted = network.decode(first.embedding(0)["embedding"], np.float32(points / size))[0] * size
        assert np.abs(decoded(in_onnx, second, points)[0] - wanted).max() < 0.5
        assert np.abs(first.query(*points[0]).corners - second.query(*points[0]).corners).max() < 0.5


@pytest.mark.download
def test_an_export_finds_frames_without_torch(export, exported, tmp_path):
    assert_frames(exported.detect(draw_page()), FIVE)
    assert (export / "encoder.onnx").stat().st_size < 0.4 * (export / "encoder-float.onnx").stat().st_size
    draw_page().save(tmp_path / "page.png")
    program = "import sys; sys.modules['torch'] = sys.modules['onnx'] = None; import komawari.cli.main as m; m.main()"
    command = [sys.executable, "-c", program, "query", tmp_path / "page.png", "200,200", "10,10", "--model", export]
    frame, nothing = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert np.abs(frame["corners"] - box(*FIVE[0]).corners).max() < 4 and nothing is None


@pytest.mark.download
@pytest.mark.parametrize("name", ["sam", "exported"])
def test_the_decoder_alone_answers_points_from_an_embedding(request, fast, export, name):
    model = request.getfixturevalue(name)
    prepared = model.prepare(draw_page())
    assert isinstance(model, HasDecoder) and isinstance(prepared, HasEmbeddings)
    with pytest.raises(komawari.KomawariError, match="no decoder of points"):
        fast.decoder_onnx()
    assert prepared.embedding(0)["embedding"].nbytes < 1e6
    corners, inside = decoded(model, prepared, np.array([*CENTRES, (10, 10)]))
    assert np.abs(corners[:5] - [box(*bounds).corners for bounds in FIVE]).max() < 20
    assert (inside > 0.5).tolist() == [True] * 5 + [False]


@pytest.mark.download
def test_half_an_export_is_refused(export, tmp_path):
    (tmp_path / "encoder.onnx").symlink_to(export / "encoder.onnx")
    with pytest.raises(komawari.KomawariError, match=r"decoder\.onnx: is missing"):
        komawari.load(tmp_path)
    with pytest.raises(komawari.KomawariError, match="not the decoder alone"):
        komawari.load(export / "decoder.onnx")
    other = onnx.load(export / "decoder.onnx")
    next(entry for entry in other.metadata_props if entry.key == "weights").value = "0"
    onnx.save(other, tmp_path / "decoder.onnx")
    with pytest.raises(komawari.KomawariError, match="not from the same export"):
        komawari.load(tmp_path)


def test_weights_too_large_for_one_file_lie_beside_it(cli, tmp_path, monkeypatch):
    """As ViT-H's do."""
    vit = ImageEncoderViT(embed_dim=32, depth=1, num_heads=2, use_rel_pos=True)
    monkeypatch.setattr("sam_corners.encoder.load_sam", lambda name: SimpleNamespace(image_encoder=vit))
    monkeypatch.setattr("sam_corners.export.LARGEST_FILE", 1000)
    SamLearner(SamConfig(neck="small", pixels=8000)).save(tmp_path / "small", [])
    assert cli("export", "--model", "small.safetensors", "-o", "out")[0] == 0
    names = ["decoder.onnx", "encoder-float.onnx", "encoder-float.onnx.data", "encoder.onnx"]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [".komawari.json", *names]
    assert cli("export", "--model", "out/encoder-float.onnx", "-o", "copy")[0] == 0
    (tmp_path / "out" / "encoder-float.onnx.data").unlink()
    small, exact = (komawari.load(name).prepare(draw_page()).embedding(0)["embedding"] for name in ("out", "copy"))
    assert np.corrcoef(small.ravel(), exact.ravel())[0, 1] > 0.99


@pytest.mark.parametrize("model", ["fast", WEIGHTS / "fast.safetensors"], ids=["onnx", "safetensors"])
def test_fast_exports_too(cli, tmp_path, model):
    assert cli("export", "--model", model, "-o", "out")[0] == 0
    assert_frames(komawari.load(tmp_path / "out").detect(draw_page()), FIVE)


def test_only_an_earlier_export_is_replaced_unasked(cli, refusal, tmp_path):
    assert "has no ONNX form" in refusal("export", "--model", "ssd", "-o", "out")
    assert not list(tmp_path.iterdir())
    assert cli("export", "-o", "out")[0] == cli("export", "-o", "out")[0] == 0
    assert "holds the input" in refusal("export", "--model", "out", "-o", "out", "--force")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert "did not write its notes.txt" in refusal("export", "-o", "out")
    assert "no folder" in refusal("export", "-o", "out/notes.txt", "--force")
    assert cli("export", "-o", "out", "--force")[0] == 0 and (tmp_path / "out" / "notes.txt").read_text() == "mine"


@pytest.mark.download
def test_the_manuals_example(export, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "sam.md").read_text()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sam-onnx").symlink_to(export)
    draw_page().save("page.jpg")
    printed = []
    names = {"komawari": komawari, "onnxruntime": onnxruntime, "np": np, "print": printed.append}
    exec(manual.partition("```python")[2].partition("```")[0], names)
    assert np.abs(printed[0] - box(*FIVE[0]).corners).max() < 20
