#!/usr/bin/env python3
"""Runs Komawari from a clone, and installs into `.venv` only what the command needs.

python3 run.py demo [PAGE]   or any other komawari command
python3 run.py test          the tests, in parallel; further arguments go to pytest, such as -n 0
python3 run.py setup         only install: everything, with the tools for development
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = ENVIRONMENT / "installed.json"  # the extras installed, and a hash of the project that they were installed for
PARALLEL = ("-n", "logical", "--maxprocesses", "4", "--dist", "loadgroup")  # each worker holds torch and its models


def install(*extras: str) -> None:
    """Run pip, unless these extras were already installed for this pyproject.toml."""
    project = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = json.loads(STAMP.read_text()) if STAMP.exists() else {"extras": []}
    wanted = {"project": project, "extras": sorted({*stamp["extras"], *extras})}
    if stamp == wanted:
        return
    target = f".[{','.join(wanted['extras'])}]" if wanted["extras"] else "."
    size = " With torch, that can be 7 GB and take minutes." if {"torch", "dev"} & set(extras) else ""
    print(f"Installing komawari{target[1:]} into {ENVIRONMENT}.{size}", file=sys.stderr)
    if not STAMP.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    # Python compiles the few modules that are imported; pip would take longer to compile them all.
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--no-compile", "--editable", target]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed; pip says why above.")
    STAMP.write_text(json.dumps(wanted))


def run_komawari(arguments: list[str]) -> int:
    """A command that lacks an extra names it in a file (comicpage/extras.py), and is run again with it."""
    tried = {""}
    while True:
        with tempfile.TemporaryDirectory() as folder:
            request = Path(folder, "extra")
            variables = os.environ | {"KOMAWARI_EXTRA_REQUEST": str(request)}
            status = subprocess.call([str(PYTHON), "-P", "-m", "komawari", *arguments], env=variables)
            extra = request.read_text() if request.exists() else ""
        if status == 0 or extra in tried:
            return status
        tried.add(extra)
        install(extra)


def main(arguments: list[str]) -> int:
    if not (3, 11) <= sys.version_info < (3, 15):  # this file runs before pip can check
        sys.exit("Komawari needs Python 3.11 to 3.14.")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip is told to compile nothing, so each start would do it all
    command = arguments[0] if arguments else ""
    if command in ("serve", "test", "setup"):
        subprocess.call([sys.executable, str(ROOT / "tools/web_runtime.py")])  # the web page works without it too
    if command not in ("test", "setup"):
        install()
        return run_komawari(arguments)
    install("dev")
    return (
        subprocess.call([str(PYTHON), "-m", "pytest", *PARALLEL, *arguments[1:]], cwd=ROOT) if command == "test" else 0
    )


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
