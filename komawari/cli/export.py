"""The `export` command: a model as ONNX files, which run without torch."""

import shutil
from argparse import Namespace
from pathlib import Path

from comicpage.errors import KomawariError, require
from comicpage.io.files import remove_scratch
from comicpage.io.output_folder import foreign_file, replacing_folder
from comicpage.progress import notify
from komawari.models import DEFAULT, MODELS, Checkpoint, checkpoint_path


def export(options: Namespace) -> int:
    source, out = Checkpoint.read(checkpoint_path(options.model or DEFAULT)), options.output
    names = MODELS[source.name].exported
    exportable = " and ".join(name for name, row in MODELS.items() if row.exported)
    require(bool(names), f"{options.model}: the {source.name} model has no ONNX form; {exportable} have one")
    _check_output(out, source.path, options.force)
    remove_scratch([out])
    with replacing_folder(out) as folder:
        _write(source, [folder / name for name in names])
    notify(f"{out}: exported; run it with --model {out}")
    return 0


def _check_output(out: Path, source: Path, force: bool) -> None:
    if not out.exists():
        return
    require(out.is_dir(), f"{out}: already exists, and is no folder; choose another output")
    require(source.resolve().parent != out.resolve(), f"{out}: holds the input {source}; choose another output")
    if not force and (name := foreign_file(out)):
        cause = f"already exists, and Komawari did not write its {name}"
        raise KomawariError(f"{out}: {cause}; name a new or empty folder, or add --force")


def _write(source: Checkpoint, paths: list[Path]) -> None:
    if source.session:  # it is ONNX already
        source.predictor()  # refuses one that is not whole
        for file, path in zip(source.files, paths, strict=True):
            shutil.copyfile(file, path)
    elif hasattr(learner := source.learner(), "export"):
        learner.export(*paths)
    else:  # a model in one file is saved as ONNX too
        learner.save(paths[0].with_suffix(""), [])
