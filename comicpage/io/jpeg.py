"""JPEG files that lack their last bytes, as downloads and old packers leave them."""

import io

import numpy as np
from PIL import Image

START, START_OF_SCAN, END = b"\xff\xd8\xff", b"\xff\xda", b"\xff\xd9"
MOST_LOST = 0.02  # the share of the rows that may be missing, beyond the last row of blocks
BLOCK_ROWS, MISSING_LEVEL = 16, 128  # libjpeg paints what is missing in mid grey


def completed(content: bytes) -> bytes | None:
    """The file with the end marker that it lacks, if it then shows whole. Otherwise None."""
    scan = content.rfind(START_OF_SCAN)
    if scan < 0 or content.rfind(END) > scan:
        return None
    header_end = scan + 2 + int.from_bytes(content[scan + 2 : scan + 4])
    last_coefficient, precision = content[header_end - 2 : header_end].ljust(2, b"\0")
    if last_coefficient != 63 or precision & 0xF:  # a progressive file that is cut before its finest passes
        return None
    with Image.open(io.BytesIO(content + END), formats=["JPEG"]) as image:
        top = image.height - BLOCK_ROWS - round(MOST_LOST * image.height) - 1
        row = np.asarray(image.crop((0, max(top, 0), image.width, max(top, 0) + 1)), int)
    return None if (np.abs(row[0, -BLOCK_ROWS // 2 :] - MISSING_LEVEL) <= 1).all() else content + END
