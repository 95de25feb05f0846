from dataclasses import replace

import pytest

import komawari
from komawari.cli.main import main
from komawari.models.table import MODELS, Checkpoint


@pytest.fixture(scope="session")
def shaped_checkpoint(tmp_path_factory):
    """The shipped weights, in a model that has the large neck and keeps a page's shape."""
    shipped, stem = Checkpoint.read(MODELS["sam"].weights), tmp_path_factory.mktemp("shaped") / "sam"
    replace(shipped, config=replace(shipped.config, width=0, height=0, neck="large")).learner().save(stem, [])
    return stem.with_suffix(".safetensors")


@pytest.fixture(scope="session")
def export(shaped_checkpoint):
    out = shaped_checkpoint.with_name("export")
    assert main(["export", "--model", str(shaped_checkpoint), "-o", str(out)]) == 0
    return out


@pytest.fixture(scope="session")
def exported(export):
    return komawari.load(export)
