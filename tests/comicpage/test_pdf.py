import gc

import pypdfium2 as pdfium
import pytest
from helpers import box, encoded, pages_in, write_folder
from PIL import Image

from comicpage import KomawariError, Page
from comicpage.books import pdf
from comicpage.books.loader import open_books
from comicpage.formats.coco import to_coco
from comicpage.io.files import json_bytes


def test_pdfium_is_only_called_inside_its_lock(tmp_path, monkeypatch):
    calls = set()

    def watched(name, function):
        return lambda *arguments: (calls.add((name, pdf._lock.locked())), function(*arguments))[1]

    for name, function in list(vars(pdfium.raw).items()):
        if name.startswith("FPDF") and hasattr(function, "argtypes"):
            monkeypatch.setattr(pdfium.raw, name, watched(name, function))
    sheet = Image.new("L", (40, 60))
    sheet.save(tmp_path / "book.pdf", save_all=True, append_images=[sheet] * pdf.PAGES_BETWEEN_REOPENINGS)
    (tmp_path / "torn.pdf").write_bytes(b"%PDF-1.4 and no more")
    with open_books([tmp_path / "book.pdf"]) as book:
        assert all(image.content() for image in book.images)
    with pytest.raises(KomawariError, match="damaged"), open_books([tmp_path / "torn.pdf"]):
        pass
    gc.collect()  # whatever was left to a finaliser
    assert {"FPDF_GetPageCount", "FPDF_RenderPageBitmap", "FPDF_CloseDocument"} <= {name for name, _ in calls}
    assert [name for name, locked in calls if not locked] == []


def write_pdf(path, size, drawing, images, catalog=""):
    """One page of `size` points. `drawing` may show /I0 and on, which are white and of the given sizes in pixels.

    /Half is a form that shows /I0 on a square of half a unit.
    """

    def stream(keys, content):
        return f"<< {keys} /Length {len(content)} >>\nstream\n".encode() + content + b"\nendstream"

    names = " ".join(f"/I{number} {number + 6} 0 R" for number in range(len(images)))
    resources = f"/Resources << /XObject << /Half 5 0 R {names} >> >>"
    grey = "/Subtype /Image /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /DCTDecode"
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>".encode(),
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {size[0]} {size[1]}] /Contents 4 0 R {resources} >>".encode(),
        stream("", drawing.encode()),
        stream(f"/Subtype /Form /BBox [0 0 1 1] {resources}", b".5 0 0 .5 0 0 cm /I0 Do"),
        *(stream(f"{grey} /Width {w} /Height {h}", encoded(Image.new("L", (w, h), 255), "JPEG")) for w, h in images),
    ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    path.write_bytes(b"%PDF-1.4\n" + body + b"trailer << /Root 1 0 R >>\n")
    return path


def shown(name, width, height, x=0, y=0):
    return f"q {width} 0 0 {height} {x} {y} cm /{name} Do Q "


RULE = "0 0 m 9 9 l S "


@pytest.mark.parametrize(
    ("drawing", "images", "size"),
    [
        (shown("I0", 100, 120, 22, 12), [(400, 480)], (576, 576)),
        (shown("I0", 100, 120, 22, 12) + RULE, [(400, 480)], (576, 576)),
        ("".join(shown("I0", 144, 12, 0, y) for y in range(0, 144, 12)), [(576, 48)], (576, 576)),
        (shown("Half", 288, 288), [(576, 576)], (576, 576)),
        (shown("I0", 144, 144) + shown("I1", 144, 144), [(144, 144), (576, 576)], (576, 576)),
        (shown("I0", 144, 144) + shown("I1", 9, 9), [(576, 576), (300, 300)], (576, 576)),
        (shown("I0", 9, 9) + RULE, [(300, 300)], (300, 300)),
        (shown("I0", 144, 144) + RULE, [(20, 20)], (300, 300)),
    ],
    ids=["margin", "margin and rule", "strips", "in a form", "layers", "stamped", "drawn with logo", "on a backdrop"],
)
def test_a_scan_keeps_its_resolution_and_a_drawing_gets_150_dpi(tmp_path, drawing, images, size):
    with open_books([write_pdf(tmp_path / "book.pdf", (144, 144), drawing, images)]) as book:
        assert book.images[0].size() == size


@pytest.mark.parametrize(("stated", "direction"), [("/Direction /R2L", "rtl"), ("/Direction /L2R", "ltr"), ("", "")])
def test_its_direction(tmp_path, stated, direction):
    path = write_pdf(tmp_path / "book.pdf", (72, 72), RULE, [], f"/ViewerPreferences << {stated} >>")
    with open_books([path]) as book:
        assert (book.metadata.direction, book.images[0].direction) == (direction, direction or "ltr")


def test_labels_made_at_another_resolution_are_scaled(cli, tmp_path):
    write_pdf(tmp_path / "book.pdf", (144, 144), shown("I0", 100, 120), [(400, 480)])
    page = Page(288, 288, [box(10, 20, 110, 220)], name="0001.jpg")
    copy = encoded(Image.new("RGB", (288, 288), "white"), "JPEG")
    write_folder(tmp_path / "labels", [("annotations.json", json_bytes(to_coco([page]))), ("images/0001.jpg", copy)])
    corrected = cli("detect", "book.pdf", "--labels", "labels")[1]
    converted = cli("convert", "labels", "--images", "book.pdf", "--overlay", "look")[1]
    for (found,) in map(pages_in, (corrected, converted)):
        assert (found.width, found.frames[0].bounds) == (576, (20, 40, 220, 440))
