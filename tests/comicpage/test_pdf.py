import gc

import pypdfium2 as pdfium
import pytest
from PIL import Image

from comicpage import KomawariError
from comicpage.books import pdf
from comicpage.books.loader import open_books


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
