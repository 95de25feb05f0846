"""Tells whether a PNG has to be decoded to learn its orientation, as Pillow otherwise does with every one."""

import re
import struct
from typing import IO

SIGNATURE_BYTES, CHECKSUM_BYTES, LONGEST_KEYWORD = 8, 4, 80
# A chunk's kind, and the start of its content, for all the places where Pillow looks for EXIF.
EXIF_CHUNK = re.compile(rb"eXIf|(tEXt|zTXt|iTXt)(exif|Raw profile type exif|XML:com\.adobe\.xmp)\0")


def lacks_exif(file: IO[bytes]) -> bool:
    """Whether the file is whole, and has no EXIF or XMP. Either may follow the pixels, so every chunk is looked at."""
    place, following = file.tell(), SIGNATURE_BYTES
    try:
        while file.seek(following) and len(head := file.read(8 + LONGEST_KEYWORD)) >= 8:
            length, kind = struct.unpack_from(">I4s", head)
            if kind == b"IEND" or EXIF_CHUNK.match(head, 4):
                return kind == b"IEND"
            following += 8 + length + CHECKSUM_BYTES
        return False
    finally:
        file.seek(place)
