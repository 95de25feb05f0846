"""A PDF of images, for e-readers. It is written a page at a time, and a JPEG is not encoded again."""

import io
import zlib
from typing import Any, BinaryIO

from PIL import Image
from PIL.PdfParser import PdfBinary, PdfDict, PdfName, PdfParser, encode_text

from comicpage.books.book import Book
from comicpage.books.direction import main_direction
from comicpage.errors import KomawariError
from comicpage.page import Page

POINTS_PER_PIXEL = 72 / 300  # as on most e-readers
SPACES = {"L": "DeviceGray", "RGB": "DeviceRGB"}


def write(file: BinaryIO, pages: list[Page], book: Book) -> list[KomawariError]:
    """The book's images are those of `fitted_to_screen`. Returns why any are left out."""
    pdf, omissions = PdfParser(), []
    pdf.f = file
    pdf.write_header()
    tree = pdf.next_object_id(0)
    for page in pages:
        try:
            content = book.image(page.name).content()
        except KomawariError as error:
            omissions.append(error)
            continue
        image = pdf.write_obj(None, **_image(content))
        size = page.width * POINTS_PER_PIXEL, page.height * POINTS_PER_PIXEL
        drawing = pdf.write_obj(None, stream=b"q %f 0 0 %f 0 0 cm /image Do Q\n" % size)
        resources = PdfDict(XObject=PdfDict(image=image))
        pdf.pages.append(
            pdf.write_page(None, Parent=tree, MediaBox=[0, 0, *size], Resources=resources, Contents=drawing)
        )
    pdf.write_obj(tree, Type=PdfName("Pages"), Count=len(pdf.pages), Kids=pdf.pages)
    about, direction = book.metadata, PdfName("R2L" if main_direction(pages) == "rtl" else "L2R")
    pdf.info.update({b"Title": _string(about.title), b"Author": _string(", ".join(about.authors))})
    root = pdf.write_obj(
        None,
        Type=PdfName("Catalog"),
        Pages=tree,
        PageLayout=PdfName("SinglePage"),
        ViewerPreferences=PdfDict(Direction=direction),
        Lang=_string(about.language),
    )
    pdf.write_xref_and_trailer(root)
    return omissions


def _image(content: bytes) -> dict[str, Any]:
    """The stream and the entries of a JPEG, or of a PNG with a palette."""
    with Image.open(io.BytesIO(content)) as image:
        entries = {
            "Type": PdfName("XObject"),
            "Subtype": PdfName("Image"),
            "Width": image.width,
            "Height": image.height,
        }
        if image.format == "JPEG":
            space = PdfName(SPACES[image.mode])
            return {
                **entries,
                "stream": content,
                "Filter": PdfName("DCTDecode"),
                "ColorSpace": space,
                "BitsPerComponent": 8,
            }
        palette = bytes(image.getpalette() or ())
        colours = len(palette) // 3
        bits = next(bits for bits in (1, 2, 4, 8) if colours <= 1 << bits)
        return {
            **entries,
            "stream": zlib.compress(image.tobytes("raw", "P" if bits == 8 else f"P;{bits}")),
            "Filter": PdfName("FlateDecode"),
            "ColorSpace": [PdfName("Indexed"), PdfName("DeviceRGB"), colours - 1, PdfBinary(palette)],
            "BitsPerComponent": bits,
        }


def _string(text: str) -> PdfBinary:
    """In hexadecimal, where no byte is taken for a line's end. A file's name need not be valid Unicode."""
    return PdfBinary(encode_text(text.encode(errors="replace").decode()))
