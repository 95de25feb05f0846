"""What tells one training run from another, so that a folder only ever resumes its own."""

from dataclasses import asdict, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from comicnet.checkpoints import read_safetensors_description
from comicnet.migrations import Options, upgraded_run
from comicpage.io.files import claim_run, read_as, read_run
from comicpage.runtime.progress import notify
from komawari.generating import identity_of
from komawari.jobs.options import NO_PART_OF_A_RUN, PageOptions, TrainOptions
from komawari.jobs.overrides import PATH_OPTIONS, compose
from komawari.models.table import MODELS, trainable_checkpoint
from komawari.training.data import Split, fingerprint
from komawari.training.stream import PageStream

RELEASE = "release"  # the key of the version that began a run
NEVER_TAKEN = {*PATH_OPTIONS, "style", "model"} - {"mix"}  # from a record, which holds hashes of most inputs


def own_options(options: TrainOptions) -> dict[str, Any]:
    """Without the generator's, unless the run draws pages."""
    unused = {option.name for option in fields(PageOptions)} - {"seed"} | {"replay"}
    return {key: value for key, value in asdict(options).items() if options.streams or key not in unused}


def claim(options: TrainOptions, own: Split, stream: PageStream | None) -> None:
    """Record the run in its folder, or refuse a folder that holds another."""
    identity = {key: value for key, value in own_options(options).items() if key not in NO_PART_OF_A_RUN}
    identity |= identity_of(options, stream.encoder.generator) if stream else {"data": own.fingerprint}
    identity |= {"validation": options.validation and fingerprint(own.validation), RELEASE: version("komawari")}

    def comparable(stored: Options) -> Options:
        """Another release had its own shipped weights, hashes and styles, of which only the names count."""
        stored, unchecked = upgraded_run(stored), [RELEASE]
        if not _is_ours(stored):
            unchecked += ["style"] * (stored.get("style", {}).keys() == identity.get("style", {}).keys())
            unchecked += ["init"] * (str(stored.get("init")) in MODELS and bool(options.init))
            unchecked += ["people"] * bool(stored.get("people") and options.people)
        return stored | {key: identity.get(key) for key in unchecked}

    claim_run(Path(options.out), identity, comparable)


def as_begun(options: TrainOptions) -> TrainOptions:
    """Defaults change. A run that another release began keeps its own value of each option that is at its default."""
    out = Path(options.out)
    with read_as("a run's record", out / "run.json"):
        begun = upgraded_run(read_run(out) or {})
        if _is_ours(begun) or "sweep" in begun or begun.get("model", {}).get("name") != options.model["name"]:
            return options
    start = f"init={options.init}" if options.init else f"model={options.model['name']}"
    defaults = asdict(compose("train", [start, "data=.", "out=."]))
    own = _kept({key: begun[key] for key in begun.keys() - NEVER_TAKEN}, asdict(options), defaults)
    model = _kept(begun["model"], options.model, defaults["model"])
    words = [f"{key}={value}" for key, value in own.items()] + [f"model.{key}={value}" for key, value in model.items()]
    if words:
        notify(f"{out}: another release began this run, so it keeps {' '.join(sorted(words))}")
    return replace(options, **own, model=options.model | model)


def start_of(options: TrainOptions) -> Path | None:
    """The checkpoint that `init` names. A shipped one may have another trunk than when the run began from it.

    The run's best then stands in, which is those very weights until a step has beaten them.
    """
    if not options.init:
        return None
    start, best = trainable_checkpoint(options.init), Path(options.out, "best.safetensors")
    replaced = read_safetensors_description(start)[1].get("trunk") != options.model.get("trunk")
    return best if replaced and options.init in MODELS and best.exists() else start


def _is_ours(record: Options) -> bool:
    return record.get(RELEASE) == version("komawari")


def _kept(begun: Options, given: Options, defaults: Options) -> Options:
    return {key: value for key, value in begun.items() if key in defaults and value != given[key] == defaults[key]}
