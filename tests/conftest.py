import os
import sys

# run.py installs without bytecode. Unless Python may keep it, each process that a test starts compiles torch anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
if "PYTEST_XDIST_WORKER" in os.environ:  # a core each. torch and numpy read this as they are imported
    os.environ["OMP_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings

import komawari
from komawari.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SLOW_FIXTURES = {"browser"}
DOWNLOADING_FIXTURES = {"sam", "indexed"}


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    """Mark tests by the fixtures that they use, also through a parameter `model` that names one."""
    for item in items:
        fixtures = set(item.fixturenames)
        if hasattr(item, "callspec") and item.callspec.params.get("model") == "sam":
            fixtures.add("sam")
        if fixtures & DOWNLOADING_FIXTURES:
            item.add_marker("download")
        if fixtures & SLOW_FIXTURES or item.get_closest_marker("download"):
            item.add_marker("slow")
        if group := group_of(item):
            item.add_marker(pytest.mark.xdist_group(group))


def group_of(item):
    """The tests of a group go to one worker: a costly fixture is then built once, and one Ray runs at a time."""
    if "ray" in item.originalname.split("_"):
        return "ray"
    if "export" in item.fixturenames:
        return "export"
    scopes = {fixtures[-1].scope for fixtures in item._fixtureinfo.name2fixturedefs.values()}
    return item.path.stem if "module" in scopes else None


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run a command in an empty folder, and return its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        return (status, *capfd.readouterr())

    return run


@pytest.fixture
def refusal(cli):
    """Run a command that must fail, and return its one line."""

    def run(*arguments):
        status, output, errors = cli(*arguments)
        assert (status, output) == (1, "")
        assert len(errors.splitlines()) == 1, errors
        return errors

    return run


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    """A small labelled set in two shards."""
    out = tmp_path_factory.mktemp("pages")
    assert (
        main(["generate", f"out={out}", "count=6", "shard_size=3", "style=western", "style.western.width=[400,400]"])
        == 0
    )
    return out


@pytest.fixture(scope="session")
def fast():
    return komawari.load("fast")


@pytest.fixture(scope="session")
def sam():
    return komawari.load("sam")
