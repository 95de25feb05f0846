"""The `export` command: a model as ONNX files, which run without torch."""

import shutil
from argparse import Namespace
from itertools import count
from pathlib import Path

from comicpage.errors import require
from comicpage.io.output_folder import check_replaceable_folder, replacing_folder
from comicpage.runtime.progress import notify
from komawari.generating import load_generator
from komawari.models.table import DEFAULT, MODELS, Checkpoint, checkpoint_path


def export(options: Namespace) -> int:
    source, out = Checkpoint.read(checkpoint_path(options.model or DEFAULT)), options.output
    if source.session and source.session.get_inputs()[0].name == "pages":  # an earlier release's network, with no head
        if (weights := source.path.with_suffix(".safetensors")).is_file():
            source = Checkpoint.read(weights)
        else:
            notify(f"{source.path}: is copied as it is; the whole graph can be made only from its safetensors file")
    names = MODELS[source.name].exported
    exportable = " and ".join(name for name, row in MODELS.items() if row.exported)
    require(bool(names), f"{options.model}: the {source.name} model has no ONNX form; {exportable} have one")
    check_replaceable_folder(out, [source.path], options.force)
    with replacing_folder(out) as folder:
        _write(source, [folder / name for name in names])
    notify(f"{out}: exported; run it with --model {out}")
    return 0


def _write(source: Checkpoint, paths: list[Path]) -> None:
    if source.session:  # it is ONNX already
        source.predictor()  # refuses one that is not whole
        for file, path in zip(source.files, paths, strict=True):
            shutil.copyfile(file, path)
            if (weights := file.with_name(f"{file.name}.data")).is_file():  # those of a model over 2 GB
                shutil.copyfile(weights, path.with_name(weights.name))
    elif source.name == "sam":
        source.learner().export(*paths)
    else:  # INT8 needs pages to set its ranges on
        learner, generator = source.learner(), load_generator()
        learner.export(*paths, pages=(generator.page(number)[0] for number in count()))
