"""Optional dependencies: says what to install when a feature needs one that is absent."""

import os
from importlib.util import find_spec
from pathlib import Path

from comicpage.errors import KomawariError

TORCH_MODULES = (
    "torch", "torchvision", "faiss", "huggingface_hub", "jinja2", "lightning", "onnx", "open_clip",
    "scipy", "segment_anything", "tensorboardX", "timm",
)  # fmt: skip
REQUEST_VARIABLE = "KOMAWARI_EXTRA_REQUEST"  # set by run.py: the file in which it looks for an extra to install


class MissingExtra(KomawariError, ImportError):
    """A feature needs an extra that is not installed."""


def missing_extra(extra: str, feature: str) -> MissingExtra:
    """The error to raise. Under run.py, it also asks for the extra to be installed."""
    if request := os.environ.get(REQUEST_VARIABLE):
        Path(request).write_text(extra)
    return MissingExtra(f"{feature} needs the {extra} extra: pip install 'komawari[{extra}]'")


def require_torch(feature: str) -> None:
    """Imports nothing, so it is cheap to ask before any work starts."""
    if not all(map(find_spec, TORCH_MODULES)):
        raise missing_extra("torch", feature)
