"""No dependency reports to its makers. None is ever started here with its reports on."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import draw_page

from comicpage.runtime.engines import sealed_ray_environment

SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
# Runs first in every Python process, and ends it before either library is imported with its reports on.
WATCH = f"""
import os, sys
class Watch:
    def find_spec(self, name, path, target=None):
        if switch := {SWITCHES}.get(name):
            with open(os.environ["IMPORTS"], "a") as log:
                print(name, os.environ.get(switch), file=log)
            if os.environ.get(switch) != "1":
                os._exit(3)
sys.meta_path.insert(0, Watch())
"""


@pytest.fixture
def watched(tmp_path):
    """Run Python with an empty home and the reports asked for. Returns its status and the imports that were seen."""
    for folder in ("home", "site", "in"):
        (tmp_path / folder).mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(WATCH)
    own = {"HOME": tmp_path / "home", "PYTHONPATH": tmp_path / "site", "IMPORTS": tmp_path / "imports"}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}

    def run(*arguments):
        variables = inherited | own | dict.fromkeys(SWITCHES.values(), "0")
        status = subprocess.run([sys.executable, "-P", *arguments], cwd=tmp_path, env=variables).returncode
        return status, own["IMPORTS"].read_text().splitlines()

    return run


def test_the_watch_stops_a_program_that_leaves_the_reports_on(watched):
    assert watched("-c", "import onnxruntime") == (3, ["onnxruntime 0"])


@pytest.mark.parametrize("package", ["komawari", "comicnet", "sam_corners"])
def test_each_package_turns_the_reports_off_before_any_of_its_modules_runs(watched, package):
    program = f"import {package}, importlib.util as u; u.find_spec('onnxruntime'); u.find_spec('huggingface_hub')"
    assert watched("-c", program) == (0, ["onnxruntime 1", "huggingface_hub 1"])


@pytest.mark.slow
def test_a_library_and_its_worker_leave_no_device_id(watched, tmp_path):
    draw_page([(20, 20, 180, 260)], (200, 280)).save(tmp_path / "in" / "1.png")
    status, imports = watched("-m", "komawari", "library", "in", "out", "--read-text", "--direction", "ltr")
    assert (status, set(imports)) == (0, {"onnxruntime 1"})
    assert not list((tmp_path / "home").iterdir())


@pytest.mark.slow
def test_the_sealed_home_keeps_this_ray_from_asking_which_cloud_it_is_in(monkeypatch, tmp_path):
    with sealed_ray_environment():
        from ray._common.usage import usage_lib

        asked = []
        monkeypatch.setattr(usage_lib, "get_cloud_from_metadata_requests", lambda: asked.append(1) or "unknown")
        usage_lib.get_cluster_config_to_report(Path("~/ray_bootstrap_config.yaml").expanduser())
        assert not asked and not usage_lib.usage_stats_enabled()
    usage_lib.get_cluster_config_to_report(tmp_path / "absent.yaml")
    assert asked
