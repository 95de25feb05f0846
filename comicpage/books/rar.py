"""Unpacks a RAR archive with `rars`, which needs no library of the system's but holds the archive in memory."""

from collections.abc import Callable, Iterator
from pathlib import Path

import rars

from comicpage.books.entries import LARGEST_ENTRY
from comicpage.errors import KomawariError, first_line

SOLID_BATCH = 256 * 10**6  # bytes that one pass over a solid archive holds in memory
FAILURES = (rars.Error, ValueError, MemoryError, OSError)


def rar_files(path: Path, where: str, count: Callable[[int, int], None]) -> Iterator[tuple[bytes, bytes | str]]:
    """Yield each file's name, with its content or why there is none.

    Args:
        count: Is told the size and the number of the files, before any is unpacked.
    """
    try:
        archive = rars.RarFile(path)
        records = [record for record in archive.infolist() if not record.is_dir()]
    except FAILURES as error:
        raise KomawariError(f"{where}: the archive is damaged or encrypted ({first_line(error)})") from error
    count(sum(record.file_size for record in records), len(records))
    solid = any(record.is_solid for record in records)  # then each pass unpacks from the archive's start
    batches: dict[int, list] = {}
    end = 0
    for number, record in enumerate(records):
        end += record.file_size
        batches.setdefault(end // SOLID_BATCH if solid else number, []).append(record)
    options = rars.ReadOptions(max_member_output_bytes=LARGEST_ENTRY)
    for batch in batches.values():
        try:
            contents = archive.read_many(batch, options=options)
        except FAILURES as error:
            cause = f"damaged or encrypted ({first_line(error)})"
            if solid:
                raise KomawariError(f"{where}: the archive is {cause}") from error
            contents = [f"is {cause}"]
        yield from zip((record.orig_filename_bytes for record in batch), contents, strict=True)
