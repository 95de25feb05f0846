"""Whatever could be a page is read, or fails by name."""

import io
import os
import resource
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import inflate64
import libarchive
import numpy as np
import pylibjxl
import pytest
import rars
from helpers import command, complaints, draw_page, encoded, names_in, tile, write_folder, write_zip, zipped
from PIL import Image

from comicpage import KomawariError
from comicpage.books import archives, rar
from comicpage.books.loader import open_books
from comicpage.io.images import read_rgb


def contents(*paths):
    """Each page's name, with its grey level or its error."""

    def level(image):
        try:
            return int(image.pixels()[0, 0, 0])
        except KomawariError as error:
            return str(error)

    with open_books(paths) as book:
        return [(image.name, level(image)) for image in book.images]


def seven_zipped(path, entries):
    with libarchive.file_writer(str(path), "7zip") as archive:
        for name, content in entries:
            archive.add_file_from_memory(name, len(content), content)
    return path


def tarred(entries):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in entries:
            record = tarfile.TarInfo(name)
            record.size = len(content)
            archive.addfile(record, io.BytesIO(content))
    return file.getvalue()


def raw_zip(path, entries, method=0, pack=bytes):
    """With names as given in bytes and no UTF-8 flag, in any method."""
    body = directory = b""
    for name, content in entries:
        packed = pack(content)
        shared = struct.pack(
            "<5H3I2H", 20, 0, method, 0, 33, zlib.crc32(content), len(packed), len(content), len(name), 0
        )
        directory += b"PK\1\2\x14\0" + shared + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name
        body += b"PK\3\4" + shared + name + packed
    end = b"PK\5\6" + struct.pack("<4H2IH", 0, 0, len(entries), len(entries), len(directory), len(body), 0)
    path.write_bytes(body + directory + end)
    return path


@pytest.mark.parametrize("write", [write_zip, write_folder])
def test_books_inside_books_are_read_in_place(tmp_path, write):
    sheets = tile(60, "TIFF", save_all=True, append_images=[Image.new("L", (24, 32), 70)])
    entries = [
        ("1 cover.png", tile(10)),
        ("2.cbt", tarred([("a.png", tile(20)), ("b.zip", zipped([("c.png", tile(30))]))])),
        ("3.cb7", seven_zipped(tmp_path / "inner.7z", [("d.png", tile(40))]).read_bytes()),
        ("4.pdf", tile(0, "PDF")),
        ("5.cbz", zipped([("e.TIF", sheets)])),
        ("6 no suffix", tile(80)),
        ("10/.hack/.1.png", tile(90)),
        ("notes.docx", zipped([("thumbnail.png", tile(1))])),
        ("5.cbz.labels/images/a.png", tile(1)),
        (".thumbnails/a.png", tile(1)),
    ]
    assert contents(write(tmp_path / "set", entries)) == [
        ("1 cover.png", 10),
        ("2.cbt/a.png", 20),
        ("2.cbt/b.zip/c.png", 30),
        ("3.cb7/d.png", 40),
        ("4.pdf/0001.jpg", 0),
        ("5.cbz/e.TIF/0001.png", 60),
        ("5.cbz/e.TIF/0002.png", 70),
        ("6 no suffix", 80),
        ("10/.hack/.1.png", 90),
    ]


def test_what_cannot_be_read_is_named(cli, tmp_path):
    entries = [("1.png", tile(9)), ("2.heic", b"\0\0\0\x18ftypheic"), ("3.cbz", b"PK torn"), ("4.pdf", b"%PDF torn")]
    (write_folder(tmp_path / "book", entries) / "5").symlink_to("gone")
    status, output, errors = cli("detect", "book")
    assert status == 1 and names_in(output) == ["1.png"]
    assert [line.split(": ")[1] for line in complaints(errors)] == ["book/2.heic", "book/3.cbz", "book/4.pdf", "book/5"]


def test_linked_folders_are_read_once(tmp_path):
    write_folder(tmp_path, [("book/b/1.png", tile(1)), ("away/2.png", tile(2)), ("other/3.png", tile(3))])
    for link, target in {"book/a": "b", "book/c": "../away", "book/up": "..", "away/back": "../book"}.items():
        (tmp_path / link).symlink_to(target)
    assert contents(tmp_path / "book") == [("b/1.png", 1), ("c/2.png", 2)]


def test_the_depth_of_nesting_is_limited(tmp_path):
    content = zipped([("1.png", tile(4))])
    for level in (3, 2, 1, 0):
        content = zipped([("1.png", tile(level)), ("2.zip", content)])
    (tmp_path / "deep.zip").write_bytes(content)
    *levels, refused = (level for _, level in contents(tmp_path / "deep.zip"))
    assert levels == [0, 1, 2, 3] and "2.zip: is beyond the limit of 3 archives" in refused


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_nested_archives_that_unpack_to_gigabytes_are_refused_within_a_cap_on_memory(tmp_path):
    inner = zipped([(f"{number}.png", bytes(10**7)) for number in range(4)])
    write_zip(tmp_path / "large.zip", [("a.zip", zipped([(f"{number}.zip", inner) for number in range(100)]))])
    run = subprocess.run(
        command("detect", tmp_path / "large.zip"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9)),
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1 and len(run.stderr.splitlines()) == 1 and "unpacks to more than 1.0 GB" in run.stderr


