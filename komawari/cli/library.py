"""The `library` command."""

from argparse import Namespace

from comicpage.errors import require
from comicpage.formats.registry import WRITABLE
from comicpage.runtime.progress import Omissions
from komawari.cli.options import find_options, output_options
from komawari.library.options import LibraryOptions, suffix_of
from komawari.library.run import run_library
from komawari.library.summary import as_text


def library(flags: Namespace) -> int:
    row, omissions = WRITABLE[flags.format or "json"], Omissions()
    sidecars = " or ".join(name for name, each in WRITABLE.items() if each.sidecar)
    require(row.sidecar or not flags.beside, f"--beside is for sidecars; add --format {sidecars}")
    require(bool(flags.out or flags.beside), "name OUT, the folder for the results")
    out = flags.out or flags.books / f".komawari-{row.name}"
    outputs = output_options(flags, out / f"BOOK{suffix_of(row)}")
    options = LibraryOptions(
        flags.books, out, find_options(flags, outputs), outputs, flags.direction, flags.strip, flags.beside
    )
    print(as_text(run_library(options, omissions, flags.workers, flags.engine), options.summary))
    return omissions.exit_status
