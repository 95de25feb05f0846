"""Reads the strings of text boxes with the two models in RapidOCR's wheel. Needs the `ocr` extra."""

from comicnet.ocr.paragraphs import paragraphs
from comicnet.ocr.reader import MODEL_FILES, TextReader

__all__ = ["MODEL_FILES", "TextReader", "paragraphs"]
