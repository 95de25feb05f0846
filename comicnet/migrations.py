"""Brings the checkpoints and training runs of earlier releases to today's form, in memory, as they are opened.

A new option needs one row in `ADDED`. A changed default needs none: a checkpoint states all of its config, and a run
of another release goes on with its own options (komawari/training/identity.py).
"""

from typing import Any

Options = dict[str, Any]

# (whose option, its name, what a file that lacks it means). An option is a model's, or `train`'s, or one of `pages`
# (conf/pages.yaml), which a run records only with data=generated. `generate` needs no rows, since it never continues a
# set that another generator began.
ADDED: list[tuple[str, str, Any]] = [
    # In 0.2.0
    ("fast", "deep", False),
    ("fast", "categories", ["frame"]),
    ("fast", "text_weight", 0.2),
    ("fast", "face_weight", 0.4),
    ("fast", "body_weight", 0.2),
    ("ssd", "frame_weight", 0.2),
    ("ssd", "text_weight", 0.2),
    ("ssd", "face_weight", 0.4),
    ("ssd", "body_weight", 0.2),
    ("sam", "pixels", 448**2),
    ("sam", "neck", "small"),
    ("train", "average", 0),  # 0.2.0 stored null for these three, if they were off
    ("train", "keep_init", 0),
    ("train", "echo", 1),
    ("train", "classes", None),
    ("train", "validation", None),
    ("train", "metric", None),
    # In 0.3.0
    ("fast", "trunk", "resnet18"),
    ("fast", "box_head", "anchors"),
    ("pages", "reprints", 0.25),  # which means nothing without `real`
]

RESNET = ("conv1.", "bn1.", "layer1.", "layer2.", "layer3.")  # fast's trunk, before it was a module of its own
LARGE_NECK = ("neck.growth.", "under_point.")  # sam's layers that the small neck lacks
FLIPPED_ENTRIES = ("neck.entries.1.", "neck.entries.2.", "neck.entries.3.")  # and those that only it has


def _added(owner: str) -> Options:
    return {option: value for whose, option, value in ADDED if whose == owner}


def upgraded_config(owner: str, config: Options) -> Options:
    """With each option that it lacks. `owner` is a model's name, or another of those in `ADDED`."""
    return config | {option: value for option, value in _added(owner).items() if config.get(option) is None}


def upgraded_run(config: Options) -> Options:
    """The `config` in the run.json of a training run, or of a sweep."""
    if "sweep" in config:  # it holds overrides, among them those that `init` implies: one for each option of the model
        if config.get("init", ["init=null"]) == ["init=null"]:
            return config
        added = _added(config["model"][0].removeprefix("model="))
        return {f"model.{option}": [f"model.{option}={value}"] for option, value in added.items()} | config
    if "model" not in config:  # it is no training run
        return config
    config = upgraded_config("train", config) | {"model": upgraded_config(config["model"]["name"], config["model"])}
    return upgraded_config("pages", config) if "style" in config else config


def renamed_weights(stored: dict[str, Any]) -> dict[str, Any]:
    """Weights, or their moving averages, under today's names."""
    return {f"trunk.{name}" if name.startswith(RESNET) else name: weight for name, weight in stored.items()}


def upgraded_weights(stored: dict[str, Any], fresh: dict[str, Any]) -> dict[str, Any]:
    """Stored weights for a network whose own are `fresh`.

    sam's small neck grows into the large one, whose further layers change no answer until they are trained.
    """
    grown = {name: weight for name, weight in fresh.items() if name.startswith(LARGE_NECK)}
    if not grown or grown.keys() & stored.keys():
        return renamed_weights(stored)
    return grown | {name: weight for name, weight in stored.items() if not name.startswith(FLIPPED_ENTRIES)}