def test_a_folder_may_hold_more_archives_than_can_be_open(tmp_path):
    write_folder(tmp_path, [(f"{number}.cbz", zipped([("1.png", tile(number))])) for number in range(200)])
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, before[1]))
    try:
        assert [level for _, level in contents(tmp_path)] == list(range(200))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp932", ["上巻/表２.png", "上巻/表１０.png"]),  # 表 ends with the byte of a backslash
        ("cp932", [f"漫画/{number:03d}.png" for number in range(30)]),
        ("cp932", ["１.png", "２.png", "３.png", "１０.png"]),
        ("cp932", [f"表紙_{number}.png" for number in range(30)]),
        ("gbk", [f"进击的巨人/{number:03d}.png" for number in range(30)]),
        ("gbk", ["第01话/1.png", "第02话/1.png"]),
        ("cp950", ["第01話/1.png", "第02話/1.png"]),
        ("cp950", ["風雲/1.png", "風雲/2.png"]),
        ("cp950", ["許功蓋 海邊的故事/1.png", "許功蓋 海邊的故事/2.png"]),  # these end with a backslash too
        ("euc_jp", ["海辺の物語/1.png", "海辺の物語/2.png"]),
        ("cp874", ["ตอนที่ 1/1.png", "ตอนที่ 1/2.png"]),
        ("cp949", [f"신의 탑 {number}화.png" for number in range(30)]),
        ("cp866", ["Глава 1/2.png", "Глава 1/10.png"]),
        ("cp1251", ["Глава 1/2.png", "Глава 1/10.png"]),
        ("utf-8", ["上巻/２.png", "上巻/１０.png"]),
        ("cp437", ["Astérix/2.png", "Astérix/10.png"]),
    ],
)
def test_names_that_state_no_encoding(tmp_path, encoding, names):
    path = raw_zip(tmp_path / "book.zip", [(name.encode(encoding), tile(n)) for n, name in enumerate(names)][::-1])
    assert contents(path) == [(name, level) for level, name in enumerate(names)]
    with open_books([path]) as book, zipfile.ZipFile(path) as garbled:  # labels may bear the garbled names
        assert book.image(garbled.namelist()[0].replace("\\", "/")).name == names[-1]


def test_a_names_extra_field_in_unicode_counts_unless_it_is_stale(tmp_path):
    def record(name, made_for):
        info, field = zipfile.ZipInfo(name), struct.pack("<BI", 1, zlib.crc32(made_for)) + f"Ø{name}".encode()
        info.extra = struct.pack("<HH", 0x7075, len(field)) + field
        return info

    entries = [(record("1.png", b"1.png"), tile(1)), (record("2.png", b"renamed"), tile(2))]
    assert contents(write_zip(tmp_path / "book.zip", entries)) == [("2.png", 2), ("Ø1.png", 1)]


def test_a_name_is_found_however_its_accents_are_composed(tmp_path):
    with open_books(
        [write_zip(tmp_path / "book.cbz", [("e\u0301te\u0301.png", tile(0))])]
    ) as book:  # as macOS saves it
        assert book.find("\u00e9t\u00e9.png") is book.images[0]


def test_deflate64(tmp_path):
    def pack(content):
        deflater = inflate64.Deflater()
        return deflater.deflate(content) + deflater.flush()

    page = encoded(draw_page(), "BMP")
    with open_books([path := raw_zip(tmp_path / "book.cbz", [(b"1.bmp", page)], 9, pack)]) as book:
        assert book.images[0].content() == page
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", zlib.crc32(page)), bytes(4)))
    assert "1.bmp: is damaged in the archive" in contents(path)[0][1]


@pytest.fixture(params=["with libarchive", "without"])
def any_system(request, monkeypatch):
    if request.param == "without":
        monkeypatch.setitem(sys.modules, "libarchive", None)


def write_rar(path, version, **options):
    builder = rars.RarBuilder(version, **options)
    for level in range(5):
        builder.add_bytes(tile(level, "BMP"), f"巻/{level}.bmp")
    builder.write(path)
    return path


@pytest.mark.parametrize("solid", [False, True])
@pytest.mark.parametrize("version", ["rar29", "rar50"])
def test_rar(tmp_path, monkeypatch, any_system, version, solid):
    monkeypatch.setattr(rar, "SOLID_BATCH", 2 * len(tile(0, "BMP")))  # so that it takes several passes
    path = write_rar(tmp_path / "book.cbr", version, solid=solid)
    assert contents(path) == [(f"巻/{level}.bmp", level) for level in range(5)]


