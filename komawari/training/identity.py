"""What tells one training run from another, so that a folder only ever resumes its own."""

from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from comicpage.io.files import read_as, read_json
from komawari.generating import identity_of
from komawari.jobs.options import NO_PART_OF_A_RUN, PageOptions, TrainOptions
from komawari.training.data import Split, fingerprint
from komawari.training.stream import PageStream


def own_options(options: TrainOptions) -> dict[str, Any]:
    """Without the generator's, unless the run draws pages."""
    unused = {option.name for option in fields(PageOptions)} - {"seed"} | {"replay"}
    return {key: value for key, value in asdict(options).items() if options.streams or key not in unused}


def run_identity(options: TrainOptions, own: Split, stream: PageStream | None) -> dict[str, Any]:
    identity = {key: value for key, value in own_options(options).items() if key not in NO_PART_OF_A_RUN}
    identity |= identity_of(options, stream.encoder.generator) if stream else {"data": own.fingerprint}
    # An option that is off counts as absent, as it is in the record of a run that is older than the option.
    return identity | {
        "average": options.average or None,
        "keep_init": options.keep_init or None,
        "echo": options.echo if options.echo > 1 else None,
        "validation": options.validation and fingerprint(own.validation),
    }


def as_begun(options: TrainOptions) -> TrainOptions:
    """A run that was begun before a model gained an option goes on with its default."""
    if not (path := Path(options.out, "run.json")).exists():
        return options
    with read_as("a run's record", path):
        begun = read_json(path)["config"].get("model", options.model)
        model = {key: value for key, value in options.model.items() if key in begun}
        if "pixels" not in begun:  # sam's size had no 0, which is now the default
            model |= {key: begun[key] for key in ("width", "height") if model.get(key) == 0}
        return replace(options, model=model)
