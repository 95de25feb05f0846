import subprocess

import pytest
from release.releases import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def released(release, tmp_path):
    """Put a checkpoint that the release shipped into the test's folder, and return its path."""

    def put(name):
        try:
            (tmp_path / name).write_bytes(release.weights(name))
        except (FileNotFoundError, subprocess.CalledProcessError):
            pytest.skip(f"needs git, and the history back to commit {release.commit}")
        return tmp_path / name

    return put
