"""Brings onnxruntime-web into the web page's files, from its makers' npm package. Needs only Python and npm.

python3 tools/web_runtime.py

npm's own configuration says where packages come from. To upgrade, take both values from
`npm view onnxruntime-web version dist.integrity`.
"""

import base64
import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

PACKAGE = "onnxruntime-web@1.31.1"
INTEGRITY = "sha512-5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw=="
FILES = ("ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm")  # for the processor alone: 15 MB of 150
FOLDER = Path(__file__).resolve().parents[1] / "komawari/web/static/decoder/onnxruntime"  # which holds its licence
PATIENCE = 300  # seconds


def bring(folder: Path = FOLDER) -> bool:
    """Whether the pinned runtime is in the folder afterwards. If it cannot be had, one line says why."""
    stamp, pinned = folder / "version.txt", f"{PACKAGE} {INTEGRITY}\n"
    if all((folder / name).is_file() for name in (*FILES, stamp.name)) and stamp.read_text() == pinned:
        return True
    for name in (stamp.name, *FILES):
        (folder / name).unlink(missing_ok=True)
    try:
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(_download(Path(scratch))) as archive:
            for name in FILES:
                member = archive.extractfile(f"package/dist/{name}")
                assert member
                (folder / name).write_bytes(member.read())
    except (OSError, subprocess.TimeoutExpired) as error:
        print(f"Left out {PACKAGE}, so the server will answer the web page's hovers: {error}", file=sys.stderr)
        return False
    stamp.write_text(pinned)
    return True


def _download(scratch: Path) -> Path:
    if not (npm := shutil.which("npm")):
        raise OSError("npm is not installed")
    command = [npm, "pack", PACKAGE, "--ignore-scripts", "--fetch-retries=0", "--no-update-notifier"]
    run = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace", timeout=PATIENCE)
    if run.returncode:
        raise OSError(run.stderr.strip().partition("\n")[0] or "npm failed")
    (archive,) = scratch.glob("*.tgz")
    if f"sha512-{base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode()}" != INTEGRITY:
        raise OSError("what npm gave has another checksum than the pinned one")
    return archive


if __name__ == "__main__":
    sys.exit(not bring())
