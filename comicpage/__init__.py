"""Pages, frames and boxes: their geometry, reading order and files."""

from comicpage.errors import KomawariError
from comicpage.page import Box, Frame, Page

__all__ = ["Box", "Frame", "KomawariError", "Page"]
