"""Find the frames of comic pages."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import comicnet  # noqa: F401 - turns telemetry off before onnxruntime is imported

if TYPE_CHECKING:
    from comicpage import Box, Frame, KomawariError, Page
    from komawari.api import Model, load, read_labels, write

__all__ = ["Box", "Frame", "KomawariError", "Model", "Page", "load", "read_labels", "write"]
_FROM_API = ("Model", "load", "read_labels", "write")


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line can catch Ctrl-C from its start."""
    if name not in __all__:
        raise AttributeError(f"module 'komawari' has no attribute {name!r}")
    return getattr(import_module("komawari.api" if name in _FROM_API else "comicpage"), name)
