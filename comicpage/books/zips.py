"""The entries of a ZIP archive, which are read in any order and without a scratch file."""

import copy
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial

from comicpage.books.entries import BLOCK, Entry, Window
from comicpage.errors import KomawariError, first_line, require
from comicpage.io.names import ZIP_ENCODING, decode_names

ENCRYPTED, UTF8_NAME = 0x1, 0x800  # flags
UNICODE_PATH = 0x7075
DEFLATE64 = 9  # what Windows packs large archives with
# Python sets no bound on what its other methods unpack, so those are left to libarchive.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, DEFLATE64)


def open_zip(file: Window, where: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
        raise KomawariError(f"{where}: the archive is damaged or cut short ({first_line(error)})") from error


def has_usual_methods(archive: zipfile.ZipFile) -> bool:
    return all(record.compress_type in METHODS or record.flag_bits & ENCRYPTED for record in archive.infolist())


def zip_entries(archive: zipfile.ZipFile, where: str) -> list[Entry]:
    """In the archive's order, under its own names. A folder's name ends with a slash."""
    records = archive.infolist()
    names = decode_names(list(map(_name, records)))
    return [
        Entry(
            name,
            f"{where}/{name}",
            partial(_blocks, archive, record, f"{where}/{name}"),
            record.file_size,
            record=record,
        )
        for name, record in zip(names, records, strict=True)
    ]


def _name(record: zipfile.ZipInfo) -> str | bytes:
    """Bytes, if the archive states no encoding. WinRAR and 7-Zip add the name in UTF-8 as an extra field."""
    if record.flag_bits & UTF8_NAME:
        return record.filename
    name, extra = record.orig_filename.encode(ZIP_ENCODING), record.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == UNICODE_PATH and field[:5] == struct.pack("<BI", 1, zlib.crc32(name)) and field[5:]:
            return field[5:].decode(errors="replace")
    return name


def _blocks(archive: zipfile.ZipFile, record: zipfile.ZipInfo, where: str) -> Iterator[bytes]:
    require(not record.flag_bits & ENCRYPTED, f"{where}: is encrypted; unpack the archive with its password first")
    try:
        if record.compress_type == DEFLATE64:
            yield from _inflate64(archive, record)
            return
        with archive.open(record) as file:
            yield from iter(partial(file.read, BLOCK), b"")
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError) as error:
        raise KomawariError(f"{where}: is damaged in the archive ({first_line(error)})") from error


def _inflate64(archive: zipfile.ZipFile, record: zipfile.ZipInfo) -> Iterator[bytes]:
    import inflate64

    packed = copy.copy(record)  # zipfile hands over the packed bytes if it takes them for stored ones
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, record.compress_size
    del packed.CRC
    inflater, size, checksum = inflate64.Inflater(), 0, 0
    with archive.open(packed) as file:
        # The inflater has no bound on its output, and a kilobyte can hold 30 MB.
        for block in filter(None, map(inflater.inflate, iter(partial(file.read, 1024), b""))):
            size, checksum = size + len(block), zlib.crc32(block, checksum)
            if size > record.file_size:
                break
            yield block
    if (size, checksum) != (record.file_size, record.CRC):
        raise zipfile.BadZipFile("bad CRC-32")