def test_a_damaged_page_of_a_rar_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "libarchive", None)
    path = write_rar(tmp_path / "book.cbr", "rar29", store=True)
    path.write_bytes(path.read_bytes().replace(bytes([2] * 99), bytes([9] * 99)))
    levels = [level for _, level in contents(path)]
    assert "2.bmp: is damaged" in levels.pop(2) and levels == [0, 1, 3, 4]


def test_an_encrypted_rar_is_named(tmp_path, any_system):
    with pytest.raises(KomawariError, match=r"(?i)book\.cbr: .*encrypt"):
        contents(write_rar(tmp_path / "book.cbr", "rar50", password="key", encrypt_headers=True))


@pytest.mark.slow
def test_cb7_names_in_the_c_locale(tmp_path):
    with archives._unicode_names:
        path = seven_zipped(tmp_path / "book.cb7", [("頁２.png", tile(2)), ("頁１.png", tile(1))])
    run = subprocess.run(
        command("detect", path, "--direction", "ltr"), env=os.environ | {"LC_ALL": "C"}, capture_output=True, check=True
    )
    assert names_in(run.stdout) == ["頁１.png", "頁２.png"]


def test_jpeg_xl_and_jpeg_2000(tmp_path):
    page, turned = draw_page().resize((80, 114)), Image.Exif()
    turned[0x0112] = 6
    sideways = encoded(page.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=turned, quality=100, subsampling=0)
    entries = {
        "1.jxl": pylibjxl.encode(np.asarray(page), lossless=True),
        "2.jxl": pylibjxl.jpeg_to_jxl(sideways),
        "3.jp2": encoded(page, "JPEG2000"),
        "4.j2k": encoded(page, "JPEG2000", no_jp2=True),
    }
    with open_books([write_zip(tmp_path / "book.cbz", entries.items())]) as book:
        assert [image.size() for image in book.images] == [(80, 114)] * 4
        assert all(np.abs(image.pixels() - np.asarray(page, int)).mean() < 1 for image in book.images)
    assert "1.jxl: " in contents(write_zip(tmp_path / "torn.cbz", [("1.jxl", entries["1.jxl"][:200])]))[0][1]


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_last_bytes_but_not_its_last_frames(tmp_path, capfd, progressive):
    whole = encoded(draw_page(), "JPEG", progressive=progressive)
    files = {"short.jpg": whole[:-40], "half.jpg": whole[: len(whole) // 2], "padded.jpg": whole + b"\xff\xda" * 9}
    write_folder(tmp_path, files.items())
    expected = np.asarray(Image.open(io.BytesIO(whole)))
    assert np.abs(read_rgb(tmp_path / "short.jpg")[:1100] - expected[:1100].astype(int)).mean() < 0.01
    (_, half), (_, padded), (_, short) = contents(tmp_path)
    assert "half.jpg: cannot read the image" in half and padded == short == 255
    assert capfd.readouterr().err == f"{tmp_path / 'short.jpg'}: lacks its last bytes, but shows whole\n"


def test_an_epub_is_read_by_its_spine(tmp_path):
    documents = {
        "z.xhtml": '<html><body>&nbsp;<img src="../Art/z%201.png"/><img src="../Art/z%201.png"/></body></html>',
        "y.xhtml": '<svg xmlns:xlink="http://www.w3.org/1999/xlink"><image xlink:href="../Art/y.png"/></svg>',
        "x.xhtml": "<html><body style=\"background: url('../Art/x.png')\"/></html>",
        "words.xhtml": "<html><body><p>The end</p></body></html>",
        "lost.xhtml": '<html><img src="gone.png"/></html>',
    }
    hrefs = [*(f"Text/{name}" for name in documents), "Art/bare.png"]
    items = "".join(f'<item id="i{number}" href="{href}"/>' for number, href in enumerate(hrefs))
    spine = "".join(f'<itemref idref="i{number}"/>' for number in range(len(hrefs)))
    package = f"""<package><metadata><title>Rain</title></metadata>
    <manifest>{items}<item id="c" href="Art/m.png" properties="cover-image"/></manifest>
    <spine page-progression-direction="rtl">{spine}</spine></package>"""
    entries = [
        ("META-INF/container.xml", '<container><rootfiles><rootfile full-path="O/p.opf"/></rootfiles></container>'),
        ("O/p.opf", package),
        *((f"O/Text/{name}", text) for name, text in documents.items()),
        *((f"O/Art/{name}.png", tile(level)) for level, name in enumerate(["m", "z 1", "y", "x", "bare", "a"])),
    ]
    path = write_zip(tmp_path / "book.epub", entries)
    levels = [level for _, level in contents(path)]
    assert "gone.png: is named in the EPUB" in levels.pop(4) and levels == [0, 1, 2, 3, 4, 5]
    with open_books([path]) as book:
        assert book.metadata.title == "Rain" and {image.direction for image in book.images} == {"rtl"}
