import pytest

from comicnet.hub import FOLDER_VARIABLE, REVISIONS, pretrained_file

TRUNK = "timm/resnet18.a1_in1k"


def test_a_newer_upstream_file_in_the_cache_is_not_taken(tmp_path, monkeypatch):
    repository = tmp_path / "models--timm--resnet18.a1_in1k"
    for revision, content in ((REVISIONS[TRUNK], "pinned"), ("f" * 40, "newer")):
        (repository / "snapshots" / revision).mkdir(parents=True)
        (repository / "snapshots" / revision / "model.safetensors").write_text(content)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("f" * 40)
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert pretrained_file(TRUNK).read_text() == "pinned"


@pytest.mark.download
def test_the_pinned_revision_downloads(monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    path = pretrained_file(TRUNK)
    assert (path.parent.name, path.stat().st_size) == (REVISIONS[TRUNK], 46_807_446)
