"""The `library` command."""

from argparse import Namespace

from comicpage.formats.registry import WRITABLE
from comicpage.runtime.progress import Omissions
from komawari.cli.options import find_options, output_options
from komawari.library.options import LibraryOptions, suffix_of
from komawari.library.run import run_library
from komawari.library.summary import as_text


def library(flags: Namespace) -> int:
    row, omissions = WRITABLE[flags.format or "json"], Omissions()
    outputs = output_options(flags, flags.out / f"BOOK{suffix_of(row)}")
    options = LibraryOptions(
        flags.books, flags.out, find_options(flags, outputs), outputs, flags.direction, flags.strip
    )
    print(as_text(run_library(options, omissions, flags.workers, flags.engine), options.summary))
    return omissions.exit_status
