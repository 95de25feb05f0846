"""Turns the flags that several commands share into the pipeline's options."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from comicpage.formats.writing import Destination
from komawari.pipeline.outputs import OutputOptions
from komawari.pipeline.page_finder import FindOptions


def output_options(flags: Namespace, path: Path | None) -> OutputOptions:
    destination = Destination.of(flags.format, path, flags.force, flags.screen, flags.language)
    return OutputOptions(destination, flags.overlay, flags.crops, flags.grow, flags.join)


def find_options(flags: Namespace, outputs: OutputOptions) -> FindOptions:
    asked = FindOptions(flags.model, flags.detector, flags.categories, flags.order, flags.min_score, flags.read_text)
    return outputs.needed(replace(asked, recogniser=flags.recogniser))
