"""Find the frames of comic pages."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from comicpage import Box, Frame, KomawariError, Page
    from komawari.models import load

__all__ = ["Box", "Frame", "KomawariError", "Page", "load"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line can catch Ctrl-C from its start."""
    if name not in __all__:
        raise AttributeError(f"module 'komawari' has no attribute {name!r}")
    return getattr(import_module("komawari.models" if name == "load" else "comicpage"), name)
