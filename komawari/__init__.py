"""Find the frames of comic pages."""

from comicpage import Box, Frame, KomawariError, Page
from komawari.models import load

__all__ = ["Box", "Frame", "KomawariError", "Page", "load"]
